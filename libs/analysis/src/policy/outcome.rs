//! What one action did to a kernel at one point, or to one loop of a program.

use std::borrow::Cow;

use payoff_model::finding::{Finding, Verdict};
use payoff_model::param;
use payoff_model::report::Comparison;
use payoff_model::rewritten::RewrittenLoop;

use crate::group::subject;

#[derive(Clone)]
pub struct Outcome<'a> {
    pub sweep: i64,
    pub comparison: &'a Comparison,
    /// None if it is of the whole comparison.
    pub of_loop: Option<&'a RewrittenLoop>,
    finding: Cow<'a, Finding>,
}

impl<'a> Outcome<'a> {
    pub fn of_point(sweep: i64, comparison: &'a Comparison) -> Self {
        Self { sweep, comparison, of_loop: None, finding: Cow::Borrowed(&comparison.finding) }
    }

    pub fn of_loop(sweep: i64, comparison: &'a Comparison, own: &'a RewrittenLoop) -> Self {
        let cost = &own.cost;
        let finding = Finding {
            baseline_value: Some(cost.baseline_value),
            value: Some(cost.value),
            speedup: cost.speedup,
            low: cost.low,
            high: cost.high,
            ..Finding::bare(cost.verdict)
        };
        Self { sweep, comparison, of_loop: Some(own), finding: Cow::Owned(finding) }
    }

    /// For a loop that this comparison's variant left alone.
    pub fn untouched(sweep: i64, comparison: &'a Comparison) -> Self {
        Self { sweep, comparison, of_loop: None, finding: Cow::Owned(Finding::identical()) }
    }

    pub fn finding(&self) -> &Finding {
        &self.finding
    }

    /// What tells it from every other outcome.
    pub fn identity(&self) -> (i64, Option<&'a str>) {
        (self.comparison.id, self.of_loop.map(|own| &*own.site.id))
    }

    pub fn describe(&self) -> String {
        let Comparison { kernel, params, .. } = self.comparison;
        match self.of_loop {
            Some(own) => format!("{} at {}", subject(kernel, params), own.site.place()),
            None => format!("{kernel} {}", param::describe(params)),
        }
    }

    /// The log speedup of the whole kernel or program, had nothing else changed. So a loop weighs as much as its time.
    pub fn estimate(&self) -> f64 {
        match self.of_loop.zip(self.comparison.finding.baseline_value) {
            Some((own, whole)) => {
                // The loop and its program were timed apart, so the loop may seem the longer.
                let whole = whole.max(own.cost.baseline_value);
                (whole / (whole + own.cost.change()).max(1.0)).ln()
            }
            None => self.finding.speedup.map_or(0.0, f64::ln),
        }
    }

    /// Only a shown win counts as one, and any apparent loss does.
    pub fn gain(&self) -> f64 {
        match self.finding.verdict {
            Verdict::Faster | Verdict::Slower => self.estimate(),
            Verdict::Inconclusive => self.estimate().min(0.0),
            _ => 0.0,
        }
    }

    /// A point's shown loss must lie within the cap with all of its interval, and any other goes by its estimate.
    /// The estimate of a cold or short loop can be far off, so a loop goes by its estimate only if it is shown to lose.
    pub fn is_within(&self, cap: f64) -> bool {
        let finding = self.finding();
        let least = match (self.of_loop, finding.verdict) {
            (None, Verdict::Slower) => finding.low,
            (None, _) | (Some(_), Verdict::Slower) => finding.speedup,
            (Some(_), _) => return true,
        };
        least.is_some_and(|least| least * (1.0 + cap) >= 1.0)
    }

    pub fn is_shown_beyond(&self, cap: f64) -> bool {
        self.finding.estimated_interval().is_some_and(|(_, high)| high * (1.0 + cap) < 1.0)
    }
}
