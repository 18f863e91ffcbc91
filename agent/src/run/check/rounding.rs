//! How far floats may differ beyond their tolerance, where rounding errors pile up or a value cancels.
//!
//! Rounding parts two sides a little at a time, and a miscompile parts them at once. So each look
//! may find a gap that is a few times the widest one before it, and no more.

use payoff_model::finding::Difference;
use payoff_model::tolerance::Tolerance;

use crate::run::outputs::{Element, Output, Summary, first_difference};

/// How much the gap may widen from one look to the next.
const WIDENING: f64 = 16.0;
/// An output that has grown this much since the first calls is a running total.
const GROWTH_OF_A_TOTAL: f64 = 1.25;
/// A total can be exact until it is so large that one side rounds away all that a call adds.
const TOLERANCES_FOR_A_TOTAL: f64 = 64.0;
const MOST_FOR_A_TOTAL: f64 = 0.01;
/// The most that an element may differ, as a share of its own scale, on the strength of other elements' gaps.
const MOST_BORROWED: f64 = 0.01;
/// A value that cancels keeps the error of its terms: so many roundings of the output's largest value.
const ROUNDINGS_OF_A_SUM: f64 = 64.0;
/// Within so many, even a value with no right digit may be a zero that cancelled.
const ROUNDINGS_OF_A_ZERO: f64 = 4.0;

/// What the looks so far have found in some floats.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// The largest of the baseline's values.
    scale: f64,
    /// The widest gap between the sides, as a share of the scale at the time.
    gap: f64,
}

impl Extent {
    fn widen(&mut self, gap: f64) {
        if self.scale > 0.0 {
            self.gap = self.gap.max(gap / self.scale);
        }
    }
}

/// What they have found in one output.
#[derive(Clone, Default)]
struct History {
    whole: Extent,
    elements: Vec<Extent>,
    /// The whole's scale after the first calls, once those are over.
    first_scale: Option<f64>,
    /// The sides have agreed without having the same bits.
    is_inexact: bool,
}

pub struct Rounding {
    tolerance: Tolerance,
    histories: Vec<History>,
    /// Floats that agreed were further apart than the kernel's own tolerance.
    pub has_piled_up: bool,
}

fn largest(output: &Output) -> f64 {
    output.floats().filter(|value| value.is_finite()).fold(0.0, |most, value| value.abs().max(most))
}

struct Precision {
    epsilon: f64,
    least_normal: f64,
}

fn precision(output: &Output) -> Precision {
    if output.element == Element::F32 {
        Precision { epsilon: f32::EPSILON.into(), least_normal: f32::MIN_POSITIVE.into() }
    } else {
        Precision { epsilon: f64::EPSILON, least_normal: f64::MIN_POSITIVE }
    }
}

impl Rounding {
    pub fn new(tolerance: Tolerance) -> Self {
        Self { tolerance, histories: Vec::new(), has_piled_up: false }
    }

    /// Until now, no error was allowed to pile up.
    pub fn end_first_calls(&mut self) {
        for history in &mut self.histories {
            history.first_scale = Some(history.whole.scale);
        }
    }

    /// The tolerance for each of the baseline's outputs, at the next look.
    pub fn tolerances(&self, expected: &[Output]) -> Vec<Tolerance> {
        let own = self.tolerance;
        let widened = |(index, output): (usize, &Output)| match self.histories.get(index) {
            Some(&History { whole: Extent { scale, gap }, first_scale: Some(first_scale), .. })
                if !own.is_exact() =>
            {
                let scale = scale.max(largest(output));
                let is_total = scale > GROWTH_OF_A_TOTAL * first_scale;
                let for_total = (TOLERANCES_FOR_A_TOTAL * own.relative).min(MOST_FOR_A_TOTAL);
                Tolerance {
                    relative: if is_total { own.relative.max(for_total) } else { own.relative },
                    absolute: own.absolute.max(WIDENING * gap * scale),
                }
            }
            _ => own,
        };
        expected.iter().enumerate().map(widened).collect()
    }

    fn whole(&self, output: usize) -> Extent {
        self.histories.get(output).map(|history| history.whole).unwrap_or_default()
    }

    /// The gap that flushing denormals to zero may leave, in an output that also has far larger values.
    fn underflow(&self, output: usize, expected: &Output) -> f64 {
        let Precision { epsilon, least_normal } = precision(expected);
        (least_normal / epsilon)
            .min(self.tolerance.relative * self.whole(output).scale.max(largest(expected)))
    }

    /// The gap that would be lost in the output's largest value.
    fn resolution(&self, output: usize, expected: &Output) -> f64 {
        let share = (ROUNDINGS_OF_A_ZERO * precision(expected).epsilon).min(self.tolerance.relative);
        self.underflow(output, expected).max(share * self.whole(output).scale.max(largest(expected)))
    }

    /// The gap that a value near zero may have, on the evidence that the output's other values are rounded.
    fn cancellation(&self, output: usize, expected: &Output, actual: &Output) -> f64 {
        let Extent { scale, gap } = self.whole(output);
        let agreeing = expected.floats().zip(actual.floats()).filter(|&(a, b)| self.tolerance.excuses(a, b));
        let widest = agreeing.map(|(a, b)| (a - b).abs()).fold(gap * scale, f64::max);
        let share = (ROUNDINGS_OF_A_SUM * precision(expected).epsilon).min(self.tolerance.relative);
        (WIDENING * widest).min(share * scale.max(largest(expected)))
    }

    /// Compares the sides at a look. A large element's rounding does not excuse a small element's error.
    pub fn difference(&self, call: u64, expected: &[Output], actual: &[Output]) -> Option<Difference> {
        self.difference_above(Self::underflow, call, expected, actual)
    }

    /// The same, less the gaps that are too small to tell an error from terms that cancel.
    pub fn clear_difference(&self, call: u64, expected: &[Output], actual: &[Output]) -> Option<Difference> {
        self.difference_above(Self::resolution, call, expected, actual)
    }

    fn difference_above(
        &self,
        floor: fn(&Self, usize, &Output) -> f64,
        call: u64,
        expected: &[Output],
        actual: &[Output],
    ) -> Option<Difference> {
        let mut tolerances = self.tolerances(expected);
        let mut floors = vec![self.tolerance.absolute; expected.len()];
        for (output, (expected, actual)) in expected.iter().zip(actual).enumerate() {
            if !self.tolerance.is_exact() && expected.bytes != actual.bytes {
                let tolerance = &mut tolerances[output];
                tolerance.absolute = tolerance.absolute.max(self.cancellation(output, expected, actual));
                floors[output] = floors[output].max(floor(self, output, expected));
            }
        }
        first_difference(call, expected, actual, |output, index| {
            let whole = tolerances[output];
            let element = self.histories.get(output).and_then(|history| history.elements.get(index));
            let element = element.copied().unwrap_or_default();
            let Some(value) = expected[output].float(index) else { return whole };
            let most = MOST_BORROWED.max(WIDENING * element.gap) * element.scale.max(value.abs());
            Tolerance { absolute: whole.absolute.min(most).max(floors[output]), ..whole }
        })
    }

    /// Takes in a look at which the sides agreed.
    pub fn record(&mut self, expected: &[Output], actual: &[Output]) {
        self.histories.resize_with(expected.len(), History::default);
        for ((history, expected), actual) in self.histories.iter_mut().zip(expected).zip(actual) {
            let differs = expected.bytes != actual.bytes;
            history.is_inexact |= differs;
            if self.tolerance.is_exact() {
                continue;
            }
            history.whole.scale = history.whole.scale.max(largest(expected));
            history.elements.resize_with(expected.count(), Extent::default);
            for ((expected, actual), element) in
                expected.floats().zip(actual.floats()).zip(&mut history.elements)
            {
                if expected.is_finite() {
                    element.scale = element.scale.max(expected.abs());
                }
                let gap = (expected - actual).abs();
                if gap.is_normal() && history.whole.scale > 0.0 {
                    history.whole.widen(gap);
                    element.widen(gap);
                    self.has_piled_up |= !self.tolerance.excuses(expected, actual);
                }
            }
        }
    }

    /// Whether some output's digests are bound to differ, so that its floats must be added up instead.
    pub fn is_inexact(&self) -> bool {
        self.histories.iter().any(|history| history.is_inexact)
    }

    /// Whether the two sides' summaries of `values` floats of an output could differ by rounding alone.
    pub fn explains(&self, output: usize, sides: [Summary; 2], values: u64, tolerance: Tolerance) -> bool {
        let [expected, actual] = sides;
        let allowed = tolerance.relative * expected.magnitude + tolerance.absolute * values as f64;
        self.histories.get(output).is_some_and(|history| history.is_inexact)
            && expected.non_finite == actual.non_finite
            && (expected.magnitude - actual.magnitude).abs() <= allowed
            && (expected.weighted - actual.weighted).abs() <= allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first of 100,000 calls at which the sides disagree.
    fn first_wrong(mut sides: impl FnMut(u32) -> [f32; 2]) -> Option<u32> {
        let mut rounding = Rounding::new(Tolerance { relative: 1e-5, absolute: 0.0 });
        (0..100_000).find(|&call| {
            if call == 32 {
                rounding.end_first_calls();
            }
            let [expected, actual] = sides(call)
                .map(|value| [Output { element: Element::F32, bytes: value.to_le_bytes().into() }]);
            let difference = rounding.difference(0, &expected, &actual);
            rounding.record(&expected, &actual);
            difference.is_some()
        })
    }

    /// Totals of 256 terms a call: added one by one, and added at once.
    fn totals(term: f32) -> impl FnMut(u32) -> [f32; 2] {
        let mut totals = [0.0; 2];
        move |_| {
            totals = [(0..256).fold(totals[0], |total, _| total + term), totals[1] + 256.0 * term];
            totals
        }
    }

    #[test]
    fn totals_may_drift_apart_and_even_stall() {
        assert_eq!(first_wrong(totals(1.0)), None);
        assert_eq!(first_wrong(totals(1.0 + 1.0 / 1024.0)), None);
    }

    #[test]
    fn a_result_that_cancels_to_nearly_zero_keeps_the_usual_gap() {
        assert_eq!(first_wrong(|call| if call == 900 { [1e-6, 2e-6] } else { [1.0, 1.000_001] }), None);
    }

    /// At the first call.
    fn agree(expected: [f32; 2], actual: [f32; 2]) -> bool {
        let [expected, actual] = [expected, actual]
            .map(|values| [Output { element: Element::F32, bytes: values.map(f32::to_le_bytes).concat() }]);
        Rounding::new(Tolerance { relative: 1e-4, absolute: 0.0 }).difference(0, &expected, &actual).is_none()
    }

    #[test]
    fn a_denormal_may_be_flushed_beside_larger_values() {
        assert!(agree([1.0, 1e-40], [1.0, 0.0]));
        assert!(!agree([0.0, 1e-40], [0.0, 0.0]));
        assert!(!agree([1.0, 1e-25], [1.0, 0.0]));
    }

    #[test]
    fn a_value_may_cancel_if_its_neighbours_show_as_much_rounding() {
        assert!(agree([1.0, 1e-4], [1.000_000_1, 1.002e-4]));
        assert!(!agree([1.0, 1e-4], [1.0, 1.002e-4]));
        assert!(!agree([1.0, 1e-2], [1.000_05, 1.005e-2]));
        assert!(!agree([1.0, 1e-6], [1.000_000_1, 0.0]));
    }

    #[test]
    fn a_sudden_gap_is_wrong_however_late() {
        assert_eq!(first_wrong(|call| [1.0, if call < 90_000 { 1.000_001 } else { 1.0001 }]), Some(90_000));
        let mut totals = totals(1.0);
        let jumping = |call| {
            let [expected, actual] = totals(call);
            [expected, if call < 5000 { actual } else { actual * 1.01 }]
        };
        assert_eq!(first_wrong(jumping), Some(5000));
    }
}
