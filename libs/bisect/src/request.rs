//! What to search for, and where.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};
use serde::Serialize;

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
    /// A miscompile if there is one, and otherwise the surest loss.
    pub fn worst<'a>(&self, report: &'a Report) -> Result<&'a Comparison> {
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
        let severity = |each: &Comparison| {
            if each.finding.shows_a_miscompile() { 0.0 } else { each.finding.high.unwrap_or(1.0) }
        };
        let bad = chosen
            .into_iter()
            .filter(|each| each.finding.shows_a_miscompile() || each.finding.verdict == Verdict::Slower);
        bad.min_by(|one, other| severity(one).total_cmp(&severity(other))).with_context(|| {
            format!("nothing chosen in sweep {} is slower or wrong, or crashes", report.sweep)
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
    fn a_miscompile_comes_before_the_surest_loss_and_no_other_failure_is_one() {
        let uncounted = failed(Side::Variant, Stage::Evaluate, FailureKind::NoFigure);
        let harmless = [uncounted, crashed(Side::Baseline), measured(2.0, 0.01)];
        let worst = |more: &[_]| {
            let report = ReportBuilder::new(1).points([&harmless, more].concat()).build();
            Selection::default().worst(&report).ok().map(|each| each.params["n"].to_string())
        };
        assert_eq!(worst(&[]), None);
        assert_eq!(worst(&[measured(0.7, 0.2), measured(0.75, 0.01)]).as_deref(), Some("5"));
        assert_eq!(worst(&[crashed(Side::Variant), measured(0.5, 0.01)]).as_deref(), Some("4"));
    }
}
