//! The speedup along one parameter, with a curve for each value of another, and where each one flips.

use anyhow::Result;
use payoff_analysis::slice::Slice;
use payoff_model::finding::Verdict;
use payoff_model::param;
use payoff_model::report::Crossover;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, plain};
use super::{
    Area, Backend, HOLLOW_SHAPES, MUTED, Plot, SERIES, SHAPES, Spot, chart, font, legend, legend_height,
    slice_title, tooltip,
};

pub struct Curves<'a> {
    slice: &'a Slice<'a>,
    name: &'a str,
    places: Vec<f64>,
    /// Places on the slice's `y`: all of them, or as many as can be told apart.
    lines: Vec<usize>,
}

impl<'a> Curves<'a> {
    pub fn of(slice: &'a Slice<'a>) -> Option<Self> {
        let (x, count) = (slice.x.as_ref()?, slice.cells.len());
        let shown = count.min(SERIES.len());
        let lines = (0..shown).map(|index| index * (count - 1) / (shown - 1).max(1)).collect();
        slice.cells.iter().flatten().flatten().find(|each| each.finding.speedup.is_some())?;
        Some(Self { slice, name: &x.name, places: x.numbers()?, lines })
    }

    fn label(&self, line: usize) -> Option<String> {
        self.slice.y.as_ref().map(|y| format!("{}={}", y.name, y.values[line]))
    }

    /// Each curve's crossovers, in words.
    pub fn crossovers(&self) -> Vec<String> {
        let describe = |&line: &usize| {
            let flips: Vec<_> = self
                .slice
                .crossovers(line)
                .iter()
                .map(|flip| {
                    format!(
                        "{} from {} between {} and {}",
                        payoff_analysis::changes::flip(flip, self.slice.first.evidence),
                        self.name,
                        flip.low,
                        flip.high
                    )
                })
                .collect();
            let label = self.label(line).map(|label| label + ": ").unwrap_or_default();
            (!flips.is_empty()).then(|| label + &flips.join("; "))
        };
        self.lines.iter().filter_map(describe).collect()
    }
}

impl Plot for Curves<'_> {
    fn caption(&self) -> [String; 2] {
        let Slice { first, held, .. } = self.slice;
        [
            slice_title(first),
            format!(
                "Speedup in {}. Hollow: undecided. ↔ crossover. {}",
                first.evidence.describe(),
                param::describe(held)
            ),
        ]
    }

    fn height(&self) -> u32 {
        340
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let curve = |line: usize| {
            let cells = self.places.iter().zip(&self.slice.cells[line]);
            cells.filter_map(|(&x, cell)| Some((x, (*cell)?, (*cell)?.finding.speedup?)))
        };
        let (least, most) = (self.places[0], self.places[self.places.len() - 1]);
        let x = Axis::spanning(self.name, [least, most], least > 0.0 && most / least >= 16.0, plain);
        let y = Axis::speedups(self.lines.iter().flat_map(|&line| curve(line)).map(|(.., speedup)| speedup));
        let entries: Vec<_> = (0..)
            .zip(&self.lines)
            .filter_map(|(index, &line)| {
                Some((format!("{} {}", SHAPES[index], self.label(line)?), SERIES[index]))
            })
            .collect();
        let mut chart = chart(area, x.clone(), y, [64, legend_height(entries.len())])?;
        chart.draw_series([PathElement::new([(x.clamp(f64::MIN), 1.0), (x.clamp(f64::MAX), 1.0)], MUTED)])?;
        let mut spots = Vec::new();
        for (index, &line) in self.lines.iter().enumerate() {
            let colour = SERIES[index];
            chart.draw_series([PathElement::new(
                curve(line).map(|(x, _, y)| (x, y)).collect::<Vec<_>>(),
                colour.stroke_width(2),
            )])?;
            for Crossover { low, high, .. } in self.slice.crossovers(line) {
                let [(left, level), (right, _)] =
                    [low, high].map(|end| chart.backend_coord(&(end.number().unwrap_or(least), 1.0)));
                area.draw(&Rectangle::new(
                    [(left, level - 7), (right, level + 7)],
                    colour.mix(0.2).filled(),
                ))?;
                area.draw_text("↔", &font(12, colour, HPos::Center), (i32::midpoint(left, right), level))?;
            }
            for (x, comparison, speedup) in curve(line) {
                let finding = &comparison.finding;
                chart.draw_series(
                    finding
                        .low
                        .zip(finding.high)
                        .map(|(low, high)| PathElement::new([(x, low), (x, high)], colour)),
                )?;
                let shapes = if finding.verdict == Verdict::Inconclusive { HOLLOW_SHAPES } else { SHAPES };
                let at = chart.backend_coord(&(x, speedup));
                area.draw_text(shapes[index], &font(11, colour, HPos::Center), at)?;
                spots.push(Spot::around(at, comparison.id, tooltip(comparison)));
            }
        }
        legend(area, &entries)?;
        Ok(spots)
    }
}
