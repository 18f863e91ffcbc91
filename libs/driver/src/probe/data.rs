//! Searches for data that runs the function's loops, and as much of its other code as can be.

use std::fmt::Display;

use anyhow::Result;
use payoff_model::param::{Axis, Value};

use super::coverage::{Growth, Runs};
use super::{Ending, MOST_BYTES, Probe, STEPS_OF_A_TRIAL, Trial};
use crate::inputs::{Block, Data, Inputs, Param};
use crate::settings::Distribution::{self, Ascending, Descending, Sparse, Uniform};
use crate::signature::Kind;

const MOST_ROUNDS: usize = 4;
/// For all the candidates of one round.
const STEPS_OF_A_ROUND: u64 = 30_000_000;
/// For the one call of a function that has no size.
const STEPS_WITHOUT_A_SIZE: u64 = 30_000_000;
const LEAST_ROOM_BYTES: usize = 1 << 18;

/// One step away from the present inputs.
#[derive(Clone)]
enum Change {
    Data(Vec<(usize, Data)>),
    Param(String, Value),
}

pub fn with_range(data: &Data, low: impl Display, high: impl Display, distribution: Distribution) -> Data {
    Data { low: low.to_string(), high: high.to_string(), distribution, ..data.clone() }
}

/// The blocks whose numbers are ours to choose.
pub fn open_blocks(inputs: &Inputs) -> impl Iterator<Item = (usize, &Block, &Data)> {
    let open = inputs
        .blocks
        .iter()
        .enumerate()
        .filter(|(_, block)| !block.is_envelope && block.layout.scalars().next().is_some());
    open.filter_map(|(place, block)| Some((place, block, block.data.as_ref().filter(|data| !data.is_given)?)))
}

/// The most natural come first, and a later one is only taken if it does better.
fn choices_of_data(block: &Block, data: &Data, constants: &[i64]) -> Vec<Data> {
    let all = |kinds: &[Kind]| block.layout.scalars().all(|scalar| kinds.contains(&scalar.kind));
    let range = |low: i64, high: i64, distribution| with_range(data, low, high, distribution);
    let mut choices = Vec::new();
    if all(&[Kind::Character]) {
        choices.extend([range(32, 126, Uniform), range(48, 57, Uniform)]);
    } else if all(&[Kind::Unsigned]) {
        choices.push(range(0, 255, Uniform));
    } else {
        choices.push(range(-100, 100, Uniform));
    }
    if all(&[Kind::Float]) {
        choices.extend([
            with_range(data, "0.5", "1.5", Uniform),
            with_range(data, "0.99", "1.01", Uniform),
            range(-1, 1, Uniform),
        ]);
    } else {
        choices.push(range(0, 7, Uniform));
        choices.extend(
            block.length.formula().map(|length| with_range(data, 0, format!("{length} - 1"), Uniform)),
        );
    }
    choices.extend([
        range(0, 1, Uniform),
        range(0, 100, Sparse),
        range(1, 100, Ascending),
        range(1, 100, Descending),
    ]);
    for &constant in constants {
        choices.extend([
            range(constant.min(0) * 2, constant.max(0) * 2, Uniform),
            range(constant - 1, constant + 1, Uniform),
        ]);
    }
    choices.extend([range(101, 120, Uniform), range(-100, -1, Uniform)]);
    choices.extend([0, 1].iter().chain(constants).map(|&constant| range(constant, constant, Uniform)));
    choices.retain(|choice| {
        choice != data && !(all(&[Kind::Unsigned, Kind::Flag]) && choice.low.starts_with('-'))
    });
    choices
}

/// Whether a parameter's type holds this number.
pub fn fits(param: &Param, number: i64) -> bool {
    let half = 1_i128 << (8 * param.scalar.bytes.min(8) - 1);
    let range = match param.scalar.kind {
        Kind::Flag => 0..2,
        Kind::Unsigned if param.scalar.bytes < 8 => 0..2 * half,
        _ => -half..half,
    };
    range.contains(&number.into())
}

fn changes(inputs: &Inputs, constants: &[i64]) -> Vec<Change> {
    let mut changes = Vec::new();
    for (name, param) in inputs.params.iter().filter(|(_, param)| !param.is_size && !param.is_given) {
        let near = constants.iter().flat_map(|&constant| [constant, constant + 1]);
        let numbers = [50, 1, 2, 8, 101, 1000, 0, -1].into_iter().chain(near);
        let numbers = numbers
            .filter(|&number| fits(param, number) && (number >= 0 || param.scalar.kind != Kind::Unsigned));
        let value = |number: i64| {
            if param.scalar.kind == Kind::Float { Value::Float(number as f64) } else { Value::Int(number) }
        };
        changes.extend(numbers.map(|number| Change::Param(name.clone(), value(number))));
    }
    let open = Vec::from_iter(open_blocks(inputs));
    for (index, &(place, block, data)) in open.iter().enumerate() {
        changes.extend(
            choices_of_data(block, data, constants)
                .into_iter()
                .map(|choice| Change::Data(vec![(place, choice)])),
        );
        let twin = open[..index].iter().find(|(_, other, _)| other.layout == block.layout);
        let copy = twin.map(|(.., other)| Data { is_terminated: data.is_terminated, ..(*other).clone() });
        changes.extend(copy.map(|copy| Change::Data(vec![(place, copy)])));
    }
    if open.len() > 1 {
        for (low, high) in [(0, 7), (0, 1), (0, 0)] {
            changes.push(Change::Data(
                open.iter().map(|(place, _, data)| (*place, with_range(data, low, high, Uniform))).collect(),
            ));
        }
    }
    changes
}

fn apply(inputs: &mut Inputs, change: Change) {
    match change {
        Change::Data(all) => all.into_iter().for_each(|(place, data)| inputs.blocks[place].data = Some(data)),
        Change::Param(name, value) => inputs.params[&name].values = Axis::One(value),
    }
}

/// The first two sizes at which the function runs to its end, or else two middling ones.
fn first_runs(probe: &Probe<'_>, inputs: &Inputs) -> Result<Runs> {
    let run = |sizes: &[i64], most_steps| {
        let trials =
            Vec::from_iter(sizes.iter().map(|&size| Trial { most_steps, ..Trial::at(inputs.point(size)) }));
        anyhow::Ok(Runs { sizes: sizes.into(), outcomes: probe.run(inputs, &trials)? })
    };
    let sizes = inputs.sizes();
    if sizes.is_empty() {
        return run(&[0], STEPS_WITHOUT_A_SIZE);
    }
    let is_flat = sizes.len() == 1
        && inputs
            .blocks
            .iter()
            .all(|block| block.length.formula().is_none_or(|formula| !formula.contains('*')));
    let large = if is_flat
        && inputs.blocks.iter().all(|block| {
            block.parent.is_none_or(|parent| inputs.blocks[parent].length.formula() == Some("1"))
        }) {
        &[[251, 1021], [256, 1024]][..]
    } else {
        &[]
    };
    // Code may insist on a long array.
    let longest = (!large.is_empty()).then_some(&[2048, 4096]);
    for pair in large.iter().chain(&[[13, 61], [16, 64], [2, 4]]).chain(longest) {
        let runs = run(pair, STEPS_OF_A_TRIAL)?;
        if runs.finish() {
            return Ok(runs);
        }
    }
    // It may take only the size that the user gave.
    let given = inputs.params.values().filter(|param| param.is_size && param.is_given);
    if let Some(Value::Int(size)) = given.flat_map(|param| param.values.first_values()).last()
        && let Some(runs) = Some(run(&[size], STEPS_OF_A_TRIAL)?).filter(Runs::finish)
    {
        return Ok(runs);
    }
    run(&[16, 64], STEPS_OF_A_TRIAL)
}

fn improve(probe: &Probe<'_>, inputs: &mut Inputs, mut best: Runs) -> Result<Runs> {
    for _ in 0..MOST_ROUNDS {
        let steps = best.outcomes.iter().map(|outcome| outcome.steps).sum::<u64>().max(1);
        if probe.code.is_satisfied(&best) || best.finish() && steps > STEPS_OF_A_TRIAL {
            break;
        }
        let reached = best
            .last()
            .lengths
            .iter()
            .zip(&inputs.blocks)
            .map(|([length, lead], block)| (length + lead) * block.layout.bytes);
        let reached = if best.last().ending == Ending::Strayed { 0 } else { reached.max().unwrap_or(0) };
        let most_bytes = reached.saturating_mul(4).clamp(LEAST_ROOM_BYTES, MOST_BYTES);
        let most_steps = steps.saturating_mul(16).clamp(STEPS_OF_A_TRIAL / 8, STEPS_OF_A_TRIAL);
        let mut changes = changes(inputs, &probe.code.constants);
        // Drawing the data costs about a step for each byte.
        let bytes: usize = best
            .last()
            .lengths
            .iter()
            .zip(&inputs.blocks)
            .map(|([length, _], block)| length * block.layout.bytes)
            .sum();
        changes.truncate(
            (STEPS_OF_A_ROUND / (steps.min(most_steps) + bytes.min(most_bytes * 16) as u64)) as usize,
        );
        let mut trials = Vec::new();
        for (change, &size) in
            changes.iter().flat_map(|change| best.sizes.iter().map(move |size| (change, size)))
        {
            let mut trial = Trial { most_steps, most_bytes, ..Trial::at(inputs.point(size)) };
            match change.clone() {
                Change::Data(data) => trial.data = data,
                Change::Param(name, value) => trial.point[&name] = value,
            }
            trials.push(trial);
        }
        let outcomes = probe.run(inputs, &trials)?;
        let all = outcomes
            .chunks(best.sizes.len())
            .map(|outcomes| Runs { sizes: best.sizes.clone(), outcomes: outcomes.into() });
        let winner = all.zip(changes).rev().max_by_key(|(runs, _)| probe.code.score(runs));
        let Some((runs, change)) =
            winner.filter(|(runs, _)| probe.code.score(runs) > probe.code.score(&best))
        else {
            break;
        };
        apply(inputs, change);
        best = runs;
    }
    Ok(best)
}

/// Where no name tells of a size, an integer is one if the work grows with it.
fn find_sizes(probe: &Probe<'_>, inputs: &mut Inputs) -> Result<bool> {
    const SIZES: [i64; 3] = [4, 16, 64];
    let is_open = |(_, param): &(&String, &Param)| param.scalar.is_integer() && inputs.sizes().is_empty();
    let names = Vec::from_iter(inputs.params.iter().filter(is_open).map(|(name, _)| name.clone()));
    let trial = |name: &String, size| {
        let mut point = inputs.point(0);
        point[name] = Value::Int(size);
        Trial::at(point)
    };
    let trials = Vec::from_iter(names.iter().flat_map(|name| SIZES.map(|size| trial(name, size))));
    let outcomes = probe.run(inputs, &trials)?;
    for (name, outcomes) in names.iter().zip(outcomes.chunks(SIZES.len())) {
        let grows = |pair: &[super::Outcome]| {
            let runs = Runs { sizes: Vec::new(), outcomes: pair.into() };
            runs.finish() && runs.growth() == Growth::WithTheSize
        };
        // A loop over vectors may not take the least size.
        inputs.params[name].is_size =
            grows(&outcomes[1..]) && (outcomes[0].steps <= outcomes[1].steps || !outcomes[0].has_finished());
    }
    let has_found = names.iter().any(|name| inputs.params[name].is_size);
    if has_found {
        inputs.spread_sizes();
    }
    Ok(has_found)
}

pub fn choose(probe: &Probe<'_>, inputs: &mut Inputs) -> Result<Runs> {
    find_sizes(probe, inputs)?;
    let first = first_runs(probe, inputs)?;
    let has_worked = first.finish();
    let best = improve(probe, inputs, first)?;
    // Better data may show a size that the first did not, or allow larger ones.
    if find_sizes(probe, inputs)? || !has_worked && best.finish() {
        let again = first_runs(probe, inputs)?;
        return improve(probe, inputs, again);
    }
    Ok(best)
}
