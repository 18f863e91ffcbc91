//! What the compiler made of each side: assembly, IR and remarks.

use std::collections::HashMap;

use anyhow::{Context, Result};
use maud::{Markup, html};
use payoff_model::build::{ArtifactKind, Built};
use payoff_model::report::{Comparison, Report};
use payoff_toolchain::build::deferred;

use crate::diff::{self, Line};
use crate::remarks;

/// A larger file is for a terminal.
pub const MOST_BYTES: usize = 2 << 20;
pub const KINDS: [ArtifactKind; 3] = [ArtifactKind::Assembly, ArtifactKind::Remarks, ArtifactKind::Ir];

pub fn heading(kind: ArtifactKind) -> &'static str {
    match kind {
        ArtifactKind::Assembly => "Assembly",
        ArtifactKind::Remarks => "Remarks that differ",
        _ => "Optimized IR",
    }
}

/// Its listings are then long, and may have to be compiled first.
pub fn is_of_a_program(report: &Report, comparison: &Comparison) -> bool {
    let mut workloads = report.origin.plan().into_iter().flat_map(|plan| &plan.sweep.workloads);
    workloads.any(|each| each.name == comparison.kernel && each.kind.program().is_some())
}

pub fn hashes<'a>(report: &'a Report, comparison: &Comparison, kinds: &[ArtifactKind]) -> Vec<&'a String> {
    let builds = report.builds_of(comparison).into_iter().flatten();
    builds.flat_map(|built| kinds.iter().filter_map(|kind| built.artifacts.get(kind))).collect()
}

/// From its label or definition to the next one's.
fn lines_of(function: &str, lines: Vec<Line>) -> Vec<Line> {
    let mut is_inside = false;
    let belongs = |line: &Line| {
        is_inside = line.function().map_or(is_inside, |name| name == function);
        is_inside
    };
    lines.into_iter().filter(belongs).collect()
}

pub struct Listings<'a> {
    pub report: &'a Report,
    pub comparison: &'a Comparison,
    /// By hash.
    pub artifacts: &'a HashMap<String, Vec<u8>>,
}

impl Listings<'_> {
    fn text(&self, built: Option<&Built>, kind: ArtifactKind) -> Result<String> {
        let built = built.context("One side was not built.")?;
        let content = match built.artifacts.get(&kind) {
            Some(hash) => self.artifacts.get(hash).cloned(),
            None => Some(deferred::listing(built, kind, MOST_BYTES)?.context("One side has none.")?),
        };
        let content = content.filter(|content| content.len() <= MOST_BYTES);
        let content = content.context("A file is over 2 MiB, or `payoff gc` has removed it.")?;
        Ok(String::from_utf8_lossy(&content).into_owned())
    }

    fn texts(&self, kind: ArtifactKind) -> Result<[String; 2]> {
        let [before, after] = self.report.builds_of(self.comparison);
        Ok([self.text(before, kind)?, self.text(after, kind)?])
    }

    /// `kind` is one of [`KINDS`]. A diff is of one `function`, if either side has a symbol of that name.
    pub fn render(&self, kind: ArtifactKind, function: Option<&str>, most_rows: usize) -> Markup {
        let names = [&*self.comparison.baseline, &self.comparison.variant];
        let texts = match self.texts(kind) {
            Ok(texts) => texts,
            Err(why) => return html! { p.quiet { (why) } },
        };
        let texts = texts.each_ref().map(String::as_str);
        let lines = match kind {
            ArtifactKind::Remarks => return remarks::differing(names, texts),
            ArtifactKind::Assembly => texts.map(diff::assembly_lines),
            _ => texts.map(diff::ir_lines),
        };
        html! { @match function {
            Some(name) if lines.iter().flatten().any(|line| line.function() == Some(name)) => {
                p.quiet { "Only " code { (name) } "." }
                (diff::side_by_side(names, &lines.map(|lines| lines_of(name, lines)), most_rows))
            }
            _ => {
                @if let Some(name) = function { p.quiet { "No symbol is called " code { (name) } ", so this is the whole program." } }
                (diff::side_by_side(names, &lines, most_rows))
            }
        } }
    }
}
