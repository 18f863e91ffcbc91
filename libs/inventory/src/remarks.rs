//! Reads the YAML that LLVM writes its remarks in.
//!
//! One source can give many megabytes. LLVM puts each key at the start of a line, so this looks only at the few lines
//! that it needs, at a small part of what a YAML parser would cost.

use std::borrow::Cow;

use memchr::memmem::Finder;
use payoff_model::change::TriggerKind;

/// Its texts are as YAML has them, and [`unquoted`] reads them.
pub struct Remark<'a> {
    pub kind: TriggerKind,
    pub pass: &'a str,
    pub name: &'a str,
    pub function: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    arguments: &'a str,
}

pub fn unquoted(scalar: &str) -> Cow<'_, str> {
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

impl<'a> Remark<'a> {
    /// `text` begins after `--- !`.
    fn parse(text: &'a str) -> Option<Self> {
        let (tag, rest) = text.split_once('\n')?;
        let (pass, rest) = field(rest, "Pass:")?;
        let (name, rest) = field(rest, "Name:")?;
        let (place, rest) = rest.split_at(rest.find("\nFunction:").map_or(0, |end| end + 1));
        let (function, arguments) = field(rest, "Function:")?;
        let kind = match tag.trim() {
            "Passed" => TriggerKind::Passed,
            "Missed" | "Failure" => TriggerKind::Missed,
            _ => TriggerKind::Analysis,
        };
        let (file, line) = location(place).unzip();
        Some(Self { kind, pass, name, function, file, line: line.flatten(), arguments })
    }

    /// Each one's name and value.
    pub fn arguments(&self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let pairs = self.arguments.lines().filter_map(|line| line.strip_prefix("  - ")?.split_once(':'));
        pairs.map(|(name, value)| (name, unquoted(value.trim())))
    }
}

pub fn read(yaml: &str) -> impl Iterator<Item = Remark<'_>> {
    let (finder, mut rest) = (Finder::new("\n...\n"), yaml);
    let documents = std::iter::from_fn(move || {
        let document;
        (document, rest) = rest.split_at(finder.find(rest.as_bytes())? + finder.needle().len());
        Some(document)
    });
    documents.filter_map(|document| Remark::parse(document.strip_prefix("--- !")?))
}
