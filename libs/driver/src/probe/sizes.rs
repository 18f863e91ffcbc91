//! Keeps a sweep to the sizes that the function can take.

use anyhow::Result;
use payoff_model::param::{self, Axis, Value};

use super::coverage::Runs;
use super::{Ending, Flaw, Outcome, Probe, STEPS_OF_A_TRIAL, Trial};
use crate::inputs::{Inputs, search};

const SMALL_SIZES: [i64; 19] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 23, 24, 31, 32, 48, 63, 64];
const LARGE_SIZES: [i64; 10] = [96, 100, 128, 181, 256, 512, 1000, 1024, 2048, 4096];
/// What each of several sizes takes, if the usual values will not do.
const OTHER_LISTS: [&[i64]; 8] = [&[4, 16, 96], &[3, 16], &[16, 64], &[2, 4], &[16], &[64], &[4], &[1]];
const MOST_STEPS: u64 = 4 * STEPS_OF_A_TRIAL;
const MOST_POINTS: usize = 128;

fn list(sizes: &[i64]) -> Axis {
    Axis::List(sizes.iter().copied().map(Value::Int).collect())
}

fn why(outcome: &Outcome) -> &'static str {
    match outcome.ending {
        Ending::Finished => "its arithmetic overflows",
        Ending::Crashed => "it crashes",
        Ending::Strayed => "it strays outside an array or breaks an assumption",
        Ending::TooLong => "it takes too long",
    }
}

fn one_size(
    probe: &Probe<'_>,
    inputs: &mut Inputs,
    name: &str,
    is_legal: impl Fn(&Outcome) -> bool,
) -> Result<Option<String>> {
    let most = inputs.params[name].values.first_values().last().and_then(Value::number).unwrap_or(0.0) as i64;
    let trial = |&size: &i64| Trial { most_steps: MOST_STEPS, ..Trial::at(inputs.point(size)) };
    let mut sizes = Vec::from(SMALL_SIZES);
    let mut outcomes = probe.run(inputs, &Vec::from_iter(sizes.iter().map(trial)))?;
    for more in LARGE_SIZES.chunks(5).filter(|more| more[0] <= most) {
        if outcomes.last().is_some_and(|last| last.ending != Ending::TooLong) {
            outcomes.extend(probe.run(inputs, &Vec::from_iter(more.iter().map(trial)))?);
            sizes.extend(more);
        }
    }
    let tried = Vec::from_iter(sizes.into_iter().zip(&outcomes));
    let legal = Vec::from_iter(tried.iter().filter(|(_, outcome)| is_legal(outcome)).map(|(size, _)| *size));
    let (Some(&least), Some(&greatest), Some((bad, outcome))) =
        (legal.first(), legal.last(), tried.iter().find(|(_, outcome)| !is_legal(outcome)))
    else {
        return Ok(None);
    };
    let has_gaps = tried.iter().any(|(size, outcome)| (least..greatest).contains(size) && !is_legal(outcome));
    inputs.params[name].values = if has_gaps || least == greatest {
        let mut spaced = vec![greatest];
        for &size in legal.iter().rev() {
            spaced.extend((5 * size <= 2 * spaced[spaced.len() - 1]).then_some(size));
        }
        spaced.reverse();
        list(&spaced)
    } else {
        search(Value::Int(least), Value::Int(greatest))
    };
    Ok(Some(format!("other values of {name} are left out: at {bad}, {}", why(outcome))))
}

fn several_sizes(
    probe: &Probe<'_>,
    inputs: &mut Inputs,
    names: &[String],
    is_legal: impl Fn(&Outcome) -> bool,
) -> Result<Option<String>> {
    let first_failure = |inputs: &Inputs| {
        let points = Vec::from_iter(param::cross(&inputs.axes()).into_iter().rev().take(MOST_POINTS));
        let trials = Vec::from_iter(
            points.iter().map(|point| Trial { most_steps: MOST_STEPS, ..Trial::at(point.clone()) }),
        );
        let outcomes = probe.run(inputs, &trials)?;
        anyhow::Ok(points.into_iter().zip(outcomes).find(|(_, outcome)| !is_legal(outcome)))
    };
    let Some((point, outcome)) = first_failure(inputs)? else { return Ok(None) };
    let mut changed = inputs.clone();
    for sizes in OTHER_LISTS.iter().filter(|sizes| sizes.len().pow(names.len() as u32) <= MOST_POINTS) {
        for name in names {
            changed.params[name].values = list(sizes);
        }
        if first_failure(&changed)?.is_none() {
            *inputs = changed;
            return Ok(Some(format!(
                "other sizes are left out: at {}, {}",
                param::describe(&point),
                why(&outcome)
            )));
        }
    }
    Ok(None)
}

/// Gives a remark if it left any out. The user's own sizes stay.
pub fn keep_legal(probe: &Probe<'_>, inputs: &mut Inputs, best: &Runs) -> Result<Option<String>> {
    let open = inputs.params.iter().filter(|(_, param)| param.is_size && !param.is_given);
    let names = Vec::from_iter(open.map(|(name, _)| name.clone()));
    // Code that overflows even at a small size, as a hash may, is taken to mean it.
    let overflows_anyway = best.outcomes[0].flaws.contains(&Flaw::Undefined);
    let is_legal =
        |outcome: &Outcome| if overflows_anyway { outcome.has_finished() } else { outcome.is_clean() };
    match &names[..] {
        [] => Ok(None),
        [name] if inputs.sizes().len() == 1 && matches!(inputs.params[name].values, Axis::Search(_)) => {
            one_size(probe, inputs, name, is_legal)
        }
        _ => several_sizes(probe, inputs, &names, is_legal),
    }
}
