//! Figures that span a sweep's comparisons.

use indexmap::IndexMap;
use payoff_model::report::{Comparison, Mean, Search};
use payoff_model::run::Finding;
use payoff_model::sweep::Sweep;
use statrs::statistics::Statistics;

use crate::crossover;

fn grouped<'a, K: Eq + std::hash::Hash>(
    comparisons: &'a [Comparison],
    key: impl Fn(&'a Comparison) -> K,
) -> impl Iterator<Item = Vec<&'a Comparison>> {
    let mut groups: IndexMap<K, Vec<&Comparison>> = IndexMap::new();
    for comparison in comparisons {
        groups.entry(key(comparison)).or_default().push(comparison);
    }
    groups.into_values()
}

/// Tells the points that a sweep asked for from those that a search added, which crowd around a flip and would pull a mean towards 1.
pub fn planned(sweep: &Sweep) -> impl Fn(&Comparison) -> bool {
    let grids = sweep.kernels.iter().filter_map(|kernel| {
        let (param, _) = kernel.searched()?;
        Some((&kernel.name, (param, kernel.params[param].first_values())))
    });
    let grids: IndexMap<_, _> = grids.collect();
    move |each| grids.get(&each.kernel).is_none_or(|(param, grid)| grid.contains(&each.params[*param]))
}

/// A mean for each target and variant. Its interval is the mean of the intervals' ends,
/// which allows for their errors all lying on one side.
pub fn means(sweep: &Sweep, comparisons: &[Comparison]) -> Vec<Mean> {
    let is_planned = planned(sweep);
    let mean_of = |mut group: Vec<&Comparison>| {
        group.retain(|each| is_planned(each));
        let mean = |figure: fn(&Finding) -> Option<f64>| {
            group.iter().filter_map(|each| figure(&each.finding)).geometric_mean()
        };
        let counted = group.iter().filter(|each| each.finding.speedup.is_some()).count();
        (counted > 0).then(|| Mean {
            target: group[0].target.clone(),
            variant: group[0].variant.clone(),
            evidence: group[0].evidence,
            speedup: mean(|finding| finding.speedup),
            low: mean(|finding| finding.low),
            high: mean(|finding| finding.high),
            comparisons: counted,
            left_out: group.len() - counted,
        })
    };
    grouped(comparisons, |each| (&each.target, &each.variant)).filter_map(mean_of).collect()
}

pub fn searches(sweep: &Sweep, comparisons: &[Comparison]) -> Vec<Search> {
    let mut searches = Vec::new();
    for group in grouped(comparisons, |each| (&each.target, &each.kernel, &each.variant)) {
        let first = group[0];
        let kernel = sweep.kernels.iter().find(|kernel| kernel.name == first.kernel);
        let Some((param, _)) = kernel.and_then(|kernel| kernel.searched()) else { continue };
        for line in crossover::lines(param, group.iter().map(|each| (&each.params, each.finding.verdict))) {
            let mut fixed = line.point.clone();
            fixed.shift_remove(param);
            searches.push(Search {
                kernel: first.kernel.clone(),
                target: first.target.clone(),
                variant: first.variant.clone(),
                param: param.to_owned(),
                fixed,
                points: line.verdicts.len(),
                crossovers: line.crossovers(),
            });
        }
    }
    searches
}
