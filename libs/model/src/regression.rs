//! What got worse in a series, and what people have said of it.

use serde::{Deserialize, Serialize};

use crate::figures;
use crate::history::Line;
use crate::keyword::keyword_enum;

keyword_enum!(Triage, "state", {
    Open = "open",
    Acknowledged = "acknowledged",
    Muted = "muted",
    /// By a person, or because its lines have recovered.
    Closed = "closed",
});

impl Triage {
    /// It is left out of the usual lists.
    pub fn is_hidden(self) -> bool {
        matches!(self, Self::Muted | Self::Closed)
    }
}

/// Every line of a series that got worse in one range of revisions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    pub id: i64,
    pub series: String,
    pub from: String,
    pub to: String,
    pub state: Triage,
    pub bug: Option<String>,
    pub kernels: Vec<String>,
    #[serde(default)]
    pub targets: Vec<String>,
    pub lines: usize,
    /// The worst of them, those that have not recovered first.
    pub affected: Vec<Affected>,
    /// The regression that has its lines, since the two turned out to share a range.
    #[serde(default)]
    pub merged_into: Option<i64>,
    /// The oldest first.
    #[serde(default)]
    pub events: Vec<Event>,
}

impl Regression {
    /// What last put it in its state, unless it was raised in that.
    pub fn cause_of_state(&self) -> Option<&Event> {
        self.events.iter().rfind(|event| event.action == self.state.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Affected {
    pub line: Line,
    pub harm: Harm,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Harm {
    /// The new cost over the old.
    Cost(f64),
    /// The line had a figure, and now fails with this message.
    Failure(String),
}

impl std::fmt::Display for Harm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cost(ratio) => f.pad(&figures::change(*ratio)),
            Self::Failure(_) => f.pad("fails"),
        }
    }
}

/// What a line's results now say of a harm that was once found in them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Stands,
    /// At this revision.
    Recovered(String),
    /// They show neither the step nor a recovery.
    Unconfirmed,
}

keyword_enum!(Action, "action", {
    Raised = "raised",
    Moved = "moved",
    Acknowledged = "acknowledged",
    Muted = "muted",
    Closed = "closed",
    Reopened = "reopened",
    Linked = "linked",
    Unlinked = "unlinked",
});

impl From<Triage> for Action {
    fn from(state: Triage) -> Self {
        match state {
            Triage::Open => Self::Reopened,
            Triage::Acknowledged => Self::Acknowledged,
            Triage::Muted => Self::Muted,
            Triage::Closed => Self::Closed,
        }
    }
}

/// One entry in a regression's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: String,
    /// The name of a person's token. Null if it followed from the results.
    pub by: Option<String>,
    pub action: Action,
    /// The reason, the link or the new range. It may be empty.
    pub note: String,
}

impl Event {
    pub fn author(&self) -> &str {
        self.by.as_deref().unwrap_or("payoff")
    }
}

/// "closed by ada on 2026-02-09: the test was removed"
impl std::fmt::Display for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let day = self.at.split('T').next().unwrap_or_default();
        write!(f, "{} by {} on {day}", self.action, self.author())?;
        if self.note.is_empty() { Ok(()) } else { write!(f, ": {}", self.note) }
    }
}
