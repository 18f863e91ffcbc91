//! What a parameter's name says about it.

use payoff_model::param::Value;

use crate::signature::{Kind, Scalar};

const SIZE_WORDS: [&str; 22] = [
    "n", "m", "len", "length", "count", "cnt", "size", "sz", "num", "nbytes", "bytes", "nelem", "nmemb",
    "rows", "cols", "columns", "width", "height", "w", "h", "nx", "ny",
];
const GRID_WORDS: [&str; 9] = ["rows", "cols", "columns", "width", "height", "w", "h", "nx", "ny"];
const STRIDE_WORDS: [&str; 5] = ["stride", "step", "inc", "incx", "incy"];
/// The arrays hold 1 to 100, so that a threshold splits them, and a divisor is never zero.
const USUAL_VALUES: [(&[&str], i64); 6] = [
    // The distance between a matrix's rows is at least as large as any of its usual sizes.
    (&["ld", "lda", "ldb", "ldc", "pitch"], 136),
    (&STRIDE_WORDS, 1),
    (&["start", "begin", "first", "offset"], 0),
    (&["lo", "low", "lower", "min"], 25),
    (&["t", "threshold", "thresh", "limit", "pivot", "key", "needle", "target", "cutoff"], 50),
    (&["hi", "high", "upper", "max"], 75),
];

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

/// `na`, `alen` and `len_a` all measure `a`, and `list_size` measures `list_items`.
fn measures(size: &str, array: &str) -> bool {
    let owner = |name: &'_ str| name.rsplit_once('_').map(|(owner, _)| owner.to_owned());
    let are_siblings = owner(size).is_some() && owner(size) == owner(array) && is_named(size, &SIZE_WORDS);
    let (size, array) = (size.to_lowercase().replace('_', ""), array.to_lowercase().replace('_', ""));
    let mut rests = size.strip_prefix(&array).into_iter().chain(size.strip_suffix(&array));
    are_siblings || rests.any(|rest| SIZE_WORDS.contains(&rest))
}

pub fn is_size<'a>(name: &str, mut arrays: impl Iterator<Item = &'a str>) -> bool {
    (is_named(name, &SIZE_WORDS) || arrays.any(|array| measures(name, array)))
        && !is_named(name, &STRIDE_WORDS)
}

pub fn is_index(name: &str) -> bool {
    is_named(name, &["idx", "index", "indices", "ind", "perm", "offsets"])
}

pub fn is_end(name: &str) -> bool {
    is_named(name, &["end", "last", "finish"])
}

pub fn points_back(name: &str) -> bool {
    is_named(name, &["prev", "previous", "parent", "back", "up"])
}

pub fn usual_value(name: &str, scalar: Scalar) -> Value {
    let named = USUAL_VALUES.iter().find(|(names, _)| is_named(name, names)).map(|(_, value)| *value);
    match scalar.kind {
        Kind::Float => Value::Float(named.map_or(1.5, |value| value as f64)),
        Kind::Flag => Value::Int(1),
        Kind::Character => Value::Int(b'e'.into()),
        Kind::Signed | Kind::Unsigned => Value::Int(named.unwrap_or(3)),
    }
}

/// None if there is no telling.
pub fn usual_length(name: &str, dimensions: usize, sizes: &[&str]) -> Option<String> {
    match sizes {
        [] => None,
        [only] => Some(vec![*only; dimensions].join(" * ")),
        _ if sizes.iter().all(|size| is_named(size, &GRID_WORDS)) || dimensions == sizes.len() => {
            Some(sizes.join(" * "))
        }
        _ => sizes.iter().find(|size| measures(size, name)).map(|&size| size.to_owned()),
    }
}

/// As C could spell it.
pub fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { name } else { format!("arg{name}") }
}
