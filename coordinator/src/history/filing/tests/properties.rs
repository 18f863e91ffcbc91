//! What must hold of seeded series, whatever the order in which their runs arrive.

use std::collections::{BTreeSet, HashMap};

use payoff_model::evidence::Evidence;
use payoff_model::regression::{Standing, Triage};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::series::{Run, Series};
use crate::types::rise::Case;

const REVISIONS: usize = 60;

fn seeds(count: u64) -> impl Iterator<Item = (u64, ChaCha8Rng)> {
    (0..count).map(|seed| (seed, ChaCha8Rng::seed_from_u64(seed)))
}

/// A line on a machine that runs every `cadence`th revision.
fn line(kernel: &str, cadence: usize, mut cost: impl FnMut(usize) -> Option<f64>) -> Vec<Run> {
    let run =
        |revision| Run { kernel: kernel.into(), target: cadence.to_string(), revision, cost: cost(revision) };
    (0..=REVISIONS).step_by(cadence).map(run).collect()
}

fn noisy_step(kernel: &str, random: &mut ChaCha8Rng) -> Vec<Run> {
    noisy(kernel, |revision| if revision < 31 { 100.0 } else { 110.0 }, random)
}

fn noisy(kernel: &str, level: impl Fn(usize) -> f64, random: &mut ChaCha8Rng) -> Vec<Run> {
    line(kernel, 1, |revision| {
        Some(level(revision) * (0.025 * random.sample::<f64, _>(StandardNormal)).exp())
    })
}

fn range(case: &Case) -> [usize; 2] {
    [&case.span.from, &case.span.to].map(|revision| revision.name.parse().unwrap())
}

#[test]
fn one_cause_is_one_regression_which_every_machine_narrows() {
    for (seed, mut random) in seeds(60) {
        let (step, fails) = (random.random_range(1..=REVISIONS), random.random_bool(0.3));
        let cost = |revision| if revision < step { Some(100.0) } else { (!fails).then_some(130.0) };
        let mut runs = [2, 3, 5].map(|cadence| line("k", cadence, cost)).concat();
        runs.shuffle(&mut random);
        let (mut series, state) =
            (Series::new(Evidence::Counted), [Triage::Acknowledged, Triage::Muted][step % 2]);
        for run in runs.chunks(random.random_range(1..5)) {
            series.add(run);
            match &series.cases[..] {
                [] => {}
                [case] if case.bug.is_none() => series.set(1, state),
                [case] => {
                    assert_eq!((case.state(), case.bug.as_deref()), (state, Some("bug 1")), "seed {seed}");
                }
                _ => panic!("seed {seed}: {series}"),
            }
        }
        let ran = || runs.iter().map(|run| run.revision);
        let narrowest = [ran().filter(|&at| at < step).max(), ran().filter(|&at| at >= step).min()];
        assert_eq!(
            (range(series.case(1)).map(Some), series.case(1).rises.len()),
            (narrowest, 3),
            "seed {seed}"
        );
    }
}

#[test]
fn a_step_that_noise_moves_keeps_its_id_state_and_link() {
    let mut moved = 0;
    for (seed, mut random) in seeds(200) {
        let mut runs = noisy_step("k", &mut random);
        if seed % 2 == 0 {
            runs.shuffle(&mut random);
        }
        let is_near = |case: &Case| range(case)[0] < 34 && range(case)[1] > 27;
        let (mut series, mut first) = (Series::new(Evidence::Imported), None);
        for run in runs.chunks(1) {
            series.add(run);
            if let Some((id, _)) = first {
                assert_eq!(series.case(id).state(), Triage::Acknowledged, "seed {seed}: {series}");
            } else if let Some(case) = series.live().into_iter().find(|case| is_near(case)) {
                let id = case.id.unwrap();
                first = Some((id, case.span.clone()));
                series.set(id, Triage::Acknowledged);
            }
        }
        let (id, span) = first.unwrap();
        let near =
            Vec::from_iter(series.live().into_iter().filter(|case| is_near(case) || case.id == Some(id)));
        assert_eq!(near, [series.case(id)], "seed {seed}: {series}");
        assert_eq!(near[0].bug, Some(format!("bug {id}")));
        moved += usize::from(!span.overlaps(&near[0].span));
    }
    assert!(moved >= 3, "only {moved} steps moved, so this shows little");
}

#[test]
fn noisy_lines_that_disagree_on_one_step_are_nearly_all_in_one_regression() {
    let mut strays = 0;
    for (seed, mut random) in seeds(10) {
        let runs = Vec::from_iter((0..40).flat_map(|kernel| noisy_step(&kernel.to_string(), &mut random)));
        let mut series = Series::new(Evidence::Imported);
        series.add(&runs);
        let largest = series.cases.iter().max_by_key(|case| case.rises.len()).unwrap();
        assert_eq!(range(largest), [30, 31], "seed {seed}");
        strays += 40 - largest.rises.len();
    }
    // Noise can misplace a step convincingly, so a line's widest range does not always hold it.
    assert!(strays <= 2, "{strays} of 400 lines are elsewhere");
}

#[test]
fn with_nobody_acting_only_a_recovery_or_a_merger_ends_a_regression() {
    let mut vanished = 0;
    for (seed, mut random) in seeds(40) {
        // A step of the noise's own size comes and goes as results arrive.
        let level = |revision| if revision < 31 { 100.0 } else { 102.5 };
        let mut runs = noisy("k", level, &mut random);
        runs.shuffle(&mut random);
        let mut series = Series::new(Evidence::Imported);
        for run in runs.chunks(1) {
            series.add(run);
            for case in series.cases.iter().filter(|case| case.state() == Triage::Closed) {
                assert!(case.merged_into.is_some() || case.recovered().is_some(), "seed {seed}: {series}");
            }
            vanished += series.live().iter().filter(|case| case.confirmed().next().is_none()).count();
        }
    }
    assert!(vanished > 0, "no step vanished, so this shows little");
}

/// Three causes, each of which makes some kernels slower or breaks them, and may be reverted.
fn eventful(random: &mut ChaCha8Rng) -> Vec<Run> {
    let mut runs = Vec::new();
    let causes = [(1, 1.03), (21, 1.8), (41, 1.25)].map(|(earliest, ratio)| {
        let start = earliest + random.random_range(0..5);
        (start..if random.random_bool(0.4) { start + 10 } else { usize::MAX }, ratio)
    });
    for kernel in ["a", "b", "c"] {
        let hit = Vec::from_iter(causes.iter().filter(|_| random.random_bool(0.6)));
        let fails_from = if random.random_bool(0.2) { 56 } else { usize::MAX };
        let cost = |revision| {
            let ratios = hit.iter().filter(|(during, _)| during.contains(&revision)).map(|(_, ratio)| ratio);
            (revision < fails_from).then(|| 100.0 * ratios.product::<f64>())
        };
        runs.extend([3, 5].into_iter().flat_map(|cadence| line(kernel, cadence, cost)));
    }
    runs
}

#[test]
fn the_regressions_that_are_open_in_the_end_do_not_depend_on_the_order() {
    for (seed, mut random) in seeds(25) {
        let mut runs = eventful(&mut random);
        let open = |runs: &[Run], at_once| {
            let mut series = Series::new(Evidence::Counted);
            runs.chunks(at_once).for_each(|runs| series.add(runs));
            let mut found =
                Vec::from_iter(series.live().iter().map(|case| (range(case), case.confirmed().count())));
            found.sort_unstable();
            found
        };
        let expected = open(&runs, runs.len());
        runs.shuffle(&mut random);
        assert_eq!(open(&runs, 2), expected, "seed {seed}");
    }
}

#[test]
fn whatever_people_decide_no_link_or_rise_is_lost_and_nothing_unseen_is_hidden() {
    for (seed, mut random) in seeds(25) {
        let mut runs = eventful(&mut random);
        runs.shuffle(&mut random);
        let mut series = Series::new(Evidence::Counted);
        let (mut linked, mut rises, mut hidden) = (BTreeSet::new(), BTreeSet::new(), HashMap::new());
        for run in runs.chunks(2) {
            series.add(run);
            let now =
                BTreeSet::from_iter(series.cases.iter().flat_map(|case| &case.rises).map(|filed| filed.id));
            assert!(now.is_superset(&rises), "seed {seed}");
            rises = now;
            for &id in &linked {
                let case = series.case(id);
                assert_eq!((&case.bug, case.merged_into), (&Some(format!("bug {id}")), None), "seed {seed}");
            }
            for case in series.cases.iter().filter(|case| case.state().is_hidden()) {
                for rise in case
                    .rises
                    .iter()
                    .map(|filed| &filed.rise)
                    .filter(|rise| rise.standing == Standing::Stands)
                {
                    let most = hidden.get(&(rise.test.clone(), rise.is_failure())).unwrap_or(&0.0);
                    assert!(rise.ratio() <= most * 1.02, "seed {seed}: {rise:?} in {series}");
                }
            }
            let chosen = series
                .live()
                .choose(&mut random)
                .filter(|_| random.random_bool(0.1))
                .and_then(|case| case.id);
            if let Some(id) = chosen {
                let state = *Triage::ALL.choose(&mut random).unwrap();
                series.set(id, state);
                linked.insert(id);
                for rise in
                    series.case(id).rises.iter().map(|filed| &filed.rise).filter(|_| state.is_hidden())
                {
                    let most = hidden.entry((rise.test.clone(), rise.is_failure())).or_insert(0.0);
                    *most = rise.ratio().max(*most);
                }
            }
        }
    }
}
