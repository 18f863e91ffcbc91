//! Reads the YAML that LLVM writes its remarks in.
//!
//! One source can give many megabytes. LLVM puts each key at the start of a line, so this looks only at the few lines
//! that it needs, at a small part of what a YAML parser would cost.

use std::borrow::Cow;
use std::fmt;

use memchr::memmem::Finder;

use super::{Remark, kind_of};

/// A text that is written so that YAML reads it back as that text, on one line.
pub struct Scalar<'a>(pub &'a str);

impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0;
        let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && text.chars().all(|each| each.is_ascii_alphanumeric() || "_-.".contains(each))
            && !["null", "true", "false"].iter().any(|other| text.eq_ignore_ascii_case(other));
        if is_word {
            f.write_str(text)
        } else if text.contains(char::is_control) {
            write!(f, "{}", serde_json::Value::from(text))
        } else {
            write!(f, "'{}'", text.replace('\'', "''"))
        }
    }
}

fn unquoted(scalar: &str) -> Cow<'_, str> {
    match scalar.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        Some(inside) if inside.contains('\'') => inside.replace("''", "'").into(),
        Some(inside) => inside.into(),
        None if scalar.starts_with('"') => serde_norway::from_str(scalar).map_or(scalar.into(), Cow::Owned),
        None => scalar.into(),
    }
}

/// Reads `{ File: a.c, Line: 3, Column: 9 }`, which may be spread over lines. LLVM gives 0 for no line.
fn location(text: &str) -> Option<(&str, Option<u32>)> {
    let (file, rest) = text.split_once("File:")?.1.rsplit_once("Line:")?;
    let line = rest.split(',').next()?.trim().parse().ok().filter(|&line| line > 0);
    Some((file.trim().strip_suffix(',')?, line))
}

/// The value of a key that begins `text`, and the lines after it.
fn field<'a>(text: &'a str, key: &str) -> Option<(&'a str, &'a str)> {
    let (value, rest) = text.strip_prefix(key)?.split_once('\n')?;
    Some((value.trim(), rest))
}

/// A remark, and the lines that hold its arguments.
fn parse(document: &str) -> Option<(Remark<'_>, &str)> {
    let (tag, rest) = document.strip_prefix("--- !")?.split_once('\n')?;
    let (pass, rest) = field(rest, "Pass:")?;
    let (name, rest) = field(rest, "Name:")?;
    let (place, rest) = rest.split_at(rest.find("\nFunction:").map_or(0, |end| end + 1));
    let (function, rest) = field(rest, "Function:")?;
    let ([pass, name, function], (file, line)) =
        ([pass, name, function].map(unquoted), location(place).unzip());
    let (kind, file, line) = (kind_of(tag.trim()), file.map(unquoted), line.flatten());
    Some((Remark { kind, pass, name, function, file, line, arguments: Vec::new() }, rest))
}

fn documents(yaml: &str) -> impl Iterator<Item = &str> {
    let (finder, mut rest) = (Finder::new("\n...\n"), yaml);
    std::iter::from_fn(move || {
        let document;
        (document, rest) = rest.split_at(finder.find(rest.as_bytes())? + finder.needle().len());
        Some(document)
    })
}

pub fn read(yaml: &str, needs_arguments: impl Fn(&Remark<'_>) -> bool) -> impl Iterator<Item = Remark<'_>> {
    documents(yaml).filter_map(parse).map(move |(mut remark, rest)| {
        if needs_arguments(&remark) {
            let pairs = rest.lines().filter_map(|line| line.strip_prefix("  - ")?.split_once(':'));
            remark.arguments.extend(pairs.map(|(name, value)| (name, unquoted(value.trim()))));
        }
        remark
    })
}

pub fn of_passes(yaml: &str, is_wanted: impl Fn(&str) -> bool) -> String {
    documents(yaml)
        .filter(|document| parse(document).is_some_and(|(remark, _)| is_wanted(&remark.pass)))
        .collect()
}
