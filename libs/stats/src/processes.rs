//! Each process's own time, for looking at.

use payoff_model::sample::Samples;

use crate::speedup::Reduction;

#[derive(Clone, Copy, Debug)]
pub struct ProcessTime {
    pub call_ns: f64,
    /// Its code's offset in a cache line, out of `placements` evenly spaced ones.
    pub placement: usize,
    pub placements: usize,
}

/// For each pair, the baseline's and the variant's, reduced as the verdict's were.
pub fn times(samples: &Samples, margin: f64) -> Vec<[ProcessTime; 2]> {
    let (reduction, design) = (Reduction::choose(samples, margin), samples.design);
    let times = samples.pairs.iter().map(|pair| {
        let time = |sign: f64, layout: usize, placements: usize| ProcessTime {
            call_ns: (reduction.log_level(pair) + sign * reduction.log_speedup(pair) / 2.0).exp()
                / design.calls as f64,
            placement: layout % placements,
            placements,
        };
        [
            time(1.0, pair.layout, design.baseline_placements),
            time(-1.0, pair.layout + design.rotation, design.variant_placements),
        ]
    });
    times.collect()
}
