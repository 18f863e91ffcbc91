//! What the compiler made of each side: assembly, IR and remarks.

use std::collections::HashMap;

use anyhow::{Context, Result};
use maud::{Markup, html};
use payoff_model::build::{ArtifactKind, Built};
use payoff_model::report::{Comparison, Report};
use payoff_toolchain::build::deferred;

use crate::{diff, remarks};

/// A larger file is for a terminal.
pub const MOST_BYTES: usize = 2 << 20;

type Render = fn([&str; 2], [&str; 2]) -> Markup;
const SECTIONS: [(ArtifactKind, &str, Render); 3] = [
    (ArtifactKind::Assembly, "Assembly", diff::side_by_side),
    (ArtifactKind::Remarks, "Remarks that differ", remarks::differing),
    (ArtifactKind::Ir, "Optimized IR", diff::side_by_side),
];

pub fn hashes<'a>(report: &'a Report, comparison: &Comparison) -> Vec<&'a String> {
    let builds = report.builds_of(comparison).into_iter().flatten();
    builds.flat_map(|built| SECTIONS.iter().filter_map(|(kind, ..)| built.artifacts.get(kind))).collect()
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

    pub fn render(&self, with_anchors: bool) -> Markup {
        html! { @for (kind, heading, render) in SECTIONS {
            h2 id=[with_anchors.then_some(kind)] { (heading) }
            @match self.texts(kind) {
                Ok([before, after]) => (render([&self.comparison.baseline, &self.comparison.variant], [&before, &after])),
                Err(why) => p.quiet { (why) },
            }
        } }
    }
}
