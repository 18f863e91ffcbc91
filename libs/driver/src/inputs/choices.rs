//! Chooses the sizes, lengths and ranges, from the user's flags and else from the names.

use anyhow::{Context, Result, bail, ensure};
use payoff_model::param::{Axis, Value};
use payoff_model::text::unknown;

use super::blocks::Open;
use super::{Convention, Home, Inputs, Length, Param, names, search};
use crate::formula::{evaluate, names_in};
use crate::settings::InputSettings;
use crate::signature::{Kind, Scalar};

/// The size of arrays that no parameter measures.
const LENGTH: &str = "length";

fn number(text: &str, scalar: Scalar) -> Result<Value> {
    let text = text.trim();
    if scalar.kind == Kind::Float {
        return text.parse().map(Value::Float).with_context(|| format!("`{text}` is not a number"));
    }
    let value: i64 = text.parse().with_context(|| format!("`{text}` is not a 64-bit integer"))?;
    let half = 1i128 << (scalar.bytes.min(8) * 8 - 1);
    // The upper half of an unsigned 64-bit number can only be written as negative.
    let least = if scalar.kind == Kind::Unsigned && scalar.bytes < 8 { 0 } else { -half };
    let fits = least..if scalar.kind == Kind::Signed { half } else { 2 * half };
    ensure!(fits.contains(&i128::from(value)), "{value} does not fit its type");
    Ok(Value::Int(value))
}

fn axis(text: &str, scalar: Scalar) -> Result<Axis> {
    Ok(match text.split_once("..") {
        Some((from, to)) => search(number(from, scalar)?, number(to, scalar)?),
        None => Axis::List(text.split(',').map(|each| number(each, scalar)).collect::<Result<_>>()?),
    })
}

fn setting<'a, T>(settings: &'a [(String, T)], name: &str) -> Option<&'a T> {
    settings.iter().rfind(|(own, _)| own == name).map(|(_, value)| value)
}

fn check_formula(inputs: &Inputs, array: &str, formula: &str) -> Result<()> {
    let is_spelled_right = formula.chars().all(|c| c.is_ascii_alphanumeric() || "_+-*/(). ".contains(c));
    let known = Vec::from_iter(inputs.params.keys().map(String::as_str));
    match names_in(formula).find(|used| !known.contains(used)) {
        Some(stranger) if is_spelled_right => bail!("for `{array}`: {}", unknown("scalar", stranger, &known)),
        // `--` would be C's decrement.
        _ if evaluate(formula, &inputs.point(997)).is_none()
            || formula.contains("--")
            || formula.contains("++") =>
        {
            bail!("for `{array}`, `{formula}` is not arithmetic")
        }
        _ => Ok(()),
    }
}

fn mark_sizes(inputs: &mut Inputs, open: &[(usize, Open)], convention: Convention, settings: &InputSettings) {
    let declared = inputs.blocks.iter().filter_map(|block| block.length.formula());
    let formulas = declared.chain(settings.lengths.iter().map(|(_, formula)| formula.as_str()));
    let in_formulas = Vec::from_iter(formulas.flat_map(names_in).map(str::to_owned));
    let arrays = Vec::from_iter(inputs.arrays().map(str::to_owned));
    for (name, param) in &mut inputs.params {
        let arrays = arrays.iter().map(String::as_str);
        param.is_size =
            param.scalar.is_integer() && (names::is_size(name, arrays) || in_formulas.contains(name));
    }
    let has_own_length =
        |(_, open): &(usize, Open)| !matches!(open, Open::Pointer(_)) || convention == Convention::Terminated;
    let is_needed = inputs.sizes().is_empty() && open.iter().any(has_own_length)
        || open.iter().any(|(place, open)| {
            let sizes = inputs.sizes();
            matches!(open, Open::Counted(_) | Open::CountedText)
                && names::usual_length(&inputs.blocks[*place].name, 1, &sizes).is_none()
        });
    if is_needed || in_formulas.iter().any(|name| name == LENGTH) {
        let values = Axis::One(Value::Int(1));
        inputs.params.entry(LENGTH.into()).or_insert(Param {
            scalar: Scalar::SIZE,
            values,
            is_size: true,
            is_given: false,
        });
    }
}

fn choose_lengths(inputs: &mut Inputs, open: &[(usize, Open)], convention: Convention) {
    let sizes = Vec::from_iter(inputs.sizes().into_iter().map(str::to_owned));
    let sizes = Vec::from_iter(sizes.iter().map(String::as_str));
    let has_own_size = inputs.passed_params().any(|name| sizes.contains(&name));
    let has_ends = !inputs.ends.is_empty();
    for &(place, open) in open {
        let is_in_an_array = inputs.blocks[place]
            .parent
            .is_some_and(|parent| inputs.blocks[parent].length.formula() != Some("1"));
        let block = &mut inputs.blocks[place];
        let usual = |dimensions| names::usual_length(&block.name, dimensions, &sizes);
        let counted = |dimensions| usual(dimensions).unwrap_or_else(|| vec![LENGTH; dimensions].join(" * "));
        let is_string = open == Open::Text && (!has_own_size && !has_ends || is_in_an_array);
        let (length, is_terminated) = match open {
            Open::Counted(dimensions) => (Some(counted(dimensions)), false),
            Open::CountedText => (Some(counted(1) + " + 1"), true),
            _ if is_string || convention == Convention::Terminated => {
                (Some(usual(1).unwrap_or("15".into()) + " + 1"), true)
            }
            Open::Text => (usual(1), false),
            Open::Pointer(dimensions) => (usual(dimensions), false),
        };
        block.length = length.map_or(Length::Unknown, Length::Guessed);
        let is_index = matches!(block.layout.plain_scalar(), Some(scalar) if scalar.is_integer())
            && names::is_index(&block.name);
        if let Some(data) = &mut block.data {
            data.is_terminated = is_terminated;
            if let Some(length) = block.length.formula().filter(|_| is_index) {
                (data.low, data.high) = ("0".into(), format!("{length} - 1"));
            }
        }
    }
}

fn apply(inputs: &mut Inputs, settings: &InputSettings) -> Result<()> {
    for (name, param) in &mut inputs.params {
        if let Some(text) = setting(&settings.params, name) {
            (param.values, param.is_given) =
                (axis(text, param.scalar).with_context(|| format!("--param {name}"))?, true);
        }
    }
    for place in 0..inputs.blocks.len() {
        if inputs.blocks[place].is_envelope || inputs.blocks[place].data.is_none() {
            continue;
        }
        let name = inputs.blocks[place].name.clone();
        let range = setting(&settings.ranges, &name)
            .map(|range| range.split_once("..").with_context(|| format!("write --range {name}=LOW..HIGH")));
        let (length, range) = (setting(&settings.lengths, &name), range.transpose()?);
        let formulas =
            length.map(String::as_str).into_iter().chain(range.into_iter().flat_map(<[&str; 2]>::from));
        for formula in formulas {
            check_formula(inputs, &name, formula)?;
        }
        let block = &mut inputs.blocks[place];
        if let Some(length) = length {
            ensure!(block.home == Home::Array, "--length: `{name}` has the length that its type gives");
            block.length = Length::Fixed(length.clone());
        }
        let Some(data) = &mut block.data else { continue };
        if let Some((low, high)) = range {
            (data.low, data.high, data.is_given) = (low.trim().into(), high.trim().into(), true);
        }
        if let Some(&distribution) = setting(&settings.distributions, &name) {
            (data.distribution, data.is_given) = (distribution, true);
        }
    }
    Ok(())
}

impl Inputs {
    /// Gives each size that the user has left open its usual values.
    pub fn spread_sizes(&mut self) {
        let is_flat = self.blocks.iter().all(|block| {
            let lengths = [Some(block), block.parent.map(|parent| &self.blocks[parent])];
            lengths.into_iter().flatten().filter_map(|each| each.length.formula()).flat_map(names_in).count()
                <= 1
        });
        let is_searched = |param: &Param| param.is_given && matches!(param.values, Axis::Search(_));
        let (sizes, can_search) = (self.sizes().len(), !self.params.values().any(is_searched));
        for param in self.params.values_mut().filter(|param| param.is_size && !param.is_given) {
            param.values = match sizes {
                1 if can_search => search(
                    Value::Int(1),
                    Value::Int(if is_flat && param.scalar.bytes > 1 { 4096 } else { 64 }),
                ),
                ..=3 => Axis::List([3, 16, 100].map(Value::Int).into()),
                4 | 5 => Axis::List([5, 16].map(Value::Int).into()),
                _ => Axis::One(Value::Int(7)),
            };
        }
    }
}

/// A setting for a name that the function does not have is left to the caller, since it may be another function's.
pub fn choose(
    inputs: &mut Inputs,
    open: &[(usize, Open)],
    convention: Convention,
    settings: &InputSettings,
) -> Result<()> {
    inputs.fresh = settings.fresh;
    mark_sizes(inputs, open, convention, settings);
    choose_lengths(inputs, open, convention);
    apply(inputs, settings)?;
    inputs.spread_sizes();
    Ok(())
}
