//! Decides which later fall in a line's cost undoes each rise.

use crate::change_points::median;

/// A rise is undone when no more than this share of it is left.
const REMNANT: f64 = 0.2;

/// The costs are logs.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub before: f64,
    pub after: f64,
    pub same_code: bool,
}

impl Step {
    fn size(self) -> f64 {
        self.after - self.before
    }

    /// The share of this rise by which a fall misses it. A cause may have added to the cost, or multiplied it.
    fn mismatch(self, fall: Self) -> f64 {
        let added = |step: Self| step.after.exp() - step.before.exp();
        (fall.size() / self.size() + 1.0).abs().min((added(fall) / added(self) + 1.0).abs())
    }
}

/// For each step that is a rise, the index of the one that undoes it.
///
/// A fall of one rise's size is taken for its revert, whatever has risen since. Any other rise is undone when
/// the cost, without the reverted rises, is back where it was.
pub(crate) fn undoing_steps(steps: &[Step]) -> Vec<Option<usize>> {
    let mut undone_by = vec![None; steps.len()];
    let mut unexplained: Vec<_> = steps.iter().map(|step| step.size()).collect();
    for (index, &fall) in steps.iter().enumerate().filter(|(_, step)| step.size() < 0.0) {
        // A faster machine does not mend the compiler.
        let can_undo = |rise: Step| rise.size() > 0.0 && (rise.same_code || !fall.same_code);
        let open =
            Vec::from_iter((0..index).rev().filter(|&at| undone_by[at].is_none() && can_undo(steps[at])));
        let mismatch = |at: usize| steps[at].mismatch(fall);
        let alike = open.iter().copied().filter(|&at| mismatch(at) <= REMNANT);
        if let Some(reverted) = alike.min_by(|&a, &b| mismatch(a).total_cmp(&mismatch(b))) {
            let explained = steps[reverted].size().min(-fall.size());
            unexplained[reverted] -= explained;
            unexplained[index] += explained;
            undone_by[reverted] = Some(index);
        }
        for at in open {
            if unexplained[at..=index].iter().sum::<f64>() <= REMNANT * steps[at].size() {
                undone_by[at] = Some(index);
            }
        }
    }
    undone_by
}

/// Where the costs after a rise are back for good. It is for a rise so brief that the detector, having seen its
/// end, takes it for outliers.
pub fn back_from(before: &[f64], ratio: f64, since: &[f64]) -> Option<usize> {
    let most = median(before.iter().copied()) * ratio.powf(REMNANT);
    let is_back = |costs: &[f64]| costs.len() > 1 && median(costs.iter().copied()) <= most;
    let latest = &since[since.len().saturating_sub(3)..];
    let back = (0..since.len()).find(|&at| since[at] <= most && is_back(&since[at..]) && is_back(latest));
    // What never rose has not come back.
    back.filter(|&at| at > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fall_undoes_the_rise_that_it_matches_and_any_that_it_leaves_nothing_of() {
        // Each digit is the step that undoes the one in its place.
        for (costs, expected) in [
            (&[100.0_f64, 110.0, 143.0, 130.0][..], "2--"),
            (&[100.0, 110.0, 140.0, 130.0], "2--"),
            (&[100.0, 130.0, 143.0, 110.0], "2--"),
            (&[100.0, 110.0, 143.0, 110.0], "-2-"),
            (&[100.0, 110.0, 143.0, 100.0], "22-"),
            (&[100.0, 200.0, 210.0, 100.0], "22-"),
            (&[100.0, 110.0, 143.0, 130.0, 100.0], "23--"),
            (&[100.0, 150.0, 125.0], "--"),
            (&[100.0, 150.0, 125.0, 101.0], "2--"),
        ] {
            let step = |pair: &[f64]| Step { before: pair[0].ln(), after: pair[1].ln(), same_code: false };
            let found = undoing_steps(&Vec::from_iter(costs.windows(2).map(step)));
            let digits = found.iter().map(|by| by.map_or("-".to_owned(), |by| by.to_string()));
            assert_eq!(String::from_iter(digits), expected, "{costs:?}");
        }
    }

    #[test]
    fn one_good_run_does_not_undo_a_rise() {
        let back = |since: &[f64]| back_from(&[100.0], 1.5, since);
        assert_eq!(back(&[100.0, 100.0, 100.0]), None);
        assert_eq!(back(&[150.0, 150.0, 100.0]), None);
        assert_eq!(back(&[150.0, 100.0, 150.0, 150.0]), None);
        assert_eq!(back(&[150.0, 150.0, 100.0, 101.0]), Some(2));
    }
}
