//! What pages and comments say of a program's rewritten loops.

use payoff_model::breakdown::Cost;
use payoff_model::evidence::Evidence;
use payoff_model::finding::Finding;
use payoff_model::rewritten::{Obstacle, Rewritten, Sum};

use crate::changes;

/// The change in a loop's own cost, and its interval if it has one.
pub fn own_change(cost: &Cost, evidence: Evidence) -> (String, Option<String>) {
    let change = if cost.baseline_value > 0.0 {
        changes::of_share(cost.change() / cost.baseline_value)
    } else {
        "-".into()
    };
    let low = cost.low.filter(|_| evidence.is_measured());
    (change, low.map(|low| changes::between_speedups(low, cost.high.unwrap_or(f64::INFINITY))))
}

/// Such as "+2.0% (+1.5% to +2.5%)".
pub fn sum(Sum { change, least, most }: Sum, evidence: Evidence) -> String {
    let interval =
        if evidence.is_measured() { format!(" ({})", changes::between(least, most)) } else { String::new() };
    changes::of_share(change) + &interval
}

/// Whether the loops' sum comes within the margin of the change that the program showed without probes.
pub fn adds_up(rewritten: &Rewritten, program: &Finding, margin: f64) -> bool {
    program.estimated_interval().is_some_and(|(low, high)| {
        1.0 / high - 1.0 - margin <= rewritten.sum.most && rewritten.sum.least <= 1.0 / low - 1.0 + margin
    })
}

pub const DOES_NOT_ADD_UP: &str = "the loops' changes do not add up to the program's, so the rewrite also moved code \
                                   outside them, or the probes changed what it does";

/// Such as "12 never ran, 1 was left by an exception or a jump". Empty if every loop was compared.
pub fn not_compared(rewritten: &Rewritten) -> String {
    let having = |why: Obstacle| rewritten.left_out.iter().filter(|each| each.why == why).count();
    let reasons = Obstacle::ALL.iter().map(|&why| {
        let words = match why {
            Obstacle::Unmatched => "had no probes on some side",
            Obstacle::Escaped => "did not always reach an exit",
            Obstacle::Uneven => "ran more often on one side",
        };
        (having(why), words)
    });
    let all = [(rewritten.never_ran, "never ran")].into_iter().chain(reasons);
    Vec::from_iter(all.filter(|&(count, _)| count > 0).map(|(count, words)| format!("{count} {words}")))
        .join(", ")
}
