use payoff_model::history::{Anchor, Observation};
use payoff_stats::change_points::detect;
use payoff_stats::history::segments;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

fn noisy(random: &mut impl Rng, level: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..80).map(|index| level(index) + 0.01 * random.sample::<f64, _>(StandardNormal)).collect()
}

#[test]
fn outliers_are_not_steps_and_do_not_hide_one() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let (mut false_alarms, mut found) = (0, 0);
    for _ in 0..200 {
        let spikes = |index| if index % 17 == 5 || index == 79 { 0.5 } else { 0.0 };
        false_alarms += detect(&noisy(random, spikes), 0.01).len();
        let steps = detect(&noisy(random, |index| spikes(index) + if index < 30 { 0.0 } else { 0.05 }), 0.01);
        found += usize::from(matches!(steps[..], [29..=31]));
    }
    assert!(false_alarms <= 4 && found >= 190, "{false_alarms} false alarms, {found} found");
}

/// Each entry is a revision's code, its time, and the time of a baseline whose code never changes.
fn regressions(history: &[(&str, f64, f64)]) -> Vec<(String, bool)> {
    let observation = |(revision, &(code, value, baseline)): (i64, &(&str, f64, f64))| Observation {
        revision: revision.to_string(),
        value,
        code: Some(code.into()),
        anchor: (baseline > 0.0).then(|| Anchor { code: "pinned".into(), value: baseline, reach: 1.005 }),
        ..Observation::default()
    };
    let mut observations: Vec<_> = (1..).zip(history).map(observation).collect();
    observations.shuffle(&mut ChaCha8Rng::seed_from_u64(1));
    let changes = segments(&observations, false)
        .remove(0)
        .changes
        .into_iter()
        .filter(payoff_model::history::Change::is_regression);
    changes.map(|change| (change.to, change.recovered.is_some())).collect()
}

#[test]
fn a_slower_machine_is_not_a_slower_compiler() {
    assert_eq!(regressions(&[("a", 100.0, 50.0), ("b", 120.0, 60.0), ("c", 121.0, 60.0)]), []);
    assert_eq!(
        regressions(&[("a", 100.0, 50.0), ("b", 110.0, 50.0), ("c", 100.0, 50.0)]),
        [("2".into(), true)]
    );
    let unpaired = |late_code| [[("a", 100.0, 0.0); 6], [(late_code, 120.0, 0.0); 6]].concat();
    assert_eq!(regressions(&unpaired("a")), []);
    assert_eq!(regressions(&unpaired("b")), [("7".into(), false)]);
}
