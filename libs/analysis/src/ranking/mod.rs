//! Ranks the values of a variant's parameters on each target, and says whether the best is worth having.

pub mod wording;

use indexmap::{IndexMap, IndexSet};
use payoff_model::build::Built;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::ranking::{Advice, BestValue, Loss, RankedValue, Ranking};
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::tuning::{Setting, Tuning};
use payoff_stats::mean;

use crate::faults;
use crate::group::Group;

/// With fewer, leaving one out says next to nothing.
const FEWEST_WORKLOADS_TO_CROSS_CHECK: usize = 3;

/// The candidate with the best mean, among those with the fewest failures. The first wins a tie.
pub fn best<'a, Key>(candidates: impl Iterator<Item = (Key, Vec<&'a Finding>)>) -> Option<(Key, f64)> {
    let scored = candidates.filter_map(|(key, findings)| {
        let speedups = Vec::from_iter(findings.iter().filter_map(|finding| finding.speedup));
        Some((key, findings.len() - speedups.len(), mean::geometric(speedups)?))
    });
    let (key, _, speedup) = scored.min_by(|a, b| a.1.cmp(&b.1).then(b.2.total_cmp(&a.2)))?;
    Some((key, speedup))
}

/// Each workload gets the value that is best for the others, or the baseline if that is. So it had no say in its value.
fn speedup_elsewhere(values: &[&Group<'_>]) -> Option<f64> {
    let by_workload = |group: &Group<'_>| {
        let mut logs = IndexMap::<String, Vec<f64>>::new();
        for each in &group.comparisons {
            logs.entry(each.kernel.clone()).or_default().extend(each.finding.speedup.map(f64::ln));
        }
        let total: f64 = logs.values().flatten().sum();
        (logs, total)
    };
    let values = Vec::from_iter(values.iter().copied().map(by_workload));
    let workloads = &values.first()?.0;
    let held_out = workloads.iter().flat_map(|(name, points)| {
        let scored = values.iter().filter_map(|(logs, total)| {
            let own = logs.get(name)?;
            Some((total - own.iter().sum::<f64>(), own))
        });
        // Sums in another order differ in their last bits, which is no gain.
        let chosen = scored.rev().filter(|(others, _)| *others > 1e-9).max_by(|a, b| a.0.total_cmp(&b.0));
        chosen.map_or_else(|| vec![0.0; points.len()], |(_, own)| own.clone())
    });
    mean::geometric(held_out.map(f64::exp)).filter(|_| workloads.len() >= FEWEST_WORKLOADS_TO_CROSS_CHECK)
}

/// The baseline's and the variant's, once for each workload.
fn builds<'a>(index: &BuildIndex<'a>, rows: &[&'a Comparison]) -> Vec<Option<[&'a Built; 2]>> {
    let both =
        |each: &&'a Comparison| Some([index.get(each, &each.baseline)?, index.get(each, &each.variant)?]);
    let mut all = Vec::from_iter(rows.iter().map(both));
    all.dedup_by_key(|sides| sides.map(|[_, variant]| std::ptr::from_ref(variant)));
    all
}

fn ranked(
    report: &Report,
    setting: &Setting,
    group: &Group<'_>,
    builds: &[Option<[&Built; 2]>],
) -> RankedValue {
    let mean = group.mean(report).filter(|_| faults::miscompiled_targets(report, group.variant).is_empty());
    let built = || builds.iter().flatten();
    let compile_time = |[_, variant]: &[&Built; 2]| {
        variant
            .compile_time
            .as_ref()
            .map(|time| time.ratio)
            .or(variant.compile_estimate.map(|time| time.ratio))
    };
    let timed =
        built().filter(|sides| compile_time(sides).is_some() || sides[0].code_hash != sides[1].code_hash);
    RankedValue {
        variant: setting.variant.clone(),
        variant_params: setting.params.clone(),
        speedup: mean.map(|mean| mean.speedup),
        low: mean.map(|mean| mean.low),
        high: mean.map(|mean| mean.high),
        worst_loss: group.extreme(Verdict::Slower).map(|(speedup, each)| Loss {
            comparison: each.id,
            kernel: each.kernel.clone(),
            params: each.params.clone(),
            speedup,
        }),
        size: mean::geometric(
            built().map(|[old, new]| new.code_bytes.max(1) as f64 / old.code_bytes.max(1) as f64),
        ),
        compile_time: timed.map(compile_time).collect::<Option<Vec<_>>>().and_then(mean::geometric),
        broken: group.comparisons.iter().filter(|each| each.finding.verdict.is_broken()).count(),
        same_code_as: None,
    }
}

fn advice(value: &RankedValue, group: &Group<'_>, speedup_elsewhere: Option<f64>) -> Advice {
    match value.low {
        None if value.broken < group.comparisons.len() || !group.miscompiles().is_empty() => {
            Advice::Miscompiled
        }
        Some(low) if low > 1.0 && group.count(Verdict::Faster) > 0 => {
            if speedup_elsewhere.is_none_or(|speedup| speedup > 1.0) {
                Advice::Recommended
            } else {
                Advice::DoesNotCarryOver
            }
        }
        None | Some(_) => Advice::NoGain,
    }
}

fn ranking(
    report: &Report,
    tuning: &Tuning,
    on_target: &[Group<'_>],
    index: &BuildIndex<'_>,
) -> Option<Ranking> {
    let group_of = |setting: &Setting| {
        on_target.iter().find(|group| group.variant == setting.variant && !group.comparisons.is_empty())
    };
    let (mut values, mut groups, mut codes) = (Vec::new(), Vec::new(), IndexMap::new());
    for (setting, group) in tuning.settings.iter().filter_map(|setting| Some((setting, group_of(setting)?))) {
        let builds = builds(index, &group.comparisons);
        let code: Option<Vec<_>> = builds.iter().map(|sides| Some(&(*sides)?[1].code_hash)).collect();
        let first = code.map(|code| *codes.entry(code).or_insert(&setting.variant));
        let same_code_as = first.filter(|first| **first != setting.variant).cloned();
        values.push(RankedValue { same_code_as, ..ranked(report, setting, group, &builds) });
        groups.push(group);
    }
    let target = groups.get(1)?.target;
    let sound = values.iter().zip(&groups).filter(|(value, _)| value.speedup.is_some());
    let speedup_elsewhere = speedup_elsewhere(&Vec::from_iter(sound.map(|(_, group)| *group)));
    let best = report.picks.iter().filter(|pick| pick.target == target.name).find_map(|pick| {
        let place = values.iter().position(|value| value.variant == pick.variant)?;
        Some(BestValue {
            variant: pick.variant.clone(),
            variant_params: values[place].variant_params.clone(),
            first_speedup: pick.first_speedup,
            speedup_elsewhere,
            advice: advice(&values[place], groups[place], speedup_elsewhere),
        })
    });
    values.sort_by(|a, b| b.speedup.unwrap_or(0.0).total_cmp(&a.speedup.unwrap_or(0.0)));
    // Until the fresh samples are all in, the pick's mean is of only some workloads.
    let best = best.filter(|_| report.unfinished == 0);
    Some(Ranking {
        name: tuning.name().to_owned(),
        target: target.name.clone(),
        evidence: groups[0].evidence(),
        values,
        best,
    })
}

/// The report must have its means.
pub fn rankings(report: &Report) -> Vec<Ranking> {
    let Some(plan) = report.origin.plan().filter(|plan| !plan.sweep.tunings.is_empty()) else {
        return Vec::new();
    };
    let (groups, index) = (Group::all(report), BuildIndex::new(report));
    let of_tuning = |tuning| {
        let targets = groups.chunk_by(|a, b| a.target.name == b.target.name);
        Vec::from_iter(targets.filter_map(|on_target| ranking(report, tuning, on_target, &index)))
    };
    plan.sweep.tunings.iter().flat_map(of_tuning).collect()
}

/// Every group but the values that a ranking has passed over and that are not miscompiled.
pub fn telling_groups(report: &Report) -> Vec<Group<'_>> {
    let passed_over = IndexSet::<[&str; 2]>::from_iter(report.rankings.iter().flat_map(|ranking| {
        let others = ranking
            .values
            .iter()
            .filter(|value| ranking.best.iter().any(|best| best.variant != value.variant));
        others.map(|value| [&*ranking.target, &*value.variant])
    }));
    let mut groups = Group::all(report);
    groups.retain(|group| {
        !passed_over.contains(&[&*group.target.name, group.variant]) || !group.miscompiles().is_empty()
    });
    groups
}
