//! Finds steps in a noisy series with outliers.
//!
//! This is penalised segmentation under the biweight loss, after Fearnhead and Rigaill, "Changepoint Detection
//! in the Presence of Outliers" (2019). A point's squared error is capped, so a few wild ones never pay for a step.

use statrs::statistics::{Data, Median, Statistics};

/// In standard deviations.
const OUTLIER: f64 = 3.0;
/// The spacing of the levels that are tried, in standard deviations.
const GRAIN: f64 = 0.25;
/// Turns a normal sample's median absolute deviation into its standard deviation.
const MAD_TO_DEVIATION: f64 = 1.4826;

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Data::new(Vec::from_iter(values)).median()
}

/// The best segmentation, by dynamic programming over a grid of levels near the data.
fn segment(values: &[f64], deviation: f64, penalty: f64) -> Vec<usize> {
    let cell = |value: f64| (value / deviation / GRAIN).round() as i64;
    let mut cells: Vec<_> = values.iter().flat_map(|&value| cell(value) - 4..=cell(value) + 4).collect();
    cells.sort_unstable();
    cells.dedup();
    // For each level: the least cost of a segmentation that ends on it, and where its last segment starts.
    let mut paths = vec![(0.0, 0); cells.len()];
    let mut best = vec![(0.0, 0)];
    for (index, value) in values.iter().enumerate() {
        let fresh = best[index].0 + penalty;
        for (path, &cell) in paths.iter_mut().zip(&cells) {
            if fresh < path.0 {
                *path = (fresh, index);
            }
            path.0 += (value / deviation - cell as f64 * GRAIN).powi(2).min(OUTLIER * OUTLIER);
        }
        best.extend(paths.iter().copied().min_by(|a, b| a.0.total_cmp(&b.0)));
    }
    let starts = std::iter::successors(Some(values.len()), |&end| (end > 0).then(|| best[end].1));
    let mut starts: Vec<_> = starts.filter(|&start| start > 0 && start < values.len()).collect();
    starts.reverse();
    starts
}

/// The stretches that steps at `starts` cut `values` into.
pub fn stretches<'a>(values: &'a [f64], starts: &[usize]) -> Vec<&'a [f64]> {
    let bounds = [&[0], starts, &[values.len()]].concat();
    bounds.windows(2).map(|pair| &values[pair[0]..pair[1]]).collect()
}

/// The noise around a fit, and the factor by which its persistence inflates the variance of a mean.
fn residual_noise(values: &[f64], starts: &[usize], rough: f64) -> (f64, f64) {
    let centred = |stretch: &[f64]| {
        let level = median(stretch.iter().copied());
        stretch
            .iter()
            .map(|value| value - level)
            .filter(|error| error.abs() < (OUTLIER + 1.0) * rough)
            .collect::<Vec<_>>()
    };
    let errors: Vec<_> = stretches(values, starts).into_iter().flat_map(centred).collect();
    let squares: f64 = errors.iter().map(|error| error * error).sum();
    let correlation = errors.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / squares;
    let correlation = if correlation > 0.0 { correlation.min(0.7) } else { 0.0 };
    let freedom = errors.len().saturating_sub(starts.len() + 1).max(1);
    ((squares / freedom as f64).sqrt(), (1.0 + correlation) / (1.0 - correlation))
}

/// The standard deviation of the noise, from neighbours' differences, which show it whatever the steps.
fn rough_deviation(values: &[f64], least: f64) -> f64 {
    let differences = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    (median(differences) * MAD_TO_DEVIATION / 2f64.sqrt()).max(least / 8.0)
}

/// Noise that was estimated from few points may be larger than it looks.
fn allowing_for_few(deviation: f64, count: usize) -> f64 {
    deviation * (1.0 + 4.0 / count as f64)
}

/// The standard deviation of the noise around the steps that [`detect`] found, on the large side.
pub fn noise(values: &[f64], starts: &[usize], least: f64) -> f64 {
    let rough = rough_deviation(values, least);
    allowing_for_few(residual_noise(values, starts, rough).0.max(rough), values.len())
}

/// How many of a stretch's values, from the one beside a step outwards, could belong to the step's other side.
/// The last never does, or there would be no step.
pub fn doubtful(outwards: &[f64], [own, other]: [f64; 2], deviation: f64) -> usize {
    /// The rise in squared error at which a place is ruled out.
    const RULED_OUT: f64 = 14.0;
    let mut cost = 0.0;
    let costs = outwards[..outwards.len() - 1].iter().map(|value| {
        let [from_own, from_other] = [own, other].map(|level| ((value - level) / deviation).powi(2));
        // An outlier says nothing of where the step is.
        if from_own.min(from_other) < (OUTLIER + 1.0).powi(2) {
            cost += from_other - from_own;
        }
        cost
    });
    let costs = Vec::from_iter(costs.take_while(|cost| *cost < 2.0 * RULED_OUT));
    costs.iter().rposition(|cost| *cost < RULED_OUT).map_or(0, |index| index + 1)
}

/// The indices at which a new level starts. Steps smaller than `least` are passed over.
pub fn detect(values: &[f64], least: f64) -> Vec<usize> {
    if values.len() < 4 {
        return Vec::new();
    }
    let (count, floor) = (values.len() as f64, least / 8.0);
    let rough = rough_deviation(values, least);
    // More than one outlier costs, so that a step needs two points beyond it.
    let penalty = (2.0 * count.ln() + 4.0).max(OUTLIER * OUTLIER + 4.0);
    let (deviation, persistence) = residual_noise(values, &segment(values, rough, 1.5 * penalty), rough);
    let deviation = allowing_for_few(deviation.max(floor), values.len());
    let mut starts = segment(values, deviation, penalty * persistence);
    loop {
        let levels: Vec<_> =
            stretches(values, &starts).into_iter().map(|each| median(each.iter().copied())).collect();
        let sizes: Vec<_> = levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let smallest = Statistics::min(&sizes);
        match sizes.iter().position(|&size| size <= smallest && size < least) {
            Some(index) => drop(starts.remove(index)),
            None => return starts,
        }
    }
}
