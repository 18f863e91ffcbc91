//! Numbers as the tools write them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Google Benchmark and Python write NaN and infinity bare, which JSON does not allow.
pub fn quote_non_numbers(text: &str) -> Cow<'_, str> {
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:[^"\\]|\\.)*")|-?\b(?:NaN|nan|Infinity|inf)\b"#).expect("the pattern is valid")
    });
    TOKENS.replace_all(text, |found: &Captures<'_>| {
        found.get(1).map_or("\"NaN\"", |text| text.as_str()).to_owned()
    })
}

/// A number, quoted or not. Null, NaN and infinity are none.
pub fn of(value: &Value) -> Result<Option<f64>, String> {
    if value.is_null() {
        return Ok(None);
    }
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let number = number.ok_or_else(|| format!("{value} is not a number"))?;
    Ok(number.is_finite().then_some(number))
}

/// A field that is read by [`of`].
#[derive(Clone, Copy, Default)]
pub struct Number(pub Option<f64>);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        of(&Value::deserialize(input)?).map(Self).map_err(serde::de::Error::custom)
    }
}

/// Reads a count or an index, even if a script has rewritten it as `1.0`.
pub fn whole<'de, D: Deserializer<'de>>(input: D) -> Result<Option<i64>, D::Error> {
    Ok(Number::deserialize(input)?.0.map(|number| number as i64))
}
