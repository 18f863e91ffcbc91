//! The mean and the worst loss of each value of a variant's parameters, in the order of the values.

use anyhow::Result;
use payoff_analysis::changes;
use payoff_model::param;
use payoff_model::ranking::{RankedValue, Ranking};
use payoff_model::report::Report;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{ALARM, Area, Backend, INK, KeyEntry, LOSS, MUTED, Plot, Spot, chart, font};

const MOST_TICKS: usize = 9;

pub struct Values<'a> {
    ranking: &'a Ranking,
    /// Each with the comparison that it leads to.
    values: Vec<(&'a RankedValue, i64)>,
}

impl<'a> Values<'a> {
    pub fn of(report: &Report, ranking: &'a Ranking) -> Self {
        let with_link = |variant: &str| {
            let value = ranking.value(variant)?;
            let first = || {
                report
                    .comparisons
                    .iter()
                    .find(|each| each.variant == variant && each.target == ranking.target)
            };
            Some((
                value,
                value.worst_loss.as_ref().map(|loss| loss.comparison).or_else(|| Some(first()?.id))?,
            ))
        };
        Self { ranking, values: report.origin.variant_names().into_iter().filter_map(with_link).collect() }
    }

    fn is_picked(&self, value: &RankedValue) -> bool {
        self.ranking.best.iter().any(|best| best.variant == value.variant)
    }

    fn axes(&self) -> [Axis; 2] {
        let values = || self.values.iter().map(|(value, _)| value);
        let joined = |words: Vec<String>| words.join(", ");
        let labels =
            values().map(|value| joined(value.variant_params.values().map(ToString::to_string).collect()));
        let names = joined(self.ranking.values[0].variant_params.keys().cloned().collect());
        let ends = values()
            .flat_map(|value| [value.low, value.high, value.worst_loss.as_ref().map(|loss| loss.speedup)]);
        let cost = format!("change in {}", changes::cost_name(self.ranking.evidence));
        [Axis::places(&names, labels.collect(), MOST_TICKS), Axis::changes(&cost, ends.flatten())]
    }
}

impl Plot for Values<'_> {
    fn caption(&self) -> [String; 2] {
        let Ranking { name, target, evidence, .. } = self.ranking;
        [
            format!("The values of {name} on {target}"),
            format!("Change in {}. A rise is a loss.", evidence.describe()),
        ]
    }

    fn key(&self) -> Vec<KeyEntry> {
        let mut key = vec![
            KeyEntry::new("●", INK, "mean"),
            KeyEntry::new("★", INK, "picked"),
            KeyEntry::new("▲", LOSS, "worst loss"),
        ];
        let has_fault = self.values.iter().any(|(value, _)| value.speedup.is_none());
        key.extend(has_fault.then(|| KeyEntry::new("✕", ALARM, "wrong or failed")));
        key
    }

    fn height(&self) -> u32 {
        270
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let [x, y] = self.axes();
        let mut chart = chart(area, x, y, [62, 0])?;
        chart.draw_series([PathElement::new([(f64::MIN, 1.0), (f64::MAX, 1.0)], MUTED)])?;
        let mut spots = Vec::new();
        for (place, &(value, comparison)) in self.values.iter().enumerate() {
            let (x, mut title) = (place as f64, param::describe(&value.variant_params));
            let whisker = value.low.zip(value.high).map(|(low, high)| [(x, 1.0 / low), (x, 1.0 / high)]);
            chart.draw_series(whisker.map(|ends| PathElement::new(ends, INK)))?;
            let (shape, colour) = match value.speedup {
                None => ("✕", ALARM),
                Some(_) => (if self.is_picked(value) { "★" } else { "●" }, INK),
            };
            let at = chart.backend_coord(&(x, value.speedup.map_or(1.0, f64::recip)));
            area.draw_text(shape, &font(13, colour, HPos::Center), at)?;
            title.extend(value.speedup.map(|speedup| format!("\nmean {}", changes::of_speedup(speedup))));
            if let Some(loss) = &value.worst_loss {
                area.draw_text(
                    "▲",
                    &font(10, LOSS, HPos::Center),
                    chart.backend_coord(&(x, 1.0 / loss.speedup)),
                )?;
                title =
                    format!("{title}\nworst loss {} in {}", changes::of_speedup(loss.speedup), loss.kernel);
            }
            spots.push(Spot::around(at, comparison, title));
        }
        Ok(spots)
    }
}
