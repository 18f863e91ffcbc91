//! Makes each array as long as the function needs, at every point of the sweep.

use anyhow::Result;
use payoff_model::param::{self, Axis, Point, Value};

use super::coverage::Runs;
use super::{Ending, Outcome, Probe, STEPS_OF_A_TRIAL, Trial};
use crate::formula::{covering, names_in};
use crate::inputs::{Inputs, Length};

const MOST_POINTS: usize = 48;
const MOST_NAMES: usize = 6;

/// The sweep's first points, some that a search may add, and those that the data was chosen at.
fn points(inputs: &Inputs, best: &Runs) -> Vec<Point> {
    let axes = inputs.axes();
    let count = axes.values().map(|axis| axis.first_values().len()).fold(1, usize::saturating_mul);
    let places = (0..count).rev().step_by(count.div_ceil(MOST_POINTS).max(1)).chain([0]);
    let mut points = Vec::from_iter(places.map(|place| param::nth_point(&axes, place)));
    for (name, axis) in &axes {
        if let Axis::Search(param::Range { from: Value::Int(from), to: Value::Int(to), .. }) = *axis {
            for value in [from.saturating_add(1), from.saturating_add(4), to / 2 + 1]
                .into_iter()
                .filter(|value| (from..to).contains(value))
            {
                points.push(points[0].clone());
                points.last_mut().into_iter().for_each(|point| point[name] = Value::Int(value));
            }
        }
    }
    points.extend(best.sizes.iter().map(|&size| inputs.point(size)));
    let mut distinct = Vec::new();
    for point in points {
        if !distinct.contains(&point) {
            distinct.push(point);
        }
    }
    distinct
}

/// For a function that was stopped before its end. How far it had got is the best that is known.
pub fn take_reached(inputs: &mut Inputs, outcome: &Outcome) {
    let is_usable = outcome.ending == Ending::TooLong && inputs.sizes().is_empty();
    for (block, [length, lead]) in inputs.blocks.iter_mut().zip(&outcome.lengths).filter(|_| is_usable) {
        if !matches!(block.length, Length::Fixed(_)) {
            (block.length, block.lead) = (Length::Measured(length.to_string()), lead.to_string());
        }
    }
}

/// Gives the outcomes at the points that it tried.
pub fn fit(probe: &Probe<'_>, inputs: &mut Inputs, best: &Runs) -> Result<Vec<Outcome>> {
    let most_steps = (4 * STEPS_OF_A_TRIAL).max(best.last().steps);
    let mut trials = Vec::from_iter(
        points(inputs, best).into_iter().map(|point| Trial { most_steps, ..Trial::at(point) }),
    );
    let outcomes = probe.run(inputs, &trials)?;
    let has_grown = |place: usize, part: usize| {
        let mut finished = trials.iter().zip(&outcomes).filter(|(_, outcome)| outcome.has_finished());
        finished.any(|(trial, outcome)| outcome.lengths[place][part] > trial.lengths(inputs, place)[part])
    };
    let needs = Vec::from_iter((0..inputs.blocks.len()).map(|place| {
        [inputs.blocks[place].length == Length::Unknown || has_grown(place, 0), has_grown(place, 1)]
    }));
    let measured = Vec::from_iter((0..needs.len()).filter(|&place| needs[place].contains(&true)));
    if measured.is_empty() {
        return Ok(outcomes);
    }
    let mut finished = outcomes.iter().map(Outcome::has_finished);
    trials.retain(|_| finished.next() == Some(true));
    let mut exact = Vec::from_iter(outcomes.iter().filter(|outcome| outcome.has_finished()).cloned());
    // Each measurement takes a dozen calls or two.
    if best.last().steps <= STEPS_OF_A_TRIAL {
        for trial in &mut trials {
            trial.measured.clone_from(&measured);
        }
        let closer = probe.run(inputs, &trials)?.into_iter().zip(&mut exact);
        closer.filter(|(closer, _)| closer.has_finished()).for_each(|(closer, rough)| *rough = closer);
    }
    let varies = |name: &&String| {
        trials.iter().any(|trial| {
            matches!(trial.point[*name], Value::Int(_)) && trial.point[*name] != trials[0].point[*name]
        })
    };
    let names = Vec::from_iter(inputs.params.keys().filter(varies).take(MOST_NAMES).cloned());
    let names = Vec::from_iter(names.iter().map(String::as_str));
    for place in measured {
        let block = &inputs.blocks[place];
        // The function is told such a length, or has been promised it.
        let is_promised = block.length.formula().is_some_and(|formula| {
            block.parent.is_some()
                || names_in(formula).next().is_none()
                || inputs.ends.iter().any(|(_, own)| *own == place)
        });
        let [length, lead] = [0, 1].map(|part| {
            let need = |(trial, outcome): (&'_ Trial, &Outcome)| {
                outcome.lengths[place][part].max(if is_promised {
                    trial.lengths(inputs, place)[part]
                } else {
                    0
                })
            };
            let needs = Vec::from_iter(trials.iter().zip(&exact).map(|pair| (&pair.0.point, need(pair))));
            covering(&needs, &names)
        });
        let block = &mut inputs.blocks[place];
        block.lead = lead;
        if needs[place][0] {
            block.length = Length::Measured(length);
        }
    }
    Ok(outcomes)
}
