//! What a heat map and curves both show: one kernel and variant on one target, on the scales of all its targets.

use payoff_analysis::changes;
use payoff_analysis::slice::{Choice, Slice};
use payoff_analysis::{faults, setup};
use payoff_model::param;
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;

use crate::html;

pub struct Panel<'a> {
    pub slice: Slice<'a>,
    /// Its target, with the core's name.
    pub place: String,
    /// The least and the greatest speedup on any of the targets.
    pub extremes: [f64; 2],
    /// The other targets on which its variant is wrong.
    wrong_elsewhere: Vec<&'a str>,
}

impl<'a> Panel<'a> {
    /// `targets` holds one kernel and variant's comparisons, by target.
    pub fn side_by_side(report: &'a Report, targets: &[Vec<&'a Comparison>], choice: &Choice) -> Vec<Self> {
        let slices = Slice::side_by_side(targets, choice);
        let shown = slices.iter().flat_map(|slice| slice.cells.iter().flatten().flatten());
        let speedups = shown.filter_map(|each| each.finding.speedup);
        let extremes = speedups.fold([1.0, 1.0], |[least, most], each| [each.min(least), each.max(most)]);
        let wrong_on = faults::miscompiled_targets(report, &targets[0][0].variant);
        let panel = |(slice, rows): (Slice<'a>, &Vec<&'a Comparison>)| Self {
            place: setup::place(report, rows),
            wrong_elsewhere: wrong_on
                .iter()
                .copied()
                .filter(|target| *target != slice.first.target)
                .collect(),
            extremes,
            slice,
        };
        slices.into_iter().zip(targets).map(panel).collect()
    }

    pub fn caption(&self) -> [String; 2] {
        let Slice { first, held, .. } = &self.slice;
        let held = if held.is_empty() { String::new() } else { format!(" At {}.", param::describe(held)) };
        [
            format!("{}: {} against {} on {}", first.kernel, first.variant, first.baseline, self.place),
            format!("Change in {}. A rise is a loss.{held}", first.evidence.describe()),
        ]
    }

    /// Of its own target's wrong and failed points, which need not be among those that are drawn.
    pub fn own_warning(&self) -> Option<String> {
        let Slice { first, broken, .. } = &self.slice;
        let wrong = Vec::from_iter(broken.iter().copied().filter(|each| each.finding.shows_a_miscompile()));
        let (rows, what, so) = if wrong.is_empty() {
            (broken, "has no result", "")
        } else {
            (&wrong, faults::misbehaviour(&wrong), ", so no gain is claimed")
        };
        let (points, point) = (count(rows.len(), "point"), param::describe(&rows.first()?.params));
        Some(format!("{} {what} on {} at {points}, first at {point}{so}.", first.variant, self.place))
    }

    pub fn warning(&self) -> Option<String> {
        let elsewhere = (!self.wrong_elsewhere.is_empty()).then(|| {
            format!("{} is miscompiled on {}.", self.slice.first.variant, self.wrong_elsewhere.join(", "))
        });
        self.own_warning().into_iter().chain(elsewhere).reduce(|own, other| format!("{own} {other}"))
    }
}

/// What a point shows on hover and focus.
pub fn readout(comparison: &Comparison) -> String {
    let Comparison { finding, evidence, .. } = comparison;
    let mut text = format!("{}\n", param::describe(&comparison.params));
    text.extend(finding.speedup.map(|speedup| changes::of_speedup(speedup) + ", "));
    text += &changes::verdict(finding.verdict, *evidence);
    text.extend(html::costs(comparison).map(|costs| format!("\n{costs}")));
    text.extend(
        html::interval(comparison)
            .map(|interval| format!("\n{}: {interval}", comparison.evidence.interval_name())),
    );
    text
}
