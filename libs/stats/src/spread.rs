//! How much the speedup depends on where each side's code lands.

use payoff_model::finding::Spread;
use payoff_model::sample::Samples;
use statrs::statistics::Statistics;

use crate::moments::Estimate;
use crate::speedup::Reduction;

/// One side's log time at each of its placements. `sign` is 1 for the baseline and -1 for the variant.
fn by_placement(samples: &Samples, reduction: Reduction, placements: usize, sign: f64) -> Vec<Estimate> {
    let mut times = vec![Vec::new(); placements];
    for round in samples.pairs.chunks(samples.design.round_size) {
        // Centring on the round takes out drift that is slower than a round.
        let centre = round.iter().map(|pair| reduction.log_level(pair)).mean();
        for pair in round {
            let time = reduction.log_level(pair) + sign * reduction.log_speedup(pair) / 2.0;
            times[pair.layout % placements].push(time - centre);
        }
    }
    times.iter().map(|times| Estimate::of(times)).collect()
}

/// Two real builds land independently, so every baseline placement meets every variant placement.
pub fn spread(samples: &Samples, reduction: Reduction, margin: f64) -> Spread {
    let baselines = by_placement(samples, reduction, samples.design.baseline_placements, 1.0);
    let variants = by_placement(samples, reduction, samples.design.variant_placements, -1.0);
    let mut meetings: Vec<_> = baselines
        .iter()
        .flat_map(|baseline| variants.iter().map(|variant| baseline.minus(*variant)))
        .collect();
    meetings.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    let error_rate = 0.1 / meetings.len() as f64;
    let shown = |sign: f64| {
        let mut beyond_margin = meetings.iter().filter(|meeting| sign * meeting.mean > margin);
        beyond_margin.any(|meeting| sign * meeting.mean > meeting.half_width(error_rate))
    };
    Spread {
        least: meetings[0].mean.exp(),
        most: meetings[meetings.len() - 1].mean.exp(),
        sign_depends: shown(1.0) && shown(-1.0),
    }
}
