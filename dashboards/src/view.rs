//! Which part of a sweep a reader is looking at. It is all in the URL.

use anyhow::{Context, Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use payoff_analysis::frame::{Frame, Key};
use payoff_analysis::policy::cases::Choices;
use payoff_analysis::slice::{Choice, Slice};
use payoff_model::finding::Verdict;
use payoff_model::report::Report;
use payoff_model::text::unknown;
use serde::{Deserialize, Serialize};

use crate::plots::curves::Curves;
use crate::plots::heat_map::HeatMap;
use crate::plots::targets::Targets;
use crate::plots::{Image, export};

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
        let keys = [(Key::Kernel, "kernel"), (Key::Variant, "variant"), (Key::Target, "target")];
        keys.into_iter().try_fold(frame.clone(), |frame, (key, name)| self.narrowed(&frame, key, name))
    }

    /// Up to `most` kernel and variant pairs, each with a slice for every target that ran anything; and how many there are.
    pub(crate) fn slices<'a>(&self, frame: &Frame<'a>, most: usize) -> Result<(Vec<Vec<Slice<'a>>>, usize)> {
        let held = self
            .0
            .iter()
            .filter_map(|(key, value)| Some((key.strip_prefix(HELD)?.to_owned(), value.clone())));
        let choice = Choice { x: self.get("x").into(), y: self.get("y").into(), held: held.collect() };
        let mut pairs = Vec::new();
        for pair in self.select(frame)?.groups(&[Key::Kernel, Key::Variant])? {
            if pair.having(Verdict::Identical)?.len() < pair.len() {
                pairs.push(pair);
            }
        }
        let by_target = |pair: &Frame<'a>| {
            let slices = pair
                .groups(&[Key::Target])?
                .into_iter()
                .map(|target| Ok(Slice::of(&target.rows()?, &choice)));
            slices.collect::<Result<Vec<_>>>()
        };
        Ok((pairs.iter().take(most).map(by_target).collect::<Result<_>>()?, pairs.len()))
    }

    /// `plot` is `targets`, `heat-map` or `curves`. The last two show the first kernel, variant and target in view.
    pub fn plot(&self, report: &Report, choices: &Choices, plot: &str, image: Image) -> Result<Vec<u8>> {
        if plot == "targets" {
            return export(&Targets::of(report).context("no comparison has a figure")?, image);
        }
        let (slices, _) = self.slices(&Frame::of(report)?, 1)?;
        let slice = slices.first().and_then(|targets| targets.first());
        let slice = slice.context("no comparison that ran has that kernel, variant and target")?;
        match plot {
            "heat-map" => export(
                &HeatMap::of(slice, choices).context("a heat map needs a parameter that varies")?,
                image,
            ),
            "curves" => {
                export(&Curves::of(slice).context("curves need a numeric parameter that varies")?, image)
            }
            _ => bail!(unknown("plot", plot, &["targets", "heat-map", "curves"])),
        }
    }
}
