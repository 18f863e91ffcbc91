//! What each part of a sweep's page is given, and where its links lead.

use std::collections::{HashMap, HashSet};

use payoff_analysis::policy::cases::Choices;
use payoff_model::report::Report;

use crate::html;
use crate::view::View;

pub enum Medium {
    Site,
    /// It has no other pages, and holds only some of a large sweep's comparisons.
    File {
        /// Those that its list has.
        listed: HashSet<i64>,
        /// For a comparison, the one whose section shows the same code.
        sections: HashMap<i64, i64>,
    },
}

pub struct SweepPage<'a> {
    pub report: &'a Report,
    pub view: &'a View,
    pub choices: &'a Choices,
    pub medium: Medium,
}

impl SweepPage<'_> {
    /// Where a comparison's causes are shown. `part` is an anchor there, such as `hot-0`, or empty.
    pub(super) fn details(&self, comparison: i64, part: &str) -> Option<String> {
        let joined =
            |place: String, by: &str| if part.is_empty() { place } else { format!("{place}{by}{part}") };
        match &self.medium {
            Medium::Site => Some(joined(format!("/comparisons/{comparison}"), "#")),
            Medium::File { sections, .. } => {
                Some(joined(format!("#code-{}", sections.get(&comparison)?), "-"))
            }
        }
    }

    pub(super) fn is_listed(&self, comparison: i64) -> bool {
        match &self.medium {
            Medium::Site => true,
            Medium::File { listed, .. } => listed.contains(&comparison),
        }
    }

    /// Its causes, or else its row.
    pub(super) fn link(&self, comparison: i64) -> Option<String> {
        self.details(comparison, "").or_else(|| self.is_listed(comparison).then(|| format!("#c{comparison}")))
    }

    /// Of this sweep's page, followed by `path`. A file has none.
    pub(super) fn url(&self, path: &str, view: &View) -> Option<String> {
        match self.medium {
            Medium::Site => Some(html::url(&format!("/sweeps/{}{path}", self.report.sweep), view)),
            Medium::File { .. } => None,
        }
    }

    /// With `EXTENSION` where that goes.
    pub(super) fn picture(&self, plot: &str, view: &View) -> Option<String> {
        self.url(&format!("/{plot}.EXTENSION"), view)
    }
}
