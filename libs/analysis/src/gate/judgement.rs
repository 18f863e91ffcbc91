//! What the gate answers.

use std::time::Duration;

use indexmap::IndexMap;
use payoff_model::evidence::Evidence;
use payoff_model::origin::{NotRunnable, Origin};
use payoff_model::param::Point;
use payoff_model::plan::{Options, Plan, Scope};
use payoff_model::report::Report;
use payoff_model::sweep::Cell;
use serde::Serialize;

/// Machine time for each comparison of a top-up, unless a budget is given.
const TOP_UP_SHARE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum GateRule {
    Correctness,
    Coverage,
    MaxAge,
    MaxSlowdown,
    MinGain,
    MaxCodeGrowth,
    MaxCompileTimeGrowth,
    Choice,
}

impl From<GateRule> for &'static str {
    fn from(rule: GateRule) -> Self {
        rule.as_str()
    }
}

impl GateRule {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Correctness => "correctness",
            Self::Coverage => "coverage",
            Self::MaxAge => "max_age",
            Self::MaxSlowdown => "max_slowdown",
            Self::MinGain => "min_gain",
            Self::MaxCodeGrowth => "max_code_growth",
            Self::MaxCompileTimeGrowth => "max_compile_time_growth",
            Self::Choice => "choice",
        }
    }

    pub(super) fn is_about_the_build(self) -> bool {
        match self {
            Self::MaxCodeGrowth | Self::MaxCompileTimeGrowth => true,
            Self::Correctness
            | Self::Coverage
            | Self::MaxAge
            | Self::MaxSlowdown
            | Self::MinGain
            | Self::Choice => false,
        }
    }

    pub(super) fn can_be_waived(self) -> bool {
        match self {
            Self::MaxSlowdown | Self::MaxCodeGrowth | Self::MaxCompileTimeGrowth => true,
            Self::Correctness | Self::Coverage | Self::MaxAge | Self::MinGain | Self::Choice => false,
        }
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Waived,
    Undecided,
    Fail,
}

#[derive(Serialize)]
pub struct Check {
    pub rule: GateRule,
    pub subject: String,
    pub evidence: Option<Evidence>,
    pub status: Status,
    pub detail: String,
}

/// What would settle the undecided checks.
#[derive(Default)]
pub struct TopUp {
    pub points: IndexMap<(Cell, String), Point>,
    pub precision: Option<f64>,
    pub times_builds: bool,
}

#[derive(Serialize)]
pub struct Judgement {
    pub sweep: i64,
    pub status: Status,
    pub rules: String,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub top_up: TopUp,
}

impl TopUp {
    /// The sweep that runs these points of `report` again.
    pub fn origin(&self, report: &Report, budget: Option<Duration>) -> Result<Origin, NotRunnable> {
        let mut plan: Plan = report.origin.runnable()?.clone();
        let budget = budget.unwrap_or(TOP_UP_SHARE * self.points.len() as u32);
        plan.sweep.series = None;
        plan.scope =
            Scope::Only(self.points.iter().map(|((cell, _), point)| (*cell, point.clone())).collect());
        plan.options = Options {
            precision: self.precision,
            budget_ns: Some(budget.as_nanos().min(i64::MAX as u128) as u64),
            time_builds: self.times_builds,
            ..plan.options
        };
        Ok(Origin::TopUp { of: report.sweep, plan })
    }
}
