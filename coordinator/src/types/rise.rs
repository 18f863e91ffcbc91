//! The rises of a series, and the regressions that they are filed under.

use std::cmp::Ordering;

use payoff_model::history::Line;
use payoff_model::param;
use payoff_model::regression::{Action, Harm, Standing, Triage};
use payoff_model::revision::order_key;

/// Compared by its place in the order.
#[derive(Clone, Debug)]
pub struct Revision {
    key: String,
    pub name: String,
}

impl From<&String> for Revision {
    fn from(name: &String) -> Self {
        Self { key: order_key(name), name: name.clone() }
    }
}

impl Ord for Revision {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for Revision {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Revision {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Revision {}

/// The revisions after `from`, up to and including `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub from: Revision,
    pub to: Revision,
}

impl Span {
    pub fn new(from: &String, to: &String) -> Self {
        Self { from: from.into(), to: to.into() }
    }

    pub fn holds(&self, revision: &Revision) -> bool {
        self.from < *revision && *revision <= self.to
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.from < other.to && other.from < self.to
    }

    /// What they all hold, which the caller knows to be something. None if there are none.
    pub fn shared<'a>(spans: impl Iterator<Item = &'a Self> + Clone) -> Option<Self> {
        let from = spans.clone().map(|span| &span.from).max()?.clone();
        Some(Self { from, to: spans.map(|span| &span.to).min()?.clone() })
    }
}

/// What a line measures, whatever the target and the variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub kernel: String,
    point: String,
    metric: String,
}

impl Test {
    pub fn new(kernel: String, mut params: param::Point, metric: String) -> Self {
        params.sort_keys();
        Self { kernel, point: param::describe(&params), metric }
    }
}

impl From<&Line> for Test {
    fn from(line: &Line) -> Self {
        Self::new(line.kernel.clone(), line.params.clone(), line.metric.clone())
    }
}

/// A change for the worse on one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Rise {
    pub line: i64,
    pub test: Test,
    pub harm: Harm,
    /// The factor by which noise may have moved its ratio.
    pub reach: f64,
    pub likeliest: Span,
    /// All the places that noise allows.
    pub widest: Span,
    pub standing: Standing,
}

impl Rise {
    pub fn is_failure(&self) -> bool {
        matches!(self.harm, Harm::Failure(_))
    }

    /// A failure has no size, so all failures are alike.
    pub fn ratio(&self) -> f64 {
        match self.harm {
            Harm::Cost(ratio) => ratio,
            Harm::Failure(_) => 1.0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FiledRise {
    /// None until it is stored.
    pub id: Option<i64>,
    pub rise: Rise,
    /// The most that its ratio could be when a person last acted on its regression, if it was there then.
    pub triaged_ratio: Option<f64>,
}

impl FiledRise {
    pub fn is_confirmed(&self) -> bool {
        self.rise.standing != Standing::Unconfirmed
    }

    /// One that is no longer seen waits for a person, if a person has seen it.
    fn stands(&self) -> bool {
        self.rise.standing == Standing::Stands || !self.is_confirmed() && self.triaged_ratio.is_some()
    }
}

/// A regression with all its rises, as tracking and triage work on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// None until it is stored.
    pub id: Option<i64>,
    pub span: Span,
    /// What people have set.
    pub triage: Triage,
    pub bug: Option<String>,
    pub merged_into: Option<i64>,
    pub rises: Vec<FiledRise>,
    /// What is still to be added to its log.
    pub news: Vec<(Action, String)>,
}

impl Case {
    /// If all its steps have vanished, nothing has recovered, so it waits for a person.
    pub fn state(&self) -> Triage {
        let has_vanished = !self.rises.is_empty() && self.confirmed().next().is_none();
        if has_vanished || self.rises.iter().any(FiledRise::stands) { self.triage } else { Triage::Closed }
    }

    pub fn is_triaged(&self) -> bool {
        self.triage != Triage::Open
            || self.bug.is_some()
            || self.rises.iter().any(|filed| filed.triaged_ratio.is_some())
    }

    pub fn confirmed(&self) -> impl Iterator<Item = &FiledRise> + Clone {
        self.rises.iter().filter(|filed| filed.is_confirmed())
    }

    /// The revision by which every confirmed rise was undone.
    pub fn recovered(&self) -> Option<Revision> {
        let recovery = |filed: &FiledRise| match &filed.rise.standing {
            Standing::Recovered(revision) => Some(revision.into()),
            Standing::Stands | Standing::Unconfirmed => None,
        };
        self.confirmed().map(recovery).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}
