//! Finds the conjunction of conditions under which one action gains most, by branch and bound.

use std::collections::BTreeSet;

use super::cases::Case;
use super::conditions::{Test, View};

/// A range takes two, and the free ones do not count.
const MOST_CONDITIONS: usize = 5;

pub fn sources<'a>(cases: impl Iterator<Item = &'a Case<'a>>) -> usize {
    cases.map(|case| &case.source).collect::<BTreeSet<_>>().len()
}

pub struct Search<'a> {
    pub tests: &'a [Test],
    pub views: &'a [View<'a>],
    pub fewest_sources: usize,
    /// What each view would gain over its present answer.
    pub gains: Vec<f64>,
    /// Of a rule, and of each condition that is not free.
    pub price: f64,
    /// The worth to beat, and the tests that reached it.
    pub best: (f64, Option<Vec<usize>>),
}

fn keep(views: &[usize], passes: &[bool]) -> Vec<usize> {
    views.iter().copied().filter(|&view| passes[view]).collect()
}

impl Search<'_> {
    /// The rule may reach none of the views in `barring`.
    pub fn run(&mut self, barring: &[usize]) {
        let covered = Vec::from_iter((0..self.views.len()).filter(|&view| self.gains[view] != 0.0));
        self.explore(&mut Vec::new(), Vec::from_iter(0..self.tests.len()), &covered, barring);
    }

    fn explore(
        &mut self,
        chosen: &mut Vec<usize>,
        mut open: Vec<usize>,
        covered: &[usize],
        barring: &[usize],
    ) {
        let winners = covered.iter().filter(|&&view| self.gains[view] > 0.0);
        if sources(winners.map(|&view| self.views[view].case)) < self.fewest_sources {
            return;
        }
        let paid = chosen.iter().filter(|&&test| !self.tests[test].is_free).count();
        let cost = self.price * (1 + paid) as f64;
        let worth = covered.iter().map(|&view| self.gains[view]).sum::<f64>() - cost;
        if barring.is_empty() && worth > self.best.0 {
            self.best = (worth, Some(chosen.clone()));
        }
        if paid == MOST_CONDITIONS {
            open.retain(|&test| self.tests[test].is_free);
        }
        for (most, next) in self.branches(&open, covered, barring) {
            if most - cost <= self.best.0 {
                return;
            }
            // This branch tries every conjunction with this test, so the later ones need not.
            open.retain(|&test| test != next);
            chosen.push(next);
            let test = &self.tests[next];
            self.explore(chosen, open.clone(), &keep(covered, &test.covers), &keep(barring, &test.reaches));
            chosen.pop();
        }
    }

    /// The tests worth adding, each with the most that it leaves to gain after its price, best first.
    fn branches(&self, open: &[usize], covered: &[usize], barring: &[usize]) -> Vec<(f64, usize)> {
        // Some test must shut out each barring view, so it is enough to try those that shut out the first.
        let helps = |test: &Test| match barring.first() {
            Some(&view) => !test.reaches[view],
            None => covered.iter().any(|&view| self.gains[view] < 0.0 && !test.covers[view]),
        };
        let most = |test: &Test| {
            covered
                .iter()
                .filter(|&&view| test.covers[view])
                .map(|&view| self.gains[view].max(0.0))
                .sum::<f64>()
                - if test.is_free { 0.0 } else { self.price }
        };
        let useful = open.iter().filter(|&&test| helps(&self.tests[test]));
        let mut branches = Vec::from_iter(useful.map(|&test| (most(&self.tests[test]), test)));
        branches.sort_by(|a, b| b.0.total_cmp(&a.0));
        branches
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;
    use payoff_model::param::Point;
    use payoff_model::policy::Condition;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const VIEWS: usize = 14;
    const TESTS: usize = 9;

    fn case(source: usize) -> Case<'static> {
        Case {
            kernel: "",
            workload: String::new(),
            source: source.to_string().into(),
            features: Point::new(),
            usual_features: Point::new(),
            is_profiled: false,
            outcomes: IndexMap::new(),
            gated: IndexMap::new(),
        }
    }

    fn random_test(rng: &mut ChaCha8Rng) -> Test {
        let covers = Vec::from_iter((0..VIEWS).map(|_| rng.random_bool(0.7)));
        let reaches = covers.iter().map(|&covered| covered || rng.random_bool(0.2)).collect();
        let is_free = rng.random_bool(0.2);
        Test { feature: String::new(), condition: Condition::default(), is_free, covers, reaches }
    }

    /// None if the conjunction is not allowed.
    fn worth(search: &Search<'_>, chosen: &[usize], barring: &[usize]) -> Option<f64> {
        let tests = || chosen.iter().map(|&test| &search.tests[test]);
        let covered = || (0..VIEWS).filter(|&view| tests().all(|test| test.covers[view]));
        let winners = covered().filter(|&view| search.gains[view] > 0.0);
        let paid = tests().filter(|test| !test.is_free).count();
        let is_allowed = paid <= MOST_CONDITIONS
            && barring.iter().all(|&view| tests().any(|test| !test.reaches[view]))
            && sources(winners.map(|view| search.views[view].case)) >= search.fewest_sources;
        let gain: f64 = covered().map(|view| search.gains[view]).sum();
        is_allowed.then(|| gain - search.price * (1 + paid) as f64)
    }

    #[test]
    fn pruning_finds_the_rule_that_trying_every_conjunction_does() {
        let mut rng = ChaCha8Rng::seed_from_u64(7);
        let cases = Vec::from_iter((0..VIEWS).map(|view| case(view % 4)));
        let views =
            Vec::from_iter(cases.iter().map(|case| View { case, features: Point::new(), weight: 1.0 }));
        let mut found = 0;
        for _ in 0..200 {
            let tests = Vec::from_iter((0..TESTS).map(|_| random_test(&mut rng)));
            let gains = (0..VIEWS).map(|_| f64::from(rng.random_range(-3..6))).collect();
            let barring = Vec::from_iter((0..VIEWS).filter(|_| rng.random_bool(0.2)));
            let fewest_sources = rng.random_range(1..=2);
            let mut search = Search {
                tests: &tests,
                views: &views,
                fewest_sources,
                gains,
                price: 0.25,
                best: (0.0, None),
            };
            search.run(&barring);

            let subset = |bits: usize| Vec::from_iter((0..TESTS).filter(|test| bits >> test & 1 == 1));
            let most = (0..1 << TESTS).filter_map(|bits| worth(&search, &subset(bits), &barring));
            assert_eq!(Some(search.best.0), most.chain([0.0]).reduce(f64::max));
            if let Some(chosen) = &search.best.1 {
                assert_eq!(worth(&search, chosen, &barring), Some(search.best.0));
                found += 1;
            }
        }
        assert!((100..200).contains(&found), "{found} of 200 had a rule");
    }
}
