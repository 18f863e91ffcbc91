//! A recorded sweep, as `--format json` prints it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::build::{BuildOutcome, Built, CompileTime};
use crate::change::{BuildName, Change, CodeChange, OfBuild, Trigger};
use crate::evidence::Evidence;
use crate::finding::{Finding, Verdict};
use crate::keyword::keyword_enum;
use crate::machine::{Calibration, Machine};
use crate::model_check::ModelCheck;
use crate::origin::Origin;
use crate::param::{self, Point, Value};
use crate::plan::Options;
use crate::ranking::{Pick, Ranking};
use crate::sample::Samples;
use crate::target::RecordedTarget;

keyword_enum!(State, "state", {
    Running = "running",
    Finished = "finished",
    Interrupted = "interrupted",
});

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub sweep: i64,
    pub name: String,
    pub state: State,
    pub started: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The sweeps that ran its undecided points again, oldest first.
    pub top_ups: Vec<i64>,
    /// What each of those has put in place of the sweep's own results.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<MergedTopUp>,
    pub options: Options,
    pub comparisons: Vec<Comparison>,
    /// Comparisons that have no result yet.
    pub unfinished: usize,
    /// What a running sweep lacks, if no agent can take some of its work.
    pub waiting: Vec<String>,
    pub means: Vec<Mean>,
    pub searches: Vec<Search>,
    /// For each variant that has parameters, and each target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rankings: Vec<Ranking>,
    /// What the sweep recorded for each ranking's `best`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub picks: Vec<Pick>,
    /// The remarks and statistics whose counts differ, for the builds in `code_changes`. Within a build, the most
    /// telling comes first. Null if that is known of no build.
    #[serde(default)]
    pub triggers: Option<Vec<OfBuild<Trigger>>>,
    /// What differs in each variant's machine code. Of a build that is not listed, nothing is known.
    #[serde(default)]
    pub code_changes: Vec<OfBuild<CodeChange>>,
    pub targets: Vec<RecordedTarget>,
    pub builds: Vec<Build>,
    pub machines: Vec<MachineRecord>,
    #[serde(rename = "plan")]
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub id: i64,
    pub kernel: String,
    pub target: String,
    pub baseline: String,
    pub variant: String,
    /// The values of the variant's own parameters. They are in its name too.
    #[serde(default)]
    pub variant_params: Point,
    pub params: Point,
    pub evidence: Evidence,
    pub metric: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// An id in the report's `machines`; null if nothing had to run.
    pub machine: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<Samples>,
}

/// A top-up's part in the report of the sweep that it belongs to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergedTopUp {
    pub sweep: i64,
    pub started: String,
    /// The ids of the results that were taken from it. A later top-up may have replaced some.
    pub comparisons: BTreeSet<i64>,
    /// The results that they replaced, without samples.
    pub replaced: Vec<Comparison>,
    /// Its results that ran other code, or had another compiler or core.
    pub rejected: usize,
    /// They are the sweep's own code, but their compile times are this top-up's.
    pub builds: Vec<Build>,
}

/// The geometric mean of one variant's speedups on one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mean {
    pub target: String,
    pub variant: String,
    pub evidence: Evidence,
    pub speedup: f64,
    pub low: f64,
    pub high: f64,
    pub comparisons: usize,
    /// Comparisons that are `wrong` or `failed`, and so not in the mean.
    pub left_out: usize,
}

/// Where the verdict flips along a searched parameter, the others held fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    pub kernel: String,
    pub target: String,
    pub variant: String,
    pub param: String,
    pub fixed: Point,
    pub points: usize,
    pub crossovers: Vec<Crossover>,
}

/// Two decided points with different verdicts, and no decided point between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Crossover {
    pub low: Value,
    pub high: Value,
    pub below: Verdict,
    pub above: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Build {
    pub kernel: String,
    pub target: String,
    pub variant: String,
    /// Under `pgo`, the one point that it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub params: Option<Point>,
    #[serde(flatten)]
    pub outcome: BuildOutcome,
}

impl BuildName {
    /// Whether it is this comparison's variant.
    pub fn serves(&self, comparison: &Comparison) -> bool {
        [&self.kernel, &self.target, &self.variant]
            == [&comparison.kernel, &comparison.target, &comparison.variant]
            && self.params.as_ref().is_none_or(|params| *params == comparison.params)
    }
}

impl Build {
    pub fn name(&self) -> BuildName {
        let Self { kernel, target, variant, params, .. } = self;
        BuildName {
            kernel: kernel.clone(),
            target: target.clone(),
            variant: variant.clone(),
            params: params.clone(),
        }
    }

    /// What tells it from the other builds of its sweep.
    pub fn identity(&self) -> ([&str; 3], Option<&Point>) {
        ([&self.target, &self.kernel, &self.variant], self.params.as_ref())
    }

    /// Whether it is for this comparison's kernel, target and point.
    pub fn serves(&self, comparison: &Comparison) -> bool {
        (&self.kernel, &self.target) == (&comparison.kernel, &comparison.target)
            && self.params.as_ref().is_none_or(|params| *params == comparison.params)
    }

    /// Its kernel, and its point if it has one.
    pub fn subject(&self) -> String {
        let point = self.params.as_ref().filter(|point| !point.is_empty());
        point.map_or_else(
            || self.kernel.clone(),
            |point| format!("{} {}", self.kernel, param::describe(point)),
        )
    }
}

/// A report's successful builds, for looking up many.
pub struct BuildIndex<'a> {
    is_by_point: bool,
    built: HashMap<([&'a str; 3], Option<String>), &'a Built>,
}

impl<'a> BuildIndex<'a> {
    pub fn new(report: &'a Report) -> Self {
        let entry = |build: &'a Build| {
            let built = build.outcome.built()?;
            let names = [&*build.target, &build.kernel, &build.variant];
            Some(((names, build.params.as_ref().map(param::describe)), built))
        };
        Self {
            is_by_point: report.origin.is_profile_guided(),
            built: report.builds.iter().filter_map(entry).collect(),
        }
    }

    pub fn get(&self, comparison: &'a Comparison, variant: &'a str) -> Option<&'a Built> {
        let point = self.is_by_point.then(|| param::describe(&comparison.params));
        self.built.get(&([&*comparison.target, &comparison.kernel, variant], point)).copied()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MachineRecord {
    pub id: i64,
    #[serde(flatten)]
    pub machine: Machine,
    pub calibration: Option<Calibration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_check: Option<ModelCheck>,
}

/// A sweep in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub sweep: i64,
    pub name: String,
    pub state: State,
    pub started: String,
    pub series: Option<String>,
    pub revision: Option<String>,
    /// The name of its token.
    pub submitter: Option<String>,
    /// How many comparisons have each verdict, or are `unfinished`.
    pub verdicts: BTreeMap<String, u64>,
}

impl Summary {
    pub fn comparisons(&self) -> u64 {
        self.verdicts.values().sum()
    }

    pub fn done(&self) -> u64 {
        self.comparisons() - self.verdicts.get("unfinished").unwrap_or(&0)
    }
}

impl Report {
    /// The top-up that gave a comparison, unless the sweep itself did.
    pub fn top_up_of(&self, comparison: &Comparison) -> Option<&MergedTopUp> {
        self.merged.iter().find(|top_up| top_up.comparisons.contains(&comparison.id))
    }

    /// When the run that gave a comparison began.
    pub fn started_of(&self, comparison: &Comparison) -> &str {
        self.top_up_of(comparison).map_or(&self.started, |top_up| &top_up.started)
    }

    pub fn machine_of(&self, comparison: &Comparison) -> Option<&Machine> {
        self.machines
            .iter()
            .find(|record| Some(record.id) == comparison.machine)
            .map(|record| &record.machine)
    }

    /// The baseline's and the variant's, where they succeeded.
    pub fn builds_of(&self, comparison: &Comparison) -> [Option<&Built>; 2] {
        let builds = self.top_up_of(comparison).map_or(&self.builds, |top_up| &top_up.builds);
        [&comparison.baseline, &comparison.variant].map(|variant| {
            builds.iter().find(|build| build.variant == *variant && build.serves(comparison))?.outcome.built()
        })
    }

    pub fn add_change(&mut self, build: BuildName, Change { code, triggers }: Change) {
        if code.remarks_compared {
            let named = triggers.into_iter().map(|what| OfBuild { build: build.clone(), what });
            self.triggers.get_or_insert_default().extend(named);
        }
        self.code_changes.push(OfBuild { build, what: code });
    }

    /// Undoes each [`Self::add_change`].
    pub fn take_changes(&mut self) -> Vec<(BuildName, Change)> {
        let mut all = self.triggers.take().into_iter().flatten().peekable();
        let with_triggers = |OfBuild { build, what: code }| {
            let triggers =
                std::iter::from_fn(|| Some(all.next_if(|each| each.build == build)?.what)).collect();
            (build, Change { code, triggers })
        };
        self.code_changes.drain(..).map(with_triggers).collect()
    }

    /// None if it is not known.
    pub fn code_change_of(&self, comparison: &Comparison) -> Option<&OfBuild<CodeChange>> {
        self.code_changes.iter().find(|change| change.build.serves(comparison))
    }

    /// The most telling comes first. The build's [`CodeChange`] says whether remarks and statistics were compared.
    pub fn triggers_of<'a>(&'a self, build: &'a BuildName) -> impl Iterator<Item = &'a Trigger> {
        self.triggers.iter().flatten().filter(move |each| each.build == *build).map(|each| &each.what)
    }

    /// Each measurement of compile time, oldest first: the sweep's own, and then its top-ups'.
    pub fn all_compile_times(&self) -> impl Iterator<Item = (&Build, &CompileTime)> {
        let builds = self.builds.iter().chain(self.merged.iter().flat_map(|top_up| &top_up.builds));
        builds.filter_map(|build| Some((build, build.outcome.built()?.compile_time.as_ref()?)))
    }

    /// The newest for each build.
    pub fn compile_times(&self) -> Vec<(&Build, &CompileTime)> {
        let named = self.all_compile_times().map(|each| ((each.0.identity().0, each.0.subject()), each));
        named.collect::<IndexMap<_, _>>().into_values().collect()
    }

    /// A sweep that runs nothing has no comparison to tell of a failed build.
    pub fn has_broken(&self) -> bool {
        self.comparisons.iter().any(|comparison| comparison.finding.verdict.is_broken())
            || self.options.no_run && self.builds.iter().any(|build| build.outcome.built().is_none())
    }
}

/// A recorded sweep, as a person names one. Only the coordinator knows which is the latest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepRef {
    Id(i64),
    Latest,
}

impl std::str::FromStr for SweepRef {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("latest") {
            return Ok(Self::Latest);
        }
        text.parse().map(Self::Id).map_err(|_| "give a sweep's id, or `latest`")
    }
}
