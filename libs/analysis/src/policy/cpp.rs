//! Writes a policy as self-contained C++17, in LLVM's style.

use std::fmt::Write;

use indexmap::IndexMap;
use payoff_model::policy::{Condition, Decision, MINIMIZES_INSTRUCTIONS, Policy};

/// A string literal that holds any text, and is safe in a comment too.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// `trip_count` as `TripCount`, and unlike any name so far.
fn identifier<'a>(name: &str, taken: impl Iterator<Item = &'a String>) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let mut identifier: String = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(capitalised)
        .collect();
    if !identifier.starts_with(|c: char| c.is_ascii_alphabetic()) {
        identifier.insert(0, 'X');
    }
    let taken: Vec<_> = taken.collect();
    while taken.contains(&&identifier) {
        identifier.push('_');
    }
    identifier
}

/// A feature's member, and whether it holds text.
type Members<'a> = IndexMap<(&'a String, bool), String>;

fn test(members: &Members<'_>, feature: &String, condition: &Condition) -> [String; 2] {
    let member = format!("F.{}", members[&(feature, condition.among.is_some())]);
    let holds = match &condition.among {
        Some(among) if among.is_empty() => "false".to_owned(),
        Some(among) => among
            .iter()
            .map(|value| format!("*{member} == {}", literal(value)))
            .collect::<Vec<_>>()
            .join(" || "),
        None => {
            let bounds = [(">=", condition.min), ("<=", condition.max)];
            let bounds: Vec<_> = bounds
                .iter()
                .filter_map(|(sign, bound)| Some(format!("*{member} {sign} {:?}", (*bound)?)))
                .collect();
            if bounds.is_empty() { "true".to_owned() } else { bounds.join(" && ") }
        }
    };
    [member, holds]
}

fn write_decision(out: &mut String, decision: &Decision, members: &Members<'_>) -> std::fmt::Result {
    let topic = &decision.topic;
    writeln!(out, "  // From {} evidence.", topic.evidence)?;
    if topic.evidence.is_counted() {
        writeln!(out, "  // This policy {MINIMIZES_INSTRUCTIONS}.")?;
    }
    let profiled = if topic.profiled { " && HasProfile" } else { "" };
    writeln!(out, "  if (Arch == \"{}\" && Core == {}{profiled}) {{", topic.arch, literal(&topic.core))?;
    for [member, holds] in decision.measured.iter().map(|(feature, range)| test(members, feature, range)) {
        writeln!(out, "    if ({member} && !({holds}))\n      return std::nullopt;")?;
    }
    for rule in &decision.rules {
        let tests = rule.when.iter().map(|(feature, condition)| test(members, feature, condition));
        let tests: Vec<_> = tests.map(|[member, holds]| format!("{member} && ({holds})")).collect();
        writeln!(
            out,
            "    // Rule {}: {} points, from sweeps {:?}.",
            literal(&rule.id),
            rule.support.points,
            rule.sweeps
        )?;
        let guard = if tests.is_empty() {
            String::new()
        } else {
            format!("if ({})\n      ", tests.join(" &&\n        "))
        };
        writeln!(out, "    {guard}return {};", literal(&rule.action))?;
    }
    writeln!(out, "    return std::nullopt;\n  }}")
}

fn write_subject(out: &mut String, name: &str, decisions: &[&Decision]) -> std::fmt::Result {
    let mut members = Members::new();
    let rules = decisions.iter().flat_map(|decision| &decision.rules).flat_map(|rule| &rule.when);
    for (feature, condition) in decisions.iter().flat_map(|decision| &decision.measured).chain(rules) {
        let member = identifier(feature, members.values());
        members.entry((feature, condition.among.is_some())).or_insert(member);
    }
    writeln!(out, "/// Leave empty whatever is not known.\nstruct {name}Features {{")?;
    for ((_, is_text), member) in &members {
        writeln!(out, "  std::optional<{}> {member};", if *is_text { "std::string_view" } else { "double" })?;
    }
    writeln!(
        out,
        "}};\n\n/// Returns what to do, or nothing to leave the code alone.\ninline std::optional<std::string_view>"
    )?;
    let profiled =
        if decisions.iter().any(|each| each.topic.profiled) { ", bool HasProfile = false" } else { "" };
    writeln!(
        out,
        "choose{name}(std::string_view Arch, std::string_view Core,\n    [[maybe_unused]] const {name}Features &F{profiled}) {{"
    )?;
    decisions.iter().try_for_each(|decision| write_decision(out, decision, &members))?;
    writeln!(out, "  return std::nullopt;\n}}\n")
}

pub fn export(policy: &Policy) -> Result<String, std::fmt::Error> {
    let mut subjects: IndexMap<_, Vec<_>> = IndexMap::new();
    for decision in &policy.decisions {
        subjects.entry(&decision.topic.subject).or_default().push(decision);
    }
    let mut out = "// Written by `payoff policy export`.\n#pragma once\n\n#include <optional>\n#include <string_view>\n\nnamespace payoff {\n\n".to_owned();
    let mut names = Vec::new();
    for (subject, mut decisions) in subjects {
        decisions.sort_by_key(|decision| !decision.topic.profiled);
        names.push(identifier(subject, names.iter()));
        write_subject(&mut out, &names[names.len() - 1], &decisions)?;
    }
    Ok(out + "} // namespace payoff\n")
}
