//! Decides what to pass for each parameter, from the flags and else from the parameters' names.

use anyhow::{Context, Result, anyhow, bail, ensure};
use indexmap::IndexMap;
use payoff_model::param::{Axis, Range, Value};
use payoff_model::text::unknown;

use super::signature::{Element, Kind, Scalar, Shape, Signature};
use crate::settings::{Distribution, InputSettings};

const SIZE_WORDS: [&str; 22] = [
    "n", "m", "len", "length", "count", "cnt", "size", "sz", "num", "nbytes", "bytes", "nelem", "nmemb",
    "rows", "cols", "columns", "width", "height", "w", "h", "nx", "ny",
];
const INDEX_WORDS: [&str; 6] = ["idx", "index", "indices", "ind", "perm", "offsets"];
/// The arrays hold 1 to 100, so that a threshold splits them, and a divisor is never zero.
const USUAL_VALUES: [(&[&str], i64); 5] = [
    (&["stride", "step", "inc", "incx", "incy"], 1),
    (&["start", "begin", "first", "offset"], 0),
    (&["lo", "low", "lower", "min"], 25),
    (&["t", "threshold", "thresh", "limit", "pivot", "key", "needle", "target", "cutoff"], 50),
    (&["hi", "high", "upper", "max"], 75),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Written,
    Updated,
}

pub struct Array {
    pub element: Element,
    pub access: Access,
    /// These three are arithmetic on the scalar parameters.
    pub length: String,
    pub low: String,
    pub high: String,
    pub distribution: Distribution,
    /// Its last element is zero.
    pub is_string: bool,
}

pub struct Inputs {
    pub params: IndexMap<String, Axis>,
    pub arrays: IndexMap<String, Array>,
    /// Each pointer to the end of an array, with that array.
    pub ends: IndexMap<String, String>,
    /// Every call gets new data.
    pub fresh: bool,
}

/// `src_len` and `srcLen` give `src` and `len`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push('_');
        }
        spaced.push(c);
    }
    spaced.split('_').map(|word| word.trim_end_matches(char::is_numeric).to_lowercase()).collect()
}

fn is_named(name: &str, choices: &[&str]) -> bool {
    words(name).iter().any(|word| choices.contains(&word.as_str()))
}

/// `na`, `alen` and `len_a` all measure `a`.
fn measures(size: &str, array: &str) -> bool {
    let (size, array) = (size.to_lowercase().replace('_', ""), array.to_lowercase().replace('_', ""));
    let rest = size.strip_prefix(&array).into_iter().chain(size.strip_suffix(&array));
    rest.into_iter().any(|rest| SIZE_WORDS.contains(&rest))
}

fn number(text: &str, scalar: Scalar) -> Result<Value> {
    let text = text.trim();
    if scalar.kind == Kind::Float {
        return text.parse().map(Value::Float).with_context(|| format!("`{text}` is not a number"));
    }
    let value: i64 = text.parse().with_context(|| format!("`{text}` is not a 64-bit integer"))?;
    let half = 1i128 << (scalar.bytes * 8 - 1);
    let fits = if scalar.kind == Kind::Signed { -half..half } else { 0..2 * half };
    ensure!(fits.contains(&i128::from(value)), "{value} does not fit its type");
    Ok(Value::Int(value))
}

fn search(from: Value, to: Value) -> Axis {
    Axis::Search(Range { from, to, steps: 7 })
}

fn axis(text: &str, scalar: Scalar) -> Result<Axis> {
    Ok(match text.split_once("..") {
        Some((from, to)) => search(number(from, scalar)?, number(to, scalar)?),
        None => Axis::List(text.split(',').map(|each| number(each, scalar)).collect::<Result<_>>()?),
    })
}

fn usual_value(name: &str, scalar: Scalar) -> Axis {
    let named = USUAL_VALUES.iter().find(|(names, _)| is_named(name, names)).map(|(_, value)| *value);
    Axis::One(match scalar.kind {
        Kind::Float => Value::Float(named.map_or(1.5, |value| value as f64)),
        Kind::Flag => Value::Int(1),
        Kind::Character => Value::Int(b'e'.into()),
        Kind::Signed | Kind::Unsigned => Value::Int(named.unwrap_or(3)),
    })
}

pub fn names_in(formula: &str) -> impl Iterator<Item = &str> {
    let tokens = formula.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    tokens.filter(|token| token.starts_with(|c: char| !c.is_ascii_digit()))
}

fn setting<'a, T>(settings: &'a [(String, T)], name: &str) -> Option<&'a T> {
    settings.iter().rfind(|(own, _)| own == name).map(|(_, value)| value)
}

fn check_known<T>(flag: &str, what: &str, settings: &[(String, T)], known: &[&str]) -> Result<()> {
    match settings.iter().find(|(name, _)| !known.contains(&name.as_str())) {
        Some((name, _)) => bail!("--{flag}: {}", unknown(what, name, known)),
        None => Ok(()),
    }
}

/// None if there is no telling.
fn usual_length(name: &str, dimensions: usize, sizes: &[&str]) -> Option<String> {
    let is_grid = sizes
        .iter()
        .all(|size| is_named(size, &["rows", "cols", "columns", "width", "height", "w", "h", "nx", "ny"]));
    match sizes {
        _ if dimensions == 0 => Some("1".into()),
        [] => None,
        [only] => Some(vec![*only; dimensions].join(" * ")),
        _ if is_grid || dimensions == sizes.len() => Some(sizes.join(" * ")),
        _ => sizes.iter().find(|size| measures(size, name)).map(|&size| size.to_owned()),
    }
}

/// An array's element, dimensions and access.
type Pointer<'a> = (&'a Element, usize, Access);

/// Takes out each `end` or `last` that follows a `begin` or `first`.
fn take_ends(pointers: &mut IndexMap<&str, Pointer<'_>>) -> IndexMap<String, String> {
    let mut ends = IndexMap::new();
    for pair in Vec::from_iter(pointers.keys().copied()).windows(2) {
        if is_named(pair[0], &["begin", "first", "start"])
            && is_named(pair[1], &["end", "last"])
            && let Some((.., access)) = pointers.shift_remove(pair[1])
        {
            if access != Access::Read {
                pointers[pair[0]].2 = Access::Updated;
            }
            ends.insert(pair[1].to_owned(), pair[0].to_owned());
        }
    }
    ends
}

/// `optimized` is each parameter as the optimizer declares it, which tells whether it is read or written.
pub fn decide(signature: &Signature, optimized: &[&str], settings: &InputSettings) -> Result<Inputs> {
    let mut scalars: IndexMap<&str, Scalar> = IndexMap::new();
    let mut pointers = IndexMap::new();
    for ((name, shape), declared) in signature.parameters.iter().zip(optimized) {
        let has = |attribute: &str| declared.split(' ').any(|word| word == attribute);
        match shape {
            Shape::Value(scalar) | Shape::ByReference(scalar) => drop(scalars.insert(name, *scalar)),
            Shape::Array { element, dimensions, is_const } => {
                let access = match () {
                    () if *is_const || has("readonly") || has("readnone") => Access::Read,
                    () if has("writeonly") => Access::Written,
                    () => Access::Updated,
                };
                pointers.insert(name.as_str(), (element, *dimensions, access));
            }
        }
    }
    let ends = take_ends(&mut pointers);
    let array_names = Vec::from_iter(pointers.keys().copied());
    let is_size = |(name, scalar): &(&&str, &Scalar)| {
        matches!(scalar.kind, Kind::Signed | Kind::Unsigned)
            && (is_named(name, &SIZE_WORDS)
                || array_names.iter().any(|array| measures(name, array))
                || settings.lengths.iter().any(|(_, formula)| names_in(formula).any(|used| used == **name)))
            && !is_named(name, USUAL_VALUES[0].0)
    };
    let mut sizes: Vec<&str> = scalars.iter().filter(is_size).map(|(name, _)| *name).collect();
    let is_text = |element: &Element| element.bytes == 1 && element.fields[0].1.kind == Kind::Character;
    let has_strings =
        sizes.is_empty() && ends.is_empty() && pointers.values().any(|(element, ..)| is_text(element));
    let wants_length =
        settings.lengths.iter().any(|(_, formula)| names_in(formula).any(|used| used == "length"));
    if (has_strings || wants_length || sizes.is_empty() && !ends.is_empty())
        && !scalars.contains_key("length")
    {
        scalars.insert("length", Scalar { kind: Kind::Signed, bytes: 8 });
        sizes.push("length");
    }
    let scalar_names = Vec::from_iter(scalars.keys().copied());
    check_known("param", "scalar", &settings.params, &scalar_names)?;
    check_known("length", "array", &settings.lengths, &array_names)?;
    check_known("range", "array", &settings.ranges, &array_names)?;
    check_known("distribution", "array", &settings.distributions, &array_names)?;

    let mut arrays = IndexMap::new();
    for (name, (element, dimensions, access)) in pointers {
        let is_string = has_strings && is_text(element);
        let usual =
            if is_string { Some("length + 1".into()) } else { usual_length(name, dimensions, &sizes) };
        let length = setting(&settings.lengths, name).cloned().or(usual).ok_or_else(|| {
            let example = if sizes.is_empty() { "1024".into() } else { sizes.join("*") };
            anyhow!("cannot tell how long `{name}` is; say so, as in --length '{name}={example}'")
        })?;
        let usual = match element.fields[..] {
            _ if is_text(element) => "97..122".into(),
            [(_, Scalar { kind: Kind::Signed | Kind::Unsigned, .. })] if is_named(name, &INDEX_WORDS) => {
                format!("0..{length} - 1")
            }
            _ => "1..100".into(),
        };
        let range = setting(&settings.ranges, name).unwrap_or(&usual);
        let (low, high) =
            range.split_once("..").with_context(|| format!("write --range {name}=LOW..HIGH"))?;
        for formula in [&length, low, high] {
            let is_arithmetic = formula.chars().all(|c| c.is_ascii_alphanumeric() || "_+-*/(). ".contains(c))
                && !formula.contains("/*")
                && !formula.contains("//");
            ensure!(
                is_arithmetic && !formula.trim().is_empty(),
                "for `{name}`, `{formula}` is not arithmetic"
            );
            if let Some(stranger) = names_in(formula).find(|used| !scalar_names.contains(used)) {
                bail!("for `{name}`: {}", unknown("scalar", stranger, &scalar_names));
            }
        }
        let is_padded = element.fields.iter().map(|(_, scalar)| scalar.bytes).sum::<usize>() < element.bytes;
        // A compiler may write anything to padding, which would pass for a miscompile.
        ensure!(
            access == Access::Read || !is_padded,
            "cannot check `{name}`: its struct has padding. Write a driver, as `payoff init` shows"
        );
        let distribution = setting(&settings.distributions, name).copied().unwrap_or(Distribution::Uniform);
        let (low, high) = (low.trim().to_owned(), high.trim().to_owned());
        arrays.insert(
            name.to_owned(),
            Array { element: element.clone(), access, length, low, high, distribution, is_string },
        );
    }

    let is_flat = arrays.values().all(|array| names_in(&array.length).count() <= 1);
    let can_search = sizes.len() == 1 && !settings.params.iter().any(|(_, text)| text.contains(".."));
    let mut params = IndexMap::new();
    for (name, scalar) in scalars {
        let values = match setting(&settings.params, name) {
            Some(text) => axis(text, scalar).with_context(|| format!("--param {name}"))?,
            None if !sizes.contains(&name) => usual_value(name, scalar),
            None if can_search => {
                search(Value::Int(1), Value::Int(if is_flat && scalar.bytes > 1 { 4096 } else { 64 }))
            }
            None => Axis::List([3, 16, 100].map(Value::Int).into()),
        };
        params.insert(name.to_owned(), values);
    }
    Ok(Inputs { params, arrays, ends, fresh: settings.fresh })
}

impl Inputs {
    pub fn is_consumed(&self, array: &Array) -> bool {
        array.access == Access::Updated || self.fresh && array.access == Access::Read
    }

    /// One line for each parameter.
    pub fn describe(&self) -> Vec<String> {
        let scalars = self.params.iter().map(|(name, axis)| match axis {
            Axis::Search(range) => format!("{name}: searched from {} to {}", range.from, range.to),
            _ => format!(
                "{name}: {}",
                Vec::from_iter(axis.first_values().iter().map(Value::to_string)).join(", ")
            ),
        });
        let arrays = self.arrays.iter().map(|(name, array)| {
            let Array { length, low, high, distribution, .. } = array;
            let end = if array.is_string { ", then a zero" } else { "" };
            let role = match array.access {
                Access::Read => "read",
                Access::Written => "written and checked",
                Access::Updated => "restored before each call, and checked",
            };
            format!("{name}[{length}]: {} from {low} to {high}{end}; {role}", distribution.name())
        });
        let ends = self.ends.iter().map(|(name, array)| format!("{name}: the end of {array}"));
        scalars.chain(arrays).chain(ends).collect()
    }
}
