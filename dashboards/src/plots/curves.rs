//! The change in cost along one parameter, with a curve for each value of another, and where each one flips.

use anyhow::Result;
use payoff_analysis::changes;
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Crossover};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, brief};
use super::canvas::{
    ALARM, Area, Backend, Chart, GAIN, HOLLOW_SHAPES, KeyEntry, LOSS, MUTED, Plot, SERIES, SHAPES, Spot,
    chart, font,
};
use super::panel::{Panel, readout};
use crate::html::mark;

/// Those of one curve that are put in words.
const MOST_FLIPS: usize = 3;

pub struct Curves<'a> {
    panel: &'a Panel<'a>,
    name: &'a str,
    places: Vec<f64>,
    /// Places on the slice's `y`: all of them, or as many as can be told apart.
    lines: Vec<usize>,
}

impl<'a> Curves<'a> {
    pub fn of(panel: &'a Panel<'a>) -> Option<Self> {
        let (x, count) = (panel.slice.x.as_ref()?, panel.slice.cells.len());
        let shown = count.min(SERIES.len());
        let lines = (0..shown).map(|index| index * (count - 1) / (shown - 1).max(1)).collect();
        Some(Self { panel, name: &x.name, places: x.numbers()?, lines })
    }

    fn label(&self, line: usize) -> Option<String> {
        self.panel.slice.y.as_ref().map(|y| format!("{}={}", y.name, y.values[line]))
    }

    /// Each curve's crossovers, in words.
    pub fn crossovers(&self) -> Vec<String> {
        let slice = &self.panel.slice;
        let words = |flip: &Crossover| {
            let change = changes::flip(flip, slice.first.evidence);
            format!("{change} from {} between {} and {}", self.name, flip.low, flip.high)
        };
        let describe = |&line: &usize| {
            let flips = slice.crossovers(line);
            let label = self.label(line).map(|label| label + ": ").unwrap_or_default();
            match flips.len() {
                0 => None,
                1..=MOST_FLIPS => Some(label + &Vec::from_iter(flips.iter().map(words)).join("; ")),
                many => Some(format!("{label}the verdict flips {many} times along {}", self.name)),
            }
        };
        self.lines.iter().filter_map(describe).collect()
    }

    fn points(&self, line: usize) -> impl Iterator<Item = (f64, &'a Comparison)> {
        self.places.iter().zip(&self.panel.slice.cells[line]).filter_map(|(&x, cell)| Some((x, (*cell)?)))
    }

    fn draw_curve<B: Backend>(
        &self,
        area: &Area<B>,
        chart: &mut Chart<'_, B>,
        index: usize,
    ) -> Result<Vec<Spot>> {
        let (line, is_void) = (self.lines[index], self.panel.slice.is_miscompiled());
        let colour = SERIES[index].mix(if is_void { 0.35 } else { 1.0 });
        let points =
            Vec::from_iter(self.points(line).map(|(x, each)| Some((x, 1.0 / each.finding.speedup?, each))));
        // A point that has no figure breaks the curve.
        for stretch in points.split(Option::is_none) {
            let path = Vec::from_iter(stretch.iter().flatten().map(|&(x, cost, _)| (x, cost)));
            chart.draw_series([PathElement::new(path, colour.mix(0.75).stroke_width(2))])?;
        }
        let mut spots = Vec::new();
        for (x, cost, comparison) in points.into_iter().flatten() {
            let finding = &comparison.finding;
            let whisker = finding.low.zip(finding.high).map(|(low, high)| [(x, 1.0 / low), (x, 1.0 / high)]);
            chart.draw_series(whisker.map(|ends| PathElement::new(ends, colour)))?;
            let shapes = if finding.verdict == Verdict::Inconclusive { HOLLOW_SHAPES } else { SHAPES };
            let at = chart.backend_coord(&(x, cost));
            let size = if self.places.len() > 24 { 7 } else { 12 };
            area.draw_text(shapes[index], &font(size, colour, HPos::Center), at)?;
            spots.push(Spot::around(at, comparison.id, readout(comparison)));
        }
        Ok(spots)
    }

    /// One for each place at which any point is wrong or failed, even a point of a curve that is not drawn.
    fn draw_faults<B: Backend>(&self, area: &Area<B>, chart: &Chart<'_, B>) -> Result<Vec<Spot>> {
        let mut spots = Vec::new();
        for (column, &x) in self.places.iter().enumerate() {
            let here = self.panel.slice.cells.iter().filter_map(|cells| cells[column]);
            let broken = here.filter(|each| each.finding.verdict.is_broken());
            let Some(worst) = broken.min_by_key(|each| !each.finding.shows_a_miscompile()) else { continue };
            let [(left, top), (_, bottom)] = [f64::MAX, 0.0].map(|end| chart.backend_coord(&(x, end)));
            area.draw(&Rectangle::new([(left - 7, top), (left + 7, bottom)], ALARM.mix(0.16).filled()))?;
            area.draw(&Rectangle::new([(left - 7, top), (left + 7, top + 16)], ALARM.filled()))?;
            area.draw_text(mark(worst.finding.verdict), &font(12, WHITE, HPos::Center), (left, top + 8))?;
            spots.push(Spot::around((left, top + 8), worst.id, readout(worst)));
        }
        Ok(spots)
    }
}

impl Plot for Curves<'_> {
    fn caption(&self) -> [String; 2] {
        self.panel.caption()
    }

    fn warning(&self) -> Option<String> {
        self.panel.warning()
    }

    fn key(&self) -> Vec<KeyEntry> {
        let slice = &self.panel.slice;
        let curve = |(index, &line): (usize, &usize)| {
            Some(KeyEntry::new(SHAPES[index], SERIES[index], self.label(line)?))
        };
        let mut key = Vec::from_iter(self.lines.iter().enumerate().filter_map(curve));
        if self.lines.len() < slice.cells.len() {
            let share = format!("{} of {} curves are drawn", self.lines.len(), slice.cells.len());
            key.push(KeyEntry::new("…", MUTED, share));
        }
        let has =
            |verdict| slice.cells.iter().flatten().flatten().any(|each| each.finding.verdict == verdict);
        key.extend(
            has(Verdict::Inconclusive).then(|| KeyEntry::new("○", MUTED, Verdict::Inconclusive.as_str())),
        );
        let broken = [Verdict::Wrong, Verdict::Failed].into_iter().filter(|&verdict| has(verdict));
        key.extend(broken.map(|verdict| KeyEntry::new(mark(verdict), ALARM, verdict.as_str())));
        key
    }

    fn height(&self) -> u32 {
        270
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let (least, most) = (self.places[0], self.places[self.places.len() - 1]);
        let x = Axis::spanning(self.name, [least, most], least > 0.0 && most / least >= 16.0, brief);
        let cost = changes::cost_name(self.panel.slice.first.evidence);
        let mut chart =
            chart(area, x, Axis::changes(&format!("change in {cost}"), self.panel.extremes), [62, 0])?;
        let [(left, top), (_, level), (right, bottom)] =
            [(f64::MIN, f64::MAX), (most, 1.0), (f64::MAX, 0.0)].map(|at| chart.backend_coord(&at));
        area.draw(&Rectangle::new([(left, top), (right, level)], LOSS.mix(0.08).filled()))?;
        if !self.panel.slice.is_miscompiled() {
            area.draw(&Rectangle::new([(left, level), (right, bottom)], GAIN.mix(0.08).filled()))?;
        }
        area.draw(&PathElement::new([(left, level), (right, level)], MUTED))?;
        let mut spots = Vec::new();
        for index in 0..self.lines.len() {
            spots.extend(self.draw_curve(area, &mut chart, index)?);
        }
        spots.extend(self.draw_faults(area, &chart)?);
        Ok(spots)
    }
}
