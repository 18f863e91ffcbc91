//! Small bars that stand in a line of text or a table's cell.

use maud::{Markup, html};
use payoff_model::finding::Verdict;

/// A log scale with no change in its middle, and losses to the right. The bars of one table share one.
#[derive(Clone, Copy)]
pub struct Scale {
    reach: f64,
}

impl Scale {
    /// So that noise does not fill a bar.
    const LEAST_REACH: f64 = 0.03;

    pub fn holding(speedups: impl IntoIterator<Item = f64>) -> Self {
        let reaches =
            speedups.into_iter().map(|speedup| speedup.ln().abs()).filter(|reach| reach.is_finite());
        Self { reach: 1.1 * reaches.fold(Self::LEAST_REACH, f64::max) }
    }

    fn percent(self, speedup: f64) -> f64 {
        (50.0 - 50.0 * speedup.ln() / self.reach).clamp(0.0, 100.0)
    }

    /// `whisker` joins two speedups, such as the ends of an interval.
    pub fn bar(self, speedup: Option<f64>, whisker: Option<(f64, f64)>, verdict: Verdict) -> Markup {
        let length = |percent: f64| format!("{percent:.1}%");
        html! { @if let Some(at) = speedup.map(|speedup| self.percent(speedup)) {
            svg.diverging.(verdict.as_str()) aria-hidden="true" {
                rect x=(length(at.min(50.0))) y="15%" width=(length((at - 50.0).abs())) height="70%" {}
                line.zero x1="50%" x2="50%" y1="0" y2="100%" {}
                @if let Some((from, to)) = whisker {
                    line x1=(length(self.percent(from))) x2=(length(self.percent(to))) y1="50%" y2="50%" {}
                }
            }
        } }
    }
}

/// One bar, divided among the verdicts by their counts.
pub fn tally(counts: &[(Verdict, usize)]) -> Markup {
    let all: usize = counts.iter().map(|(_, count)| count).sum();
    let length = |count: usize| format!("{:.2}%", 100.0 * count as f64 / all as f64);
    let starts = counts.iter().scan(0, |sum, (_, count)| Some(std::mem::replace(sum, *sum + count)));
    html! { svg.tally aria-hidden="true" { @for (&(verdict, count), start) in counts.iter().zip(starts) {
        rect.(verdict.as_str()) x=(length(start)) width=(length(count)) height="100%" {}
    } } }
}
