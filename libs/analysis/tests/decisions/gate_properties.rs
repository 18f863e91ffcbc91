//! What must hold of the gate for any sweep, tried on generated ones.

use payoff_analysis::gate::Status;
use payoff_model::failure::{FailureKind, Side, Stage};
use payoff_model::finding::Finding;
use payoff_model::note::{Note, Unchecked};
use payoff_testkit::ReportBuilder;
use payoff_testkit::findings::{counted, crashed, failed, measured, wrong};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::{gate, sweep, top_up, whole};

const TARGETS: [&str; 3] = ["native", "rvv-256", "spacemit-x60"];
const VARIANTS: [&str; 2] = ["head", "other"];
const RULES: [&str; 6] = [
    "",
    "max_slowdown = '900%'\nevidence = ['counted', 'modelled']",
    "min_gain = '0%'\nvariants = ['other']",
    "max_code_growth = '50%'",
    "max_age = '1d'",
    "[[waiver]]\nreason = 'all'\nexpires = 2999-01-01",
];

type Place = (&'static str, &'static str, i64);

fn places() -> impl Iterator<Item = Place> {
    TARGETS.into_iter().flat_map(|target| {
        VARIANTS.into_iter().flat_map(move |variant| (1..=2).map(move |n| (target, variant, n)))
    })
}

/// A sweep and up to three top-ups, with a gain at every place but where `planted` says. It is given each run's number.
fn runs(
    count: usize,
    random: &mut impl Rng,
    planted: impl Fn(usize, Place) -> Option<Finding>,
) -> Vec<ReportBuilder> {
    let run = |run: usize| {
        let start = if run == 0 { sweep() } else { top_up(run.cast_signed() as i64 + 1) };
        places().fold(start, |builder, place @ (target, variant, n)| {
            let gain = random.random_range(1.1..2.0);
            let usual = if target == "native" { measured(gain, 0.01) } else { counted(gain) };
            builder.target(target).variant(variant).at(n, planted(run, place).unwrap_or(usual))
        })
    };
    (0..count).map(run).collect()
}

#[test]
fn a_miscompile_anywhere_fails_whatever_the_rules_and_whatever_came_later() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let miscompiles =
        [wrong(), crashed(Side::Variant), failed(Side::Variant, Stage::Setup, FailureKind::Timeout)];
    for _ in 0..30 {
        let count = random.random_range(1..=4);
        let at = (random.random_range(0..count), *Vec::from_iter(places()).choose(&mut random).unwrap());
        let (miscompile, rules) =
            (miscompiles.choose(&mut random).unwrap(), RULES.choose(&mut random).unwrap());
        let mut broken =
            runs(count, &mut random, |run, place| ((run, place) == at).then(|| miscompile.clone()));
        broken[at.0] = broken[at.0].clone().core(["znver3", "skylake"].choose(&mut random).unwrap());
        assert_eq!(gate(&whole(&broken), rules).status, Status::Fail, "{at:?} under {rules}");
        assert_ne!(
            gate(&whole(&runs(count, &mut random, |_, _| None)), rules).status,
            Status::Fail,
            "{rules}"
        );
    }
}

#[test]
fn no_number_of_runs_that_nothing_checked_passes() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let unchecked = Finding { notes: vec![Note::NothingChecked(Unchecked::NoOutputs)], ..counted(1.5) };
    for (count, rules) in (1..=4).cycle().zip(RULES) {
        let runs = runs(count, &mut random, |_, (_, _, n)| (n == 2).then(|| unchecked.clone()));
        assert_eq!(gate(&whole(&runs), rules).status, Status::Undecided, "{rules}");
    }
}

/// Tops up a point that is `speedup` until the gate decides, or `most` runs are spent.
fn persist(speedup: f64, most: i64, random: &mut impl Rng) -> Status {
    const REACH: f64 = 0.01;
    let mut draw =
        || measured(speedup * (random.sample::<f64, _>(StandardNormal) * REACH.ln_1p() / 1.96).exp(), REACH);
    let mut report = sweep().at(1, draw()).build();
    for id in 2..=most {
        if gate(&report, "").status != Status::Undecided {
            break;
        }
        report = payoff_analysis::top_ups::merge(report, top_up(id).at(1, draw()).build()).unwrap();
    }
    gate(&report, "").status
}

#[test]
fn topping_up_again_and_again_does_not_pass_a_point_beyond_the_limit() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut passes =
        |speedup, trials| (0..trials).filter(|_| persist(speedup, 12, &mut random) == Status::Pass).count();
    // Barely beyond it, the hardest case. Twelve plain 95% intervals would pass a quarter of these, and 5% may pass.
    let lucky = passes(1.0 / 1.0201, 60);
    assert!(lucky <= 6, "{lucky} of 60");
    assert_eq!(passes(1.0, 10), 10);
}
