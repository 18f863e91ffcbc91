//! Which part of a sweep a reader is looking at. It is all in the URL.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use payoff_analysis::frame::{Frame, Key};
use payoff_analysis::slice::Choice;
use payoff_analysis::summary;
use payoff_model::change::BuildName;
use payoff_model::report::{Comparison, Report};
use payoff_model::text::unknown;
use serde::{Deserialize, Serialize};

/// The keys that choose a part of a sweep. They are flags of `payoff run` too.
const PARTS: [(Key, &str); 3] = [(Key::Kernel, "kernel"), (Key::Variant, "variant"), (Key::Target, "target")];

/// A held parameter's key is its name after this.
pub const HELD: &str = "at.";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct View(pub IndexMap<String, String>);

impl View {
    pub fn get(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    #[must_use]
    pub fn with(&self, changes: &[(&str, &str)]) -> Self {
        let mut view = self.clone();
        view.0.extend(changes.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())));
        view
    }

    /// Its kernel, variant and target.
    pub(crate) fn of(Comparison { kernel, variant, target, .. }: &Comparison) -> Self {
        Self::default().with(&[("kernel", kernel), ("variant", variant), ("target", target)])
    }

    /// Whether the kernel, variant or target that is called `name` is in view.
    pub(crate) fn admits(&self, key: &str, name: &str) -> bool {
        ["", name].contains(&self.get(key))
    }

    /// The parts that are chosen.
    pub(crate) fn chosen(&self) -> Vec<(&'static str, String)> {
        let values = PARTS.into_iter().map(|(_, key)| (key, self.get(key).to_owned()));
        values.filter(|(_, value)| !value.is_empty()).collect()
    }

    /// A page shows an empty view for a name that is not in the sweep. A command says so.
    pub fn check(&self, report: &Report) -> Result<()> {
        for (key, value) in &self.0 {
            let names = report.comparisons.iter().flat_map(|each| match key.as_str() {
                "kernel" => vec![each.kernel.clone()],
                "variant" => vec![each.variant.clone()],
                "target" => vec![each.target.clone()],
                "x" | "y" => each.params.keys().cloned().collect(),
                _ => key
                    .strip_prefix(HELD)
                    .and_then(|name| each.params.get(name))
                    .iter()
                    .map(ToString::to_string)
                    .collect(),
            });
            let names: IndexSet<_> = names.collect();
            let what = key.strip_prefix(HELD).map_or_else(|| key.clone(), |name| format!("value of {name}"));
            ensure!(
                names.contains(value),
                unknown(&what, value, &names.iter().map(String::as_str).collect::<Vec<_>>())
            );
        }
        Ok(())
    }

    /// The rows that have the value of the URL's parameter `name`. A form sends an empty one for "all".
    pub(crate) fn narrowed<'a>(&self, frame: &Frame<'a>, key: Key, name: &str) -> Result<Frame<'a>> {
        match self.get(name) {
            "" => Ok(frame.clone()),
            value => frame.only(key, value),
        }
    }

    pub(crate) fn select<'a>(&self, frame: &Frame<'a>) -> Result<Frame<'a>> {
        PARTS.into_iter().try_fold(frame.clone(), |frame, (key, name)| self.narrowed(&frame, key, name))
    }

    /// The report as if the sweep had only the kernel, variant and target in view.
    pub(crate) fn part_of<'a>(&self, report: &'a Report) -> Result<Cow<'a, Report>> {
        if self.chosen().is_empty() {
            return Ok(Cow::Borrowed(report));
        }
        let admits =
            |names: [&str; 3]| PARTS.iter().zip(names).all(|((_, key), name)| self.admits(key, name));
        let admits_build = |build: &BuildName| admits([&build.kernel, &build.variant, &build.target]);
        let (mut part, baseline) = (report.clone(), report.origin.variant_names()[0]);
        part.comparisons.retain(|each| admits([&each.kernel, &each.variant, &each.target]));
        part.builds.retain(|each| {
            let variant = if each.variant == baseline { self.get("variant") } else { &each.variant };
            admits([&each.kernel, variant, &each.target])
        });
        part.code_changes.retain(|each| admits_build(&each.build));
        part.triggers.iter_mut().for_each(|all| all.retain(|each| admits_build(&each.build)));
        part.targets.retain(|each| self.admits("target", &each.name));
        Ok(Cow::Owned(summary::summarized(part)?))
    }

    pub(crate) fn choice(&self) -> Choice {
        let held = self
            .0
            .iter()
            .filter_map(|(key, value)| Some((key.strip_prefix(HELD)?.to_owned(), value.clone())));
        Choice { x: self.get("x").into(), y: self.get("y").into(), held: held.collect() }
    }
}

/// One kernel and variant's comparisons, by target.
pub(crate) type Pair<'a> = Vec<Vec<&'a Comparison>>;

/// Those that can be plotted, since a parameter varies and some code ran.
pub(crate) fn pairs<'a>(frame: &Frame<'a>) -> Result<Vec<Pair<'a>>> {
    let mut pairs: IndexMap<_, Pair<'a>> = IndexMap::new();
    for rows in frame.grouped_rows(&[Key::Kernel, Key::Variant, Key::Target])? {
        pairs.entry((&rows[0].kernel, &rows[0].variant)).or_default().push(rows);
    }
    let ran = |each: &&Comparison| each.finding.value.is_some() || each.finding.shows_a_miscompile();
    let has_a_plot =
        |pair: &Pair<'a>| pair.iter().any(|rows| rows.len() > 1) && pair.iter().flatten().any(ran);
    Ok(pairs.into_values().filter(has_a_plot).collect())
}
