//! Finds where an effect arises along a row of places, and checks that answer. It runs nothing itself.
//!
//! Each place shows some share of the effect, from none at the first to all at the last. The search keeps splitting the
//! stretch over which that share rises most. So it ends at the largest rise, and not at a small one that happens to
//! pass the half.

use std::collections::BTreeMap;

use anyhow::Result;

/// A place that shows this much has the effect, and a rise of this much explains it.
pub const HALF: f64 = 0.5;
/// An earlier rise of this size may be what makes a later one possible.
const RIVAL_RISE: f64 = 0.25;
const SMALLEST_RISE: f64 = 0.1;

/// How much of the effect a place shows, with its interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub low: f64,
    pub value: f64,
    pub high: f64,
}

impl Share {
    pub fn exactly(value: f64) -> Self {
        Self { low: value, value, high: value }
    }

    pub fn has_the_effect(self) -> bool {
        self.value >= HALF
    }

    /// Partly optimized code may show more than the whole effect, or its opposite. That is no further rise.
    fn clamped(self) -> Self {
        let [low, value, high] = [self.low, self.value, self.high].map(|share| share.clamp(0.0, 1.0));
        Self { low, value, high }
    }
}

/// Whether a place is judged for the search, or afresh to confirm its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    First,
    Second,
}

pub trait Oracle {
    /// None if the place cannot be judged.
    async fn judge(&mut self, place: usize, look: Look) -> Result<Option<Share>>;
}

/// Whether places further from the answer are tried too, to see that the effect comes only once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probing {
    OnBothSides,
    TooCostly,
}

/// Two judged places with none between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rise {
    pub before: usize,
    pub after: usize,
    pub share: f64,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// The first place has the effect already.
    FromTheStart,
    /// No rise is as much as a tenth.
    Spread,
    /// It is at least half, no earlier rise is a quarter, and a second look agrees.
    Single(Rise),
    /// The largest rise, and then the earlier ones of a quarter or more.
    Shared(Rise, Vec<Rise>),
    /// A second look at its two sides did not show it again.
    Unconfirmed(Rise),
    /// The effect comes, goes and comes again. These are its first and its last coming.
    NotMonotonic { rises: [Rise; 2], steps: Vec<(usize, Share)> },
}

struct Search<'a> {
    /// How likely each place but the first is to bring the effect.
    weights: &'a [f64],
    tried: BTreeMap<usize, Option<Share>>,
}

impl Search<'_> {
    fn judged(&self) -> Vec<(usize, Share)> {
        self.tried.iter().filter_map(|(place, share)| Some((*place, share.as_ref()?.clamped()))).collect()
    }

    /// Those for which `keep` holds of the shares before and after.
    fn rises(&self, keep: impl Fn(Share, Share) -> bool) -> Vec<Rise> {
        let judged = self.judged();
        let kept = judged.windows(2).filter(|pair| keep(pair[0].1, pair[1].1));
        kept.map(|pair| Rise {
            before: pair[0].0,
            after: pair[1].0,
            share: pair[1].1.value - pair[0].1.value,
        })
        .collect()
    }

    fn largest(&self) -> Option<Rise> {
        let rises = self.rises(|before, after| after.value - before.value >= SMALLEST_RISE);
        rises.into_iter().reduce(|largest, next| if next.share > largest.share { next } else { largest })
    }

    fn rivals(&self, largest: Rise) -> Vec<Rise> {
        let mut rises = self.rises(|before, after| after.low - before.high >= RIVAL_RISE);
        rises.retain(|rise| rise.after <= largest.before);
        rises
    }

    /// The first and the last, if the effect surely went away between them.
    fn comings(&self) -> Option<[Rise; 2]> {
        let judged = self.judged();
        let is_lost = |(index, (_, early)): (usize, &(usize, Share))| {
            let lacks_it = |(_, late): &(usize, Share)| !late.has_the_effect() && late.high < early.low;
            early.has_the_effect() && judged[index..].iter().any(lacks_it)
        };
        let comings = self.rises(|before, after| !before.has_the_effect() && after.has_the_effect());
        judged.iter().enumerate().any(is_lost).then(|| [comings[0], comings[comings.len() - 1]])
    }

    /// The untried place that best halves a stretch's weight.
    fn middle(&self, rise: Rise) -> Option<usize> {
        let half = self.weights[rise.before..rise.after].iter().sum::<f64>() / 2.0;
        let places = (rise.before + 1..rise.after).scan(0.0, |weight, place| {
            *weight += self.weights[place - 1];
            Some((place, (*weight - half).abs()))
        });
        let untried = places.filter(|(place, _)| !self.tried.contains_key(place));
        untried.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(place, _)| place)
    }

    /// Each side needs a tried place 1 to 3 places away, another 4 to 15 away, and so on to its end.
    fn probe(&self, rise: Rise) -> Option<usize> {
        let last = self.weights.len();
        let distances = std::iter::successors(Some(1), |near| Some(near * 4)).take_while(|near| *near < last);
        let bands = distances.flat_map(|near| {
            let later = [near, 2 * near, 4 * near - 1].map(|far| (rise.after + far).min(last));
            [later, [4 * near - 1, 2 * near, near].map(|far| rise.before.saturating_sub(far))]
        });
        // The two ends are as they are by definition, so they say nothing of the places near them.
        let tells = |place: usize, middle: usize| place == middle || (1..last).contains(&place);
        let mut empty = bands.filter(|&[from, middle, to]| {
            !self.tried.range(from..=to).any(|(&place, _)| tells(place, middle))
        });
        empty.next().map(|[_, middle, _]| middle)
    }

    fn next(&self, probing: Probing) -> Option<usize> {
        if let Some(comings) = self.comings() {
            return comings.into_iter().find_map(|rise| self.middle(rise));
        }
        let largest = self.largest()?;
        let mut open = [largest].into_iter().chain(self.rivals(largest));
        open.find_map(|rise| self.middle(rise))
            .or_else(|| self.probe(largest).filter(|_| probing == Probing::OnBothSides))
    }
}

async fn is_confirmed(oracle: &mut impl Oracle, rise: Rise) -> Result<bool> {
    let before = oracle.judge(rise.before, Look::Second).await?.map(Share::clamped);
    let after = oracle.judge(rise.after, Look::Second).await?.map(Share::clamped);
    Ok(before.zip(after).is_some_and(|(before, after)| {
        after.low > before.high && after.value - before.value >= rise.share / 2.0
    }))
}

/// There is a weight for each place but the first. The last place is known to have the whole effect.
pub async fn search(oracle: &mut impl Oracle, weights: &[f64], probing: Probing) -> Result<Outcome> {
    // Code that no pass has optimized may be too slow to run. An answer next to it then fails its second look.
    let first = oracle.judge(0, Look::First).await?.unwrap_or(Share::exactly(0.0));
    if first.has_the_effect() || weights.is_empty() {
        return Ok(Outcome::FromTheStart);
    }
    let ends = [(0, Some(first)), (weights.len(), Some(Share::exactly(1.0)))];
    let mut search = Search { weights, tried: ends.into() };
    while let Some(place) = search.next(probing) {
        search.tried.insert(place, oracle.judge(place, Look::First).await?);
    }
    if let Some(rises) = search.comings() {
        return Ok(Outcome::NotMonotonic { rises, steps: search.judged() });
    }
    let Some(largest) = search.largest() else { return Ok(Outcome::Spread) };
    let rivals = search.rivals(largest);
    Ok(if !is_confirmed(oracle, largest).await? {
        Outcome::Unconfirmed(largest)
    } else if largest.share >= HALF && rivals.is_empty() {
        Outcome::Single(largest)
    } else {
        Outcome::Shared(largest, rivals)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fake<F> {
        share: F,
        steps: usize,
    }

    impl<F: Fn(usize, Look) -> Option<Share>> Oracle for Fake<F> {
        async fn judge(&mut self, place: usize, look: Look) -> Result<Option<Share>> {
            self.steps += usize::from(look == Look::First);
            Ok((self.share)(place, look))
        }
    }

    /// The outcome, and the steps that it took.
    fn run(
        weights: &[f64],
        probing: Probing,
        share: impl Fn(usize, Look) -> Option<Share>,
    ) -> (Outcome, usize) {
        let mut oracle = Fake { share, steps: 0 };
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        (runtime.block_on(search(&mut oracle, weights, probing)).unwrap(), oracle.steps)
    }

    /// Of 100 places, where the share takes each value from its place on.
    fn stairs(levels: &[(usize, f64)]) -> Outcome {
        let level = |place| levels.iter().rfind(|(from, _)| *from <= place).map_or(0.0, |(_, share)| *share);
        run(&[1.0; 100], Probing::OnBothSides, |place, _| Some(Share::exactly(level(place)))).0
    }

    fn at(after: usize, share: f64) -> Rise {
        Rise { before: after - 1, after, share }
    }

    fn from(culprit: usize, place: usize) -> Share {
        Share::exactly(f64::from(u8::from(place >= culprit)))
    }

    #[test]
    fn one_culprit_is_found_wherever_it_is_in_few_steps() {
        for last in [1, 2, 3, 200] {
            for culprit in 1..=last {
                let (outcome, steps) =
                    run(&vec![1.0; last], Probing::OnBothSides, |place, _| Some(from(culprit, place)));
                assert_eq!(outcome, Outcome::Single(at(culprit, 1.0)));
                assert!(steps <= 14, "{steps} steps for {culprit}");
            }
        }
    }

    #[test]
    fn places_that_cannot_be_judged_widen_the_answer_by_just_those() {
        let is_broken = |place: usize| [2, 3, 5].contains(&(place % 7));
        for culprit in 1..=70 {
            let judge = |place, _| (!is_broken(place)).then(|| from(culprit, place));
            let Outcome::Single(rise) = run(&[1.0; 70], Probing::TooCostly, judge).0 else { panic!() };
            assert!(rise.before < culprit && culprit <= rise.after);
            assert!((rise.before + 1..rise.after).all(is_broken));
        }
    }

    #[test]
    fn an_effect_that_comes_and_goes_has_no_culprit() {
        let cases: [(&[_], _); 3] = [
            (&[(48, 1.0), (53, 0.0), (90, 1.0)], [48, 90]),
            (&[(10, 1.0), (40, 0.1), (60, 1.0)], [10, 60]),
            (&[(45, 1.0), (52, 0.0), (60, 1.0), (70, 0.0), (92, 1.0)], [45, 92]),
        ];
        for (levels, comings) in cases {
            let outcome = stairs(levels);
            let Outcome::NotMonotonic { rises, .. } = outcome else { panic!("{outcome:?}") };
            assert_eq!(rises.map(|rise| (rise.before + 1, rise.after)), comings.map(|place| (place, place)));
        }
    }

    #[test]
    fn noise_about_the_half_is_not_a_going() {
        let judge = |place: usize, _| {
            let value = [0.0, 0.55, 0.45, 1.0][[20, 40, 80].iter().filter(|from| **from <= place).count()];
            Some(Share { low: value - 0.1, value, high: value + 0.1 })
        };
        let outcome = run(&[1.0; 100], Probing::OnBothSides, judge).0;
        assert!(!matches!(outcome, Outcome::NotMonotonic { .. }), "{outcome:?}");
    }

    #[test]
    fn a_small_rise_that_passes_the_half_is_not_the_answer() {
        let outcome = stairs(&[(20, 0.4375), (50, 0.5625), (70, 0.75), (90, 1.0)]);
        assert_eq!(outcome, Outcome::Shared(at(20, 0.4375), Vec::new()));
    }

    #[test]
    fn a_pass_that_only_widens_an_earlier_gap_is_not_the_one_culprit() {
        assert_eq!(stairs(&[(84, 0.375), (92, 1.0)]), Outcome::Shared(at(92, 0.625), vec![at(84, 0.375)]));
        assert_eq!(stairs(&[(84, 0.625), (92, 1.0)]), Outcome::Single(at(84, 0.625)));
    }

    #[test]
    fn more_than_the_whole_effect_is_no_further_rise() {
        assert_eq!(
            stairs(&[(5, -3.0), (15, 0.0), (30, 1.0), (60, 9.0), (95, 1.0)]),
            Outcome::Single(at(30, 1.0))
        );
    }

    #[test]
    fn a_culprit_must_show_again_on_both_sides() {
        for (flaky, again) in [(29, Some(1.0)), (30, Some(0.0)), (30, None)] {
            let judge = |place, look| match look {
                Look::Second if place == flaky => again.map(Share::exactly),
                _ => Some(from(30, place)),
            };
            assert_eq!(run(&[1.0; 100], Probing::OnBothSides, judge).0, Outcome::Unconfirmed(at(30, 1.0)));
        }
    }

    #[test]
    fn an_even_slope_is_given_up_early() {
        let judge = |place, _| Some(Share::exactly(place as f64 / 1000.0));
        let (outcome, steps) = run(&[1.0; 1000], Probing::OnBothSides, judge);
        assert_eq!((outcome, steps), (Outcome::Spread, 16));
    }

    #[test]
    fn an_effect_that_the_first_place_has_is_not_searched_for() {
        assert_eq!(stairs(&[(0, 1.0)]), Outcome::FromTheStart);
    }

    #[test]
    fn a_likely_place_is_tried_first() {
        let weights = [&[90.0][..], &[0.1; 63]].concat();
        let found = run(&weights, Probing::TooCostly, |place, _| Some(from(1, place)));
        assert_eq!(found, (Outcome::Single(at(1, 1.0)), 2));
    }
}
