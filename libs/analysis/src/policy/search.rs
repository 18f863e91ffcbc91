//! Finds the conjunction of conditions under which one action gains most, by branch and bound.

use std::collections::BTreeSet;

use super::cases::Case;
use super::conditions::{Family, Test, View};

/// A range takes two, and the free ones do not count.
const MOST_CONDITIONS: usize = 5;

/// The search tries the likeliest conjunctions first, and keeps the best of this many.
const MOST_TRIES: usize = 20_000;

/// Moving one bound can free another.
const TUNING_PASSES: usize = 2;

/// Whether the cases come from this many source files or more.
pub fn have_sources<'a>(mut cases: impl Iterator<Item = &'a Case<'a>>, fewest: usize) -> bool {
    let mut sources = BTreeSet::new();
    cases.any(|case| sources.insert(&case.source) && sources.len() >= fewest)
}

/// What a new rule for one action is judged by.
pub struct Goal<'a> {
    pub views: &'a [View<'a>],
    /// What each view would gain over its present answer.
    pub gains: Vec<f64>,
    /// The rule may reach none of these views.
    pub barring: Vec<usize>,
    pub fewest_sources: usize,
    /// Of a rule, and of each condition that is not free.
    pub price: f64,
}

impl Goal<'_> {
    /// The conjunction that is worth most, with its worth, if that is more than nothing.
    pub fn best_rule(&self, families: &[&Family]) -> Option<(f64, Vec<Test>)> {
        let (mut origins, mut tests, mut chains) = (Vec::new(), Vec::new(), Vec::new());
        for &family in families {
            let first = tests.len();
            match family {
                Family::Kinds(kinds) => {
                    tests.extend_from_slice(kinds);
                    chains.extend(first..tests.len());
                }
                Family::Bounds(ladder) => {
                    tests.extend(ladder.tests(self));
                    chains.resize(tests.len(), first);
                }
            }
            origins.resize(tests.len(), family);
        }
        let (_, chosen) = Search::run(self, &tests, &chains)?;
        let mut rule = Vec::from_iter(chosen.iter().map(|&test| tests[test].clone()));
        for _ in 0..TUNING_PASSES {
            for (place, &test) in chosen.iter().enumerate() {
                if let Family::Bounds(ladder) = origins[test]
                    && ladder.is_long()
                {
                    let others = Vec::from_iter(rule[..place].iter().chain(&rule[place + 1..]));
                    rule[place] = ladder.best_beside(&others, self).expect("the present bound is allowed");
                }
            }
        }
        let covered = (0..self.views.len()).filter(|&view| rule.iter().all(|test| test.covers[view]));
        let paid = rule.iter().filter(|test| !test.is_free).count();
        Some((covered.map(|view| self.gains[view]).sum::<f64>() - self.cost(paid), rule))
    }

    fn cost(&self, paid_conditions: usize) -> f64 {
        self.price * (1 + paid_conditions) as f64
    }
}

struct Search<'a> {
    goal: &'a Goal<'a>,
    tests: &'a [Test],
    /// For each test, the first of its chain: neighbours that are each tighter than the last. A rule needs only one of a
    /// chain, so the search takes the loosest that helps, and may tighten it later for nothing.
    chains: &'a [usize],
    tries: usize,
    /// The highest worth so far, and the tests that reached it.
    best: Option<(f64, Vec<usize>)>,
}

fn keep(views: &[usize], passes: &[bool]) -> Vec<usize> {
    views.iter().copied().filter(|&view| passes[view]).collect()
}

impl Search<'_> {
    fn run(goal: &Goal<'_>, tests: &[Test], chains: &[usize]) -> Option<(f64, Vec<usize>)> {
        let covered = Vec::from_iter((0..goal.views.len()).filter(|&view| goal.gains[view] != 0.0));
        let mut search = Search { goal, tests, chains, tries: 0, best: None };
        search.explore(&[], Vec::from_iter(0..tests.len()), &covered, &goal.barring);
        search.best
    }

    fn worth_to_beat(&self) -> f64 {
        self.best.as_ref().map_or(0.0, |best| best.0)
    }

    fn explore(&mut self, chosen: &[usize], mut open: Vec<usize>, covered: &[usize], barring: &[usize]) {
        self.tries += 1;
        let winners = Vec::from_iter(covered.iter().copied().filter(|&view| self.goal.gains[view] > 0.0));
        if !have_sources(winners.iter().map(|&view| self.goal.views[view].case), self.goal.fewest_sources) {
            return;
        }
        let paid = chosen.iter().filter(|&&test| !self.tests[test].is_free).count();
        let cost = self.goal.cost(paid);
        let worth = covered.iter().map(|&view| self.goal.gains[view]).sum::<f64>() - cost;
        if barring.is_empty() && worth > self.worth_to_beat() {
            self.best = Some((worth, chosen.to_vec()));
        }
        let (tests, chains) = (self.tests, self.chains);
        let is_free =
            |test: usize| tests[test].is_free || chosen.iter().any(|&other| chains[other] == chains[test]);
        if paid == MOST_CONDITIONS {
            open.retain(|&test| is_free(test));
        }
        // The most that a test leaves to gain, after its price.
        let most = |test: usize| {
            let left = winners.iter().filter(|&&view| tests[test].covers[view]);
            left.map(|&view| self.goal.gains[view]).sum::<f64>()
                - if is_free(test) { 0.0 } else { self.goal.price }
        };
        let mut branches =
            Vec::from_iter(self.helpful(&open, covered, barring).into_iter().map(|test| (most(test), test)));
        branches.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (most, next) in branches {
            if most - cost <= self.worth_to_beat() || self.tries >= MOST_TRIES {
                return;
            }
            let others = chosen.iter().copied().filter(|&other| chains[other] != chains[next]);
            let (longer, test) = (Vec::from_iter(others.chain([next])), &tests[next]);
            let rest = open.iter().copied().filter(|&other| chains[other] != chains[next] || other > next);
            self.explore(
                &longer,
                rest.collect(),
                &keep(covered, &test.covers),
                &keep(barring, &test.reaches),
            );
            // That tried every conjunction with this test or a tighter one, so the later branches need not.
            open.retain(|&other| chains[other] != chains[next] || other < next);
        }
    }

    /// The loosest test of each chain that is worth adding.
    fn helpful(&self, open: &[usize], covered: &[usize], barring: &[usize]) -> Vec<usize> {
        let losers =
            Vec::from_iter(covered.iter().filter(|&&view| barring.is_empty() && self.goal.gains[view] < 0.0));
        // Some test must shut out each barring view, so it is enough to try those that shut out the first.
        let helps = |&&test: &&usize| match barring.first() {
            Some(&view) => !self.tests[test].reaches[view],
            None => losers.iter().any(|&&view| !self.tests[test].covers[view]),
        };
        let chains = open.chunk_by(|&a, &b| self.chains[a] == self.chains[b]);
        chains.filter_map(|chain| chain.iter().find(helps).copied()).collect()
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
    use crate::policy::cases::Scale;

    const VIEWS: usize = 14;
    const TESTS: usize = 9;
    const CHAINS: [usize; TESTS] = [0, 0, 0, 3, 3, 5, 6, 7, 8];

    fn case(source: usize) -> Case<'static> {
        Case {
            scale: Scale::Point,
            may_be_versioned: false,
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
    fn worth(goal: &Goal<'_>, tests: &[Test], chosen: &[usize]) -> Option<f64> {
        let tests = || chosen.iter().map(|&test| &tests[test]);
        let covered = || (0..VIEWS).filter(|&view| tests().all(|test| test.covers[view]));
        let winners = covered().filter(|&view| goal.gains[view] > 0.0);
        let paid = tests().filter(|test| !test.is_free).count();
        let is_allowed = paid <= MOST_CONDITIONS
            && goal.barring.iter().all(|&view| tests().any(|test| !test.reaches[view]))
            && have_sources(winners.map(|view| goal.views[view].case), goal.fewest_sources);
        let gain: f64 = covered().map(|view| goal.gains[view]).sum();
        is_allowed.then(|| gain - goal.price * (1 + paid) as f64)
    }

    #[test]
    fn pruning_finds_the_rule_that_trying_every_conjunction_does() {
        let mut rng = ChaCha8Rng::seed_from_u64(7);
        let cases = Vec::from_iter((0..VIEWS).map(|view| case(view % 4)));
        let views =
            Vec::from_iter(cases.iter().map(|case| View { case, features: Point::new(), weight: 1.0 }));
        let mut found = 0;
        for _ in 0..200 {
            let mut tests = Vec::from_iter((0..TESTS).map(|_| random_test(&mut rng)));
            for tighter in (1..TESTS).filter(|&test| CHAINS[test] != test) {
                let (looser, test) = (tests[tighter - 1].clone(), &mut tests[tighter]);
                for view in 0..VIEWS {
                    test.covers[view] &= looser.covers[view];
                    test.reaches[view] &= looser.reaches[view];
                }
                test.is_free = looser.is_free;
            }
            let gains = (0..VIEWS).map(|_| f64::from(rng.random_range(-3..6))).collect();
            let barring = Vec::from_iter((0..VIEWS).filter(|_| rng.random_bool(0.2)));
            let fewest_sources = rng.random_range(1..=2);
            let goal = Goal { views: &views, gains, barring, fewest_sources, price: 0.25 };
            let best = Search::run(&goal, &tests, &CHAINS);

            let subset = |bits: usize| Vec::from_iter((0..TESTS).filter(|test| bits >> test & 1 == 1));
            let worths = (0..1 << TESTS).filter_map(|bits| worth(&goal, &tests, &subset(bits)));
            assert_eq!(best.as_ref().map(|best| best.0), worths.filter(|&each| each > 0.0).reduce(f64::max));
            if let Some((most, chosen)) = best {
                assert_eq!(worth(&goal, &tests, &chosen), Some(most));
                found += 1;
            }
        }
        assert!((100..200).contains(&found), "{found} of 200 had a rule");
    }
}
