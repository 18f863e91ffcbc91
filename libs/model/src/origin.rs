//! Where a recorded sweep came from.

use crate::evidence::Method;
use crate::import::ImportedTests;
use crate::param::Point;
use crate::plan::{Options, Plan};
use crate::revision::SeriesPlace;
use crate::sweep::Cell;
use crate::target::{RecordedTarget, Target};

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    User(Plan),
    /// Runs some points of the sweep `of` again, and is read as a part of it.
    TopUp {
        of: i64,
        plan: Plan,
    },
    /// One comparison in the search for the cause of a result of the sweep `of`.
    BisectionStep {
        of: i64,
        plan: Plan,
    },
    /// Another tool ran it, so it has no plan.
    Import(ImportedTests),
}

impl Origin {
    pub fn plan(&self) -> Option<&Plan> {
        match self {
            Self::User(plan) | Self::TopUp { plan, .. } | Self::BisectionStep { plan, .. } => Some(plan),
            Self::Import(_) => None,
        }
    }

    /// The plan, for whoever would build or run it.
    pub fn runnable(&self) -> Result<&Plan, NotRunnable> {
        self.plan().ok_or(NotRunnable)
    }

    pub fn name(&self) -> String {
        match self {
            Self::User(plan) | Self::TopUp { plan, .. } | Self::BisectionStep { plan, .. } => {
                plan.sweep.name.clone()
            }
            Self::Import(import) => format!("{} results from {}", import.tool, import.machine),
        }
    }

    pub fn series(&self) -> Option<&SeriesPlace> {
        match self {
            Self::User(plan) | Self::TopUp { plan, .. } | Self::BisectionStep { plan, .. } => {
                plan.sweep.series.as_ref()
            }
            Self::Import(import) => import.series.as_ref(),
        }
    }

    pub fn options(&self) -> Options {
        self.plan().map(|plan| plan.options.clone()).unwrap_or_default()
    }

    pub fn is_profile_guided(&self) -> bool {
        self.plan().is_some_and(|plan| plan.sweep.pgo)
    }

    /// An import's one target is its machine.
    pub fn targets(&self) -> Vec<RecordedTarget> {
        match self {
            Self::User(plan) | Self::TopUp { plan, .. } | Self::BisectionStep { plan, .. } => {
                plan.sweep.targets.iter().cloned().map(Into::into).collect()
            }
            Self::Import(import) => vec![Target::new(&import.machine, import.arch, Method::Imported)],
        }
    }

    /// The baseline first. An import's one variant is its tool.
    pub fn variant_names(&self) -> Vec<&str> {
        match self {
            Self::User(plan) | Self::TopUp { plan, .. } | Self::BisectionStep { plan, .. } => {
                plan.sweep.variants.iter().map(|variant| variant.name.as_str()).collect()
            }
            Self::Import(import) => vec![&import.tool],
        }
    }

    pub fn variant_params(&self, variant: &str) -> Point {
        self.plan().map(|plan| plan.sweep.variant_params(variant)).unwrap_or_default()
    }

    pub fn workload_name(&self, cell: Cell) -> &str {
        match self {
            Self::User(plan) | Self::TopUp { plan, .. } | Self::BisectionStep { plan, .. } => {
                &plan.sweep.workloads[cell.kernel].name
            }
            Self::Import(import) => &import.tests[cell.kernel],
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the sweep was imported, so payoff cannot run it")]
pub struct NotRunnable;
