//! Each variant's mean speedup on each target, with its interval.

use anyhow::Result;
use payoff_model::figures;
use payoff_model::report::{Mean, Report};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::{Area, Backend, GAIN, HEAD, INK, LOSS, MUTED, Plot, Spot, chart, font, shorten};

const MOST_ROWS: usize = 60;
const ROW: u32 = 26;

/// The last row first, since a chart's rows go up.
pub struct Targets<'a>(Vec<&'a Mean>);

impl<'a> Targets<'a> {
    pub fn of(report: &'a Report) -> Option<Self> {
        (!report.means.is_empty()).then(|| Self(report.means.iter().take(MOST_ROWS).rev().collect()))
    }
}

impl Plot for Targets<'_> {
    fn caption(&self) -> [String; 2] {
        [
            "Mean speedup on each target".into(),
            "Geometric means, with 95% intervals where measured. Only measured rows are time.".into(),
        ]
    }

    fn height(&self) -> u32 {
        HEAD as u32 + 56 + ROW * self.0.len() as u32
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        // An interval with no real ends runs off the plot, and does not set its scale.
        let ends = self
            .0
            .iter()
            .flat_map(|mean| [mean.low.max(mean.speedup / 4.0), mean.high.min(mean.speedup * 4.0)]);
        let labels = self
            .0
            .iter()
            .map(|mean| format!("{} on {}", shorten(&mean.variant, 18), shorten(&mean.target, 16)))
            .collect();
        let plot_area = area.margin(0, 0, 0, 110);
        let mut chart =
            chart(&plot_area, Axis::speedups(ends), Axis::places("", labels, MOST_ROWS), [220, 2])?;
        chart.draw_series([PathElement::new([(1.0, -0.5), (1.0, self.0.len() as f64)], MUTED)])?;
        for (row, mean) in self.0.iter().enumerate() {
            let (y, (shape, colour)) = (
                row as f64,
                match (mean.low > 1.0, mean.high < 1.0) {
                    (true, _) => ("▲", GAIN),
                    (_, true) => ("▼", LOSS),
                    _ => ("○", MUTED),
                },
            );
            chart.draw_series([PathElement::new([(mean.low, y), (mean.high, y)], colour.stroke_width(2))])?;
            let at = chart.backend_coord(&(mean.speedup, y));
            area.draw_text(shape, &font(12, colour, HPos::Center), at)?;
            let gaps = if mean.left_out > 0 { " ✕" } else { "" };
            area.draw_text(
                &format!("{} {}{gaps}", figures::speedup(mean.speedup), mean.evidence),
                &font(11, INK, HPos::Left),
                (474, at.1),
            )?;
        }
        Ok(Vec::new())
    }
}
