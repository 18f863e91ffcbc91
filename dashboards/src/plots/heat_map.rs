//! The change in cost over two parameters, on a diverging log scale. Only a shown change gets a colour.

use anyhow::Result;
use payoff_analysis::changes;
use payoff_analysis::policy::cases::Choices;
use payoff_analysis::slice::Dimension;
use payoff_model::figures;
use payoff_model::finding::Verdict;
use payoff_model::report::Comparison;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{
    ALARM, Area, Backend, CHARACTER_WIDTH, Chart, GAIN, GRID, INK, KeyEntry, LOSS, MUTED, Plot, Spot,
    chart_without_grid, font, shorten,
};
use super::panel::{Panel, readout};
use crate::html::mark;

/// The scale is the same in every plot, so that targets can be compared at a glance.
const DEEPEST: f64 = 4.0;
const KEY_SPEEDUPS: [f64; 6] = [4.0, 4.0 / 3.0, 1.0 / 0.95, 1.0 / 1.05, 1.0 / 1.33, 0.25];
/// The least cell that holds a figure, and the least that holds a mark.
const ROOM_FOR_A_FIGURE: (i32, i32) = (46, 15);
const ROOM_FOR_A_MARK: i32 = 14;

pub struct HeatMap<'a> {
    panel: &'a Panel<'a>,
    x: &'a Dimension,
    choices: &'a Choices,
}

fn shade(speedup: f64) -> RGBAColor {
    let depth = (speedup.ln().abs() / DEEPEST.ln()).min(1.0).powf(0.6);
    if speedup > 1.0 { GAIN } else { LOSS }.mix(0.1 + 0.62 * depth)
}

fn labels(dimension: &Dimension) -> (Vec<String>, usize) {
    let labels = Vec::from_iter(dimension.values.iter().map(|value| shorten(&value.to_string(), 14)));
    let longest = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    (labels, (longest + 1) * CHARACTER_WIDTH)
}

impl<'a> HeatMap<'a> {
    pub fn of(panel: &'a Panel<'a>, choices: &'a Choices) -> Option<Self> {
        Some(Self { panel, x: panel.slice.x.as_ref()?, choices })
    }

    pub fn shows_a_policy(&self) -> bool {
        self.choices.contains_key(&self.panel.slice.first.id)
    }

    fn draw_cell<B: Backend>(
        &self,
        area: &Area<B>,
        comparison: &Comparison,
        corners: [(i32, i32); 2],
    ) -> Result<()> {
        let ([(left, top), (right, bottom)], finding) = (corners, &comparison.finding);
        let (width, height) = (right - left, bottom - top);
        let (fill, ink) = match (finding.verdict, finding.speedup) {
            (Verdict::Faster, _) if self.panel.slice.is_miscompiled() => (GRID.mix(0.8).filled(), MUTED),
            (Verdict::Faster | Verdict::Slower, Some(speedup)) => (shade(speedup).filled(), INK),
            (Verdict::Wrong | Verdict::Failed, _) => (ALARM.filled(), WHITE),
            (Verdict::Inconclusive, _) => (MUTED.mix(0.4).stroke_width(1), MUTED),
            _ => (GRID.mix(0.8).filled(), MUTED),
        };
        area.draw(&Rectangle::new(corners, fill))?;
        let has_room = width >= ROOM_FOR_A_FIGURE.0 && height >= ROOM_FOR_A_FIGURE.1;
        let text = match (finding.verdict, finding.speedup) {
            (Verdict::Faster | Verdict::Slower, Some(speedup)) if has_room => figures::change(1.0 / speedup),
            (Verdict::Faster, _) if self.panel.slice.is_miscompiled() => return Ok(()),
            (verdict, _) if width.min(height) >= ROOM_FOR_A_MARK => mark(verdict).to_owned(),
            _ => return Ok(()),
        };
        let style = font(if has_room { 11 } else { 10 }, ink, HPos::Center);
        Ok(area.draw_text(&text, &style, (i32::midpoint(left, right), i32::midpoint(top, bottom)))?)
    }

    /// A heavy line around the cells in which a policy chooses this variant.
    fn draw_boundary<B: Backend>(&self, chart: &mut Chart<'_, B>) -> Result<()> {
        let is_chosen = |row: usize, column: usize| {
            let cell = self.panel.slice.cells.get(row).and_then(|cells| *cells.get(column)?);
            cell.is_some_and(|cell| self.choices.get(&cell.id) == Some(&true))
        };
        let cells = (0..self.panel.slice.cells.len())
            .flat_map(|row| (0..self.x.values.len()).map(move |column| (row, column)));
        for (row, column) in cells.filter(|&(row, column)| is_chosen(row, column)) {
            let [left, right, bottom, top] =
                [column as f64 - 0.5, column as f64 + 0.5, row as f64 - 0.5, row as f64 + 0.5];
            let sides = [
                (is_chosen(row, column.wrapping_sub(1)), [(left, bottom), (left, top)]),
                (is_chosen(row, column + 1), [(right, bottom), (right, top)]),
                (is_chosen(row.wrapping_sub(1), column), [(left, bottom), (right, bottom)]),
                (is_chosen(row + 1, column), [(left, top), (right, top)]),
            ];
            chart.draw_series(
                sides
                    .into_iter()
                    .filter(|(is_inside, _)| !is_inside)
                    .map(|(_, ends)| PathElement::new(ends, INK.stroke_width(3))),
            )?;
        }
        Ok(())
    }
}

impl Plot for HeatMap<'_> {
    fn caption(&self) -> [String; 2] {
        self.panel.caption()
    }

    fn warning(&self) -> Option<String> {
        self.panel.warning()
    }

    fn key(&self) -> Vec<KeyEntry> {
        let step = |speedup: f64| KeyEntry::new("█", shade(speedup), figures::change(1.0 / speedup));
        let mut key = Vec::from(KEY_SPEEDUPS.map(step));
        let slice = &self.panel.slice;
        for verdict in
            [Verdict::Same, Verdict::Inconclusive, Verdict::Identical, Verdict::Wrong, Verdict::Failed]
        {
            if slice.cells.iter().flatten().flatten().any(|each| each.finding.verdict == verdict) {
                let colour = if verdict.is_broken() { ALARM } else { MUTED };
                key.push(KeyEntry::new(
                    mark(verdict),
                    colour,
                    changes::verdict(verdict, slice.first.evidence),
                ));
            }
        }
        key.extend(self.shows_a_policy().then(|| KeyEntry::new("□", INK, "Outlined: the policy's choice")));
        key
    }

    fn height(&self) -> u32 {
        let top = if self.panel.slice.y.is_some() { 24 } else { 8 };
        top + 40 + (30 * self.panel.slice.cells.len()).min(320) as u32
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let slice = &self.panel.slice;
        let (rows, left) = slice.y.as_ref().map_or_else(|| (vec![String::new()], 4), labels);
        let y = Axis::places(slice.y.as_ref().map_or("", |y| &y.name), rows, 20);
        let (columns, label_width) = labels(self.x);
        let x = Axis::places(&self.x.name, columns, (area.dim_in_pixel().0 as usize - left) / label_width);
        let mut chart = chart_without_grid(area, x, y, (left as u32).cast_signed() + 4)?;
        let mut spots = Vec::new();
        for (row, cells) in slice.cells.iter().enumerate() {
            for (column, comparison) in
                cells.iter().enumerate().filter_map(|(column, cell)| Some((column, (*cell)?)))
            {
                let corner =
                    |across: f64| chart.backend_coord(&(column as f64 + across, row as f64 - across));
                let ((left, top), (right, bottom)) = (corner(-0.5), corner(0.5));
                let gap = if (right - left).min(bottom - top) > ROOM_FOR_A_MARK { 2 } else { 0 };
                let corners = [(left, top), ((left + 1).max(right - gap), (top + 1).max(bottom - gap))];
                self.draw_cell(area, comparison, corners)?;
                spots.push(Spot { corners, comparison: comparison.id, title: readout(comparison) });
            }
        }
        self.draw_boundary(&mut chart)?;
        Ok(spots)
    }
}
