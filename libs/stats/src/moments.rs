//! Means, and how far they can be trusted.

use payoff_model::sample::Lane;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// As rounds pile up, batches grow longer, and so outlast longer spells of noise.
const MOST_BATCHES: usize = 16;

/// Batches that vary this much more than their rounds explain show a spell that outlasts a round.
const LONG_SPELL: f64 = 1.5;

/// Noise that strikes a whole batch is likely to last into the next ones, so it counts this many times,
/// which is right if it lasts for three on average.
const SPELL: f64 = 5.0;

/// Noise may be this much alike from one pair to the next, and so count up to nine times.
const MOST_PERSISTENCE: f64 = 0.8;

/// A few pairs cannot show how alike their noise is. So it is taken to be this much...
const ASSUMED_PERSISTENCE: f64 = 0.55;
/// ...with as much weight as this many pairs have.
const WEIGHT_OF_ASSUMPTION: f64 = 12.0;

/// The mean of the middle half.
pub fn trimmed_mean(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let cut = (values.len() + 1) / 4;
    values[cut..values.len() - cut].mean()
}

/// How many times the variance of a mean grows, if each value is this much like the last.
fn widening(persistence: f64) -> f64 {
    (1.0 + persistence) / (1.0 - persistence)
}

fn persistence_for(widening: f64) -> f64 {
    (widening - 1.0) / (widening + 1.0)
}

/// Noise may last on one core or on the whole machine. So a value follows both the last one and the last on its own core.
fn products_of_neighbours(series: &[(f64, Lane)]) -> Vec<f64> {
    let mut products = Vec::new();
    for (last, &(value, lane)) in series.iter().skip(1).enumerate() {
        let on_its_core = series[..=last].iter().rposition(|&(_, other)| other == lane);
        let neighbours = on_its_core.filter(|&place| place != last).into_iter().chain([last]);
        products.extend(neighbours.map(|place| value * series[place].0));
    }
    products
}

/// An estimate, its variance, and that variance's degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    variance: f64,
    freedom: f64,
}

impl Estimate {
    /// Needs at least two values.
    pub fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        Self { mean: values.mean(), variance: values.variance() / count, freedom: count - 1.0 }
    }

    /// The mean without one value in `one_in` at each end, with Yuen's variance. At least two must remain.
    pub fn trimmed(values: impl Iterator<Item = f64>, one_in: usize) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        let (count, cut) = (values.len(), values.len() / one_in);
        let middle = &values[cut..count - cut];
        let pulled_in = values.iter().map(|value| value.clamp(middle[0], middle[middle.len() - 1]));
        let kept = middle.len() as f64;
        let variance = pulled_in.variance() * (count - 1) as f64 / (kept * (kept - 1.0));
        Self { mean: middle.mean(), variance, freedom: kept - 1.0 }
    }

    /// A weighted sum of independent estimates, with Welch and Satterthwaite's degrees of freedom.
    fn combine(terms: &[(f64, Self)]) -> Self {
        let share = |(weight, term): &(f64, Self)| weight * weight * term.variance;
        let variance: f64 = terms.iter().map(share).sum();
        let unevenness: f64 = terms.iter().map(|term| share(term).powi(2) / term.1.freedom).sum();
        Self {
            mean: terms.iter().map(|(weight, term)| weight * term.mean).sum(),
            variance,
            freedom: if unevenness > 0.0 { variance * variance / unevenness } else { 1.0 },
        }
    }

    /// Weighs the strata equally, so that what differs between them is not taken for noise.
    fn within(strata: &[Vec<f64>]) -> Self {
        let weight = 1.0 / strata.len() as f64;
        Self::combine(&strata.iter().map(|stratum| (weight, Self::of(stratum))).collect::<Vec<_>>())
    }

    /// For values that each took so long that they are batches by themselves. `order` gives each one's stratum and
    /// core, as they came. Noise that lasts from one into the next shows as a correlation, which widens the estimate.
    pub fn stratified_series(strata: &[Vec<f64>], order: impl Iterator<Item = (usize, Lane)>) -> Self {
        let mut deviations = Vec::from_iter(strata.iter().map(|stratum| {
            let mean = stratum.mean();
            stratum.iter().map(move |value| value - mean)
        }));
        let series =
            Vec::from_iter(order.filter_map(|(stratum, lane)| Some((deviations[stratum].next()?, lane))));
        let (products, count) = (products_of_neighbours(&series), series.len() as f64);
        let squares: f64 = series.iter().map(|(value, _)| value * value).sum();
        let found = products.iter().sum::<f64>() / squares.max(f64::MIN_POSITIVE);
        // A short series understates it by this much, as Marriott and Pope showed for one neighbour each.
        let seen = found + (products.len() as f64 / (count - 1.0) + 4.0 * found) / count;
        // A second core gives more pairs in the same time. Lasting noise strikes that many more, and is no easier to see.
        let in_a_row = series.iter().filter(|(_, lane)| *lane == Lane::First).count() as f64;
        let [assumed, most] = [ASSUMED_PERSISTENCE, MOST_PERSISTENCE]
            .map(|on_one| persistence_for(widening(on_one) * count / in_a_row));
        let blend = (in_a_row * seen + WEIGHT_OF_ASSUMPTION * assumed) / (in_a_row + WEIGHT_OF_ASSUMPTION);
        let within = Self::within(strata);
        Self { variance: within.variance * widening(blend.clamp(0.0, most)), ..within }
    }

    /// Each stratum holds one value for each round, in order.
    pub fn stratified(strata: &[Vec<f64>]) -> Self {
        let within = Self::within(strata);
        // Noise may strike a round alike, or several in a row, or one stratum only. Rounds, or batches
        // of them, tell its size in every case, and have no more freedom than their number allows.
        let rounds: Vec<_> =
            (0..strata[0].len()).map(|round| strata.iter().map(|stratum| stratum[round]).mean()).collect();
        let batches: Vec<_> =
            rounds.chunks(rounds.len().div_ceil(MOST_BATCHES)).map(Statistics::mean).collect();
        let (by_round, by_batch) = (Self::of(&rounds), Self::of(&batches));
        let between = if by_batch.variance > LONG_SPELL * by_round.variance { by_batch } else { by_round };
        let shared = (between.variance - within.variance).max(0.0);
        Self { mean: within.mean, variance: within.variance + SPELL * shared, freedom: between.freedom }
    }

    /// Of two sound estimates of one mean. Always to take the narrower would add up their chances of missing it.
    pub fn or_much_narrower(self, other: Self) -> Self {
        const USUAL_ERROR_RATE: f64 = 0.01;
        const MUCH: f64 = 0.6;
        if other.half_width(USUAL_ERROR_RATE) < MUCH * self.half_width(USUAL_ERROR_RATE) {
            other
        } else {
            self
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self::combine(&[(1.0, self), (-1.0, other)])
    }

    /// How far from zero it is shown to be.
    pub fn shown_size(self, error_rate: f64) -> f64 {
        (self.mean.abs() - self.half_width(error_rate)).max(0.0)
    }

    /// Half the width of the two-sided interval that misses with chance `error_rate`.
    pub fn half_width(self, error_rate: f64) -> f64 {
        let student = StudentsT::new(0.0, 1.0, self.freedom).expect("degrees of freedom are positive");
        -student.inverse_cdf(error_rate / 2.0) * self.variance.sqrt()
    }
}
