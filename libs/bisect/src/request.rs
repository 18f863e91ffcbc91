//! What to search for, and where.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use payoff_model::report::{Comparison, Report};
use serde::Serialize;

use crate::effect::Kind;

/// What is searched.
#[derive(Serialize)]
pub enum Candidates {
    Passes,
    /// From a good compiler to a bad one.
    Toolchains(Vec<String>),
    Commits(Commits),
}

#[derive(Serialize)]
pub struct Commits {
    pub repository: PathBuf,
    /// `GOOD..BAD`, by first parent.
    pub range: String,
    /// The shell command that builds a commit, run at the top of a clone.
    pub build: String,
    /// Where that command leaves clang.
    pub clang: PathBuf,
}

/// Narrows a sweep's comparisons to those that have all that is given.
#[derive(Default)]
pub struct Selection {
    pub kernel: Option<String>,
    pub variant: Option<String>,
    pub target: Option<String>,
    pub params: Vec<(String, String)>,
}

impl Selection {
    /// A miscompile if there is one, or else the largest sure loss, or else the largest sure gain.
    pub fn choose<'a>(&self, report: &'a Report) -> Result<&'a Comparison> {
        let is_chosen = |each: &&Comparison| {
            let names =
                [(&self.kernel, &each.kernel), (&self.variant, &each.variant), (&self.target, &each.target)];
            names.iter().all(|(wanted, name)| wanted.as_ref().is_none_or(|wanted| wanted == *name))
                && self
                    .params
                    .iter()
                    .all(|(name, value)| each.params.get(name).is_some_and(|own| own.to_string() == *value))
        };
        let chosen: Vec<_> = report.comparisons.iter().filter(is_chosen).collect();
        ensure!(!chosen.is_empty(), "sweep {} has no such comparison", report.sweep);
        ensure!(
            report.origin.plan().is_some(),
            "sweep {} was imported, so it cannot be built again",
            report.sweep
        );
        let ranked = chosen.into_iter().filter_map(|each| {
            let rank = match Kind::of(&each.finding)? {
                Kind::Miscompile => (0, 0.0),
                Kind::Loss => (1, each.finding.high.unwrap_or(1.0)),
                Kind::Gain => (2, -each.finding.low.unwrap_or(1.0)),
            };
            Some((rank, each))
        });
        let first = ranked.min_by(|(one, _), (other, _)| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        first.map(|(_, each)| each).with_context(|| {
            format!("nothing chosen in sweep {} gains, loses, is wrong or crashes", report.sweep)
        })
    }
}

#[cfg(test)]
mod tests {
    use payoff_model::failure::{FailureKind, Side, Stage};
    use payoff_testkit::ReportBuilder;
    use payoff_testkit::findings::{crashed, failed, measured};

    use super::*;

    #[test]
    fn a_miscompile_comes_before_the_surest_loss_and_that_before_a_gain_and_no_other_failure_is_one() {
        let uncounted = failed(Side::Variant, Stage::Evaluate, FailureKind::NoFigure);
        let harmless = [uncounted, crashed(Side::Baseline), measured(1.0, 0.001)];
        let chosen = |more: &[_]| {
            let report = ReportBuilder::new(1).points([&harmless, more].concat()).build();
            Selection::default().choose(&report).ok().map(|each| each.params["n"].to_string())
        };
        assert_eq!(chosen(&[]), None);
        assert_eq!(chosen(&[measured(2.0, 0.2), measured(1.9, 0.01)]).as_deref(), Some("5"));
        assert_eq!(chosen(&[measured(9.0, 0.01), measured(0.9, 0.01)]).as_deref(), Some("5"));
        assert_eq!(chosen(&[measured(0.7, 0.2), measured(0.75, 0.01)]).as_deref(), Some("5"));
        assert_eq!(chosen(&[crashed(Side::Variant), measured(0.5, 0.01)]).as_deref(), Some("4"));
    }
}
