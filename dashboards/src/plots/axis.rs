//! An axis whose ticks are where a reader would put them.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

#[derive(Clone)]
pub struct Axis {
    pub name: String,
    range: Range<f64>,
    is_log: bool,
    ticks: Vec<(f64, String)>,
}

/// Every so many, so that at most `most` are left.
fn thinned<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let stride = items.len().div_ceil(most).max(1);
    items.into_iter().step_by(stride).collect()
}

fn round_numbers(range: &Range<f64>, is_log: bool) -> Vec<f64> {
    if is_log && range.end / range.start > 6.0 {
        let decades = range.start.log10().floor() as i32..=range.end.log10().ceil() as i32;
        let leads: &[f64] = if range.end / range.start > 400.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let all = decades.flat_map(|decade| leads.iter().map(move |lead| lead * 10f64.powi(decade)));
        return thinned(all.filter(|tick| range.contains(tick)).collect(), 9);
    }
    let rough = (range.end - range.start) / 7.0;
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|lead| lead * power)
        .find(|step| *step >= rough)
        .unwrap_or(10.0 * power);
    ((range.start / step).ceil() as i64..=(range.end / step).floor() as i64)
        .map(|index| index as f64 * step)
        .collect()
}

/// Without the dust of binary fractions.
pub fn plain(value: f64) -> String {
    format!("{value:.9}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// "20k" for 20000.
pub fn brief(value: f64) -> String {
    let mut units = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter();
    let (scale, unit) = units.find(|(scale, _)| value.abs() >= *scale).unwrap_or((1.0, ""));
    plain(value / scale) + unit
}

impl Axis {
    /// Holds `values` with a little room. A log axis spans at least 4%, so that noise does not look like a change.
    pub fn spanning(
        name: &str,
        values: impl IntoIterator<Item = f64>,
        is_log: bool,
        label: impl Fn(f64) -> String,
    ) -> Self {
        let (least, most) = values
            .into_iter()
            .fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)));
        let range = if is_log {
            let room = (most / least).powf(0.06).max(1.02);
            least / room..most * room
        } else {
            let room = if most > least { (most - least) * 0.05 } else { 1.0 };
            least - room..most + room
        };
        let ticks = round_numbers(&range, is_log).into_iter().map(|tick| (tick, label(tick))).collect();
        Self { name: name.to_owned(), range, is_log, ticks }
    }

    /// The variant's cost over the baseline's, for these speedups. It always holds "no change".
    pub fn changes(name: &str, speedups: impl IntoIterator<Item = f64>) -> Self {
        let label = |ratio: f64| match plain((ratio - 1.0) * 100.0) {
            percent if percent.ends_with("-0") || percent == "0" => "0%".to_owned(),
            percent if ratio > 1.0 => format!("+{percent}%"),
            percent => format!("{percent}%"),
        };
        let mut axis = Self::spanning(name, speedups.into_iter().map(f64::recip).chain([1.0]), true, label);
        // Beside large gains, a loss of under 100% would have no tick.
        let has_room =
            |tick: &f64| axis.range.contains(tick) && tick.log(axis.range.end / axis.range.start) > 0.07;
        let loss = [1.5, 1.25]
            .into_iter()
            .find(has_room)
            .filter(|_| axis.ticks.iter().all(|(tick, _)| *tick < 1.001));
        axis.ticks.extend(loss.map(|tick| (tick, label(tick))));
        axis
    }

    /// One unit for each label, which stands at a whole number.
    pub fn places(name: &str, labels: Vec<String>, most_ticks: usize) -> Self {
        let range = -0.5..labels.len() as f64 - 0.5;
        let ticks = labels.into_iter().enumerate().map(|(place, label)| (place as f64, label)).collect();
        Self { name: name.to_owned(), range, is_log: false, ticks: thinned(ticks, most_ticks.max(1)) }
    }

    pub fn blank() -> Self {
        Self { name: String::new(), range: 0.0..1.0, is_log: false, ticks: Vec::new() }
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.range.start, self.range.end)
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let scale = |value: f64| if self.is_log { value.ln() } else { value };
        let share = (scale(self.clamp(*value)) - scale(self.range.start))
            / (scale(self.range.end) - scale(self.range.start));
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().map(|(tick, _)| *tick).filter(|_| hint.max_num_points() > 0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|(tick, _)| tick.total_cmp(value).is_eq());
        tick.map(|(_, label)| label.clone()).unwrap_or_default()
    }
}
