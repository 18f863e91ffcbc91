//! Chooses inputs for extra calls, on which the sides must agree too. A miscompile often needs a rare value.

use anyhow::Result;
use payoff_model::param::{Point, Value};

use super::data::{fits, open_blocks, with_range};
use super::{Flaw, Probe, Trial};
use crate::inputs::{Data, Inputs, OtherInputs, Param};
use crate::settings::Distribution;
use crate::signature::Kind;

/// Every process of the sweep makes these calls, and every look compares their results.
const MOST_CALLS: usize = 40;
const MOST_BYTES: usize = 48 << 10;
const MOST_STEPS: u64 = 20_000;
/// In each list, the first size that the function takes is used.
const SIZES: [[i64; 3]; 2] = [[67, 64, 13], [6, 8, 1]];
const ROUNDS_WITHOUT_A_SIZE: usize = 12;
const COMBINATIONS: usize = 48;

fn rare_values(param: &Param, constants: &[i64], is_exact: bool) -> Vec<Value> {
    if param.scalar.kind == Kind::Float {
        return if is_exact { [-1.5, 0.25, 1000.0, -37.75].map(Value::Float).into() } else { Vec::new() };
    }
    let least = i64::MIN >> (64 - 8 * param.scalar.bytes.min(8));
    let ones = if param.scalar.kind == Kind::Unsigned { least.wrapping_mul(-2).wrapping_sub(1) } else { -1 };
    let patterns =
        [0x5a3c_96e1_d2b4_7801_i64, -0x1234_5678_9abc_def1].map(|bits| bits % least.saturating_abs());
    let near = constants.iter().flat_map(|&constant| [constant, constant - 1, constant + 1]);
    let numbers = [0, ones, 1, least, !least, least.wrapping_neg(), 2, -2, 7, 31, 255, 256]
        .into_iter()
        .chain(patterns)
        .chain(near);
    numbers.filter(|&number| fits(param, number)).map(Value::Int).collect()
}

/// Each round has other numbers.
fn rare_data(inputs: &Inputs, round: usize, is_exact: bool, is_bold: bool) -> Vec<(usize, Data)> {
    let rare = open_blocks(inputs).filter_map(|(place, block, data)| {
        let has = |kind| block.layout.scalars().any(|scalar| scalar.kind == kind);
        let data = Data { seed: data.seed + 1000 * (round + 1), ..data.clone() };
        // Text in Rust must stay valid, and terms that cancel would defeat a tolerance.
        let data = match () {
            () if has(Kind::Character) && block.parent.is_some() => {
                with_range(&data, 1, 127, Distribution::Uniform)
            }
            () if has(Kind::Float) && !is_exact => return None,
            () if is_bold => with_range(&data, -100, 100, Distribution::Extremes),
            () => with_range(&data, if has(Kind::Unsigned) { 0 } else { -100 }, 100, Distribution::Uniform),
        };
        Some((place, data))
    });
    rare.collect()
}

fn of_data(
    inputs: &Inputs,
    usual: &Inputs,
    point: &Point,
    is_exact: bool,
    is_bold: bool,
) -> Vec<OtherInputs> {
    let rounds = if inputs.sizes().is_empty() { ROUNDS_WITHOUT_A_SIZE } else { 1 };
    let mut all = Vec::from_iter((0..rounds).map(|round| rare_data(inputs, round, is_exact, is_bold)));
    all.push(rare_data(inputs, 0, is_exact, false));
    let open = || {
        open_blocks(inputs)
            .filter(|(_, block, _)| block.layout.scalars().all(|scalar| scalar.kind != Kind::Float))
    };
    all.push(open().map(|(place, _, data)| (place, with_range(data, 0, 2, Distribution::Uniform))).collect());
    let globals = open().filter(|(_, block, _)| block.is_global());
    all.push(
        globals.map(|(place, _, data)| (place, with_range(data, 0, 0, Distribution::Uniform))).collect(),
    );
    let changed =
        open_blocks(usual).filter(|(place, _, data)| inputs.blocks[*place].data.as_ref() != Some(data));
    all.push(changed.map(|(place, _, data)| (place, data.clone())).collect());
    // One array may hold indices, and so rule out rare values in all.
    all.extend(rare_data(inputs, 0, is_exact, is_bold).into_iter().take(4).map(|one| vec![one]));
    all.into_iter()
        .filter(|data| !data.is_empty())
        .map(|data| OtherInputs { point: point.clone(), data })
        .collect()
}

fn of_params(probe: &Probe<'_>, inputs: &Inputs, point: &Point, is_exact: bool) -> Vec<OtherInputs> {
    let has_arrays = inputs.arrays().next().is_some();
    let open = inputs.params.iter().filter(|(_, param)| !(param.is_given || param.is_size && has_arrays));
    let open = open.map(|(name, param)| (name, rare_values(param, &probe.code.constants, is_exact)));
    let open = Vec::from_iter(open.filter(|(_, values)| !values.is_empty()));
    let combination = |number: usize| {
        let mut point = point.clone();
        for (place, (name, values)) in open.iter().enumerate() {
            // The first round gives all the same value, and each later one shifts them against each other.
            point[*name] = values[(number + place * (number / 4)) % values.len()].clone();
        }
        OtherInputs { point, data: Vec::new() }
    };
    (0..if open.is_empty() { 0 } else { COMBINATIONS }).map(combination).collect()
}

/// `usual` are the inputs before their data was chosen.
pub fn choose(
    probe: &Probe<'_>,
    inputs: &Inputs,
    usual: &Inputs,
    is_exact: bool,
) -> Result<Vec<OtherInputs>> {
    let trial = |other: &OtherInputs| Trial {
        data: other.data.clone(),
        most_steps: MOST_STEPS,
        most_bytes: 0,
        ..Trial::at(other.point.clone())
    };
    let is_steady = |outcome: &super::Outcome| {
        let known = inputs.blocks.iter().map(|block| u8::from(block.is_indeterminate));
        !outcome.flaws.contains(&Flaw::Unsteady)
            || outcome.indeterminate.contains(&1) && known.eq(outcome.indeterminate.iter().copied())
    };
    // Such a pointer cannot be compared, and the driver stops at one that is returned.
    let is_comparable =
        |outcome: &super::Outcome| !outcome.flaws.contains(&Flaw::LosesAPointer) && is_steady(outcome);
    let sound = |candidates: Vec<OtherInputs>| {
        let outcomes = probe.run(inputs, &Vec::from_iter(candidates.iter().map(trial)))?;
        let pairs = candidates.into_iter().zip(outcomes);
        anyhow::Ok(Vec::from_iter(pairs.filter(|(_, outcome)| outcome.is_clean() && is_comparable(outcome))))
    };
    let bytes = |outcome: &super::Outcome| -> usize {
        let checked = inputs.blocks.iter().zip(&outcome.lengths).filter(|(block, _)| block.is_checked());
        checked.map(|(block, [length, _])| length * block.layout.bytes).sum()
    };
    let plain =
        SIZES.as_flattened().iter().map(|&size| OtherInputs { point: inputs.point(size), data: Vec::new() });
    let mut plain = Vec::from_iter(plain);
    plain.dedup();
    let legal = sound(plain)?;
    let is_bold = !probe.code.has_unchecked_assumptions;
    let mut candidates = Vec::new();
    for sizes in SIZES {
        let found =
            legal.iter().find(|(other, _)| sizes.iter().any(|&size| inputs.point(size) == other.point));
        let Some((plain, _)) = found.filter(|(_, outcome)| bytes(outcome) <= MOST_BYTES) else { continue };
        let mut more = of_data(inputs, usual, &plain.point, is_exact, is_bold);
        if candidates.is_empty() && is_bold {
            more.extend(of_params(probe, inputs, &plain.point, is_exact));
        }
        for other in more {
            if !candidates.contains(&other) {
                candidates.push(other);
            }
        }
    }
    let mut room = MOST_BYTES;
    let fitting = sound(candidates)?
        .into_iter()
        .take_while(|(_, outcome)| room.checked_sub(bytes(outcome)).inspect(|&left| room = left).is_some());
    Ok(fitting.take(MOST_CALLS).map(|(other, _)| other).collect())
}

#[cfg(test)]
mod tests {
    use payoff_model::param::Axis;

    use super::*;
    use crate::signature::Scalar;

    #[test]
    fn rare_values_reach_both_ends_of_a_type() {
        for (kind, bytes, ends) in [
            (Kind::Character, 1, [-128, 127]),
            (Kind::Unsigned, 2, [0, 65_535]),
            (Kind::Signed, 8, [i64::MIN, i64::MAX]),
        ] {
            let (scalar, values) = (Scalar { kind, bytes }, Axis::One(Value::Int(3)));
            let rare = rare_values(&Param { scalar, values, is_size: false, is_given: false }, &[], true);
            assert!(ends.into_iter().all(|end| rare.contains(&Value::Int(end))), "{rare:?}");
        }
    }
}
