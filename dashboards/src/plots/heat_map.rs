//! The speedup over two parameters, on a diverging log scale. Only a shown change gets a colour.

use anyhow::Result;
use payoff_analysis::policy::cases::Choices;
use payoff_analysis::slice::{Dimension, Slice};
use payoff_model::finding::Verdict;
use payoff_model::param;
use payoff_model::report::Comparison;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::{
    Area, Backend, Chart, GAIN, GRID, HEAD, INK, LOSS, MUTED, Plot, Spot, chart, font, shorten, slice_title,
    tooltip,
};
use crate::html::mark;

const KEY_HEIGHT: i32 = 44;
/// The scale is the same in every plot, so that targets can be compared at a glance.
const DEEPEST: f64 = 4.0;

pub struct HeatMap<'a> {
    slice: &'a Slice<'a>,
    x: &'a Dimension,
    choices: &'a Choices,
}

fn shade(speedup: f64) -> RGBAColor {
    let depth = (speedup.ln().abs() / DEEPEST.ln()).min(1.0);
    if speedup > 1.0 { GAIN } else { LOSS }.mix(0.1 + 0.62 * depth)
}

fn brief(speedup: f64) -> String {
    format!("{speedup:.*}", if speedup < 10.0 { 2 } else { usize::from(speedup < 100.0) })
}

fn draw_cell<B: Backend>(area: &Area<B>, comparison: &Comparison, corners: [(i32, i32); 2]) -> Result<()> {
    let ([(left, top), (right, bottom)], finding) = (corners, &comparison.finding);
    let (width, height) = (right - left, bottom - top);
    area.draw(&Rectangle::new(corners, WHITE.filled()))?;
    let fill = match (finding.verdict, finding.speedup) {
        (Verdict::Faster | Verdict::Slower, Some(speedup)) => shade(speedup),
        (Verdict::Wrong | Verdict::Failed, _) => INK.mix(1.0),
        (Verdict::Inconclusive, _) => WHITE.mix(1.0),
        _ => GRID.mix(0.7),
    };
    area.draw(&Rectangle::new(corners, fill.filled()))?;
    if finding.verdict == Verdict::Inconclusive {
        area.draw(&PathElement::new([(left, bottom), (right, top)], MUTED.mix(0.45)))?;
        area.draw(&Rectangle::new(corners, MUTED.mix(0.45)))?;
    }
    let text = match finding.speedup.filter(|_| width >= 44 && finding.value.is_some()) {
        Some(speedup) => format!("{}{}", mark(finding.verdict), brief(speedup)),
        None => mark(finding.verdict).to_owned(),
    };
    let colour = if finding.verdict.is_broken() { WHITE } else { INK };
    let style = font(11.min(width - 1).min(height - 1).max(4), colour, HPos::Center);
    Ok(area.draw_text(&text, &style, (i32::midpoint(left, right), i32::midpoint(top, bottom)))?)
}

fn draw_key<B: Backend>(area: &Area<B>) -> Result<()> {
    let top = area.dim_in_pixel().1.cast_signed() - KEY_HEIGHT + 4;
    for (index, speedup) in (0..).zip([0.25, 0.5, 0.8, 1.25, 2.0, 4.0]) {
        let left = 76 + index * 56;
        area.draw(&Rectangle::new([(left, top), (left + 54, top + 18)], shade(speedup).filled()))?;
        let label =
            format!("{}{speedup}x", mark(if speedup > 1.0 { Verdict::Faster } else { Verdict::Slower }));
        area.draw_text(&label, &font(10, INK, HPos::Center), (left + 27, top + 9))?;
    }
    let others = "? undecided, = same, ≡ same code, ✕ wrong, ! failed";
    Ok(area.draw_text(others, &font(10, MUTED, HPos::Left), (76, top + 29))?)
}

impl<'a> HeatMap<'a> {
    pub fn of(slice: &'a Slice<'a>, choices: &'a Choices) -> Option<Self> {
        Some(Self { slice, x: slice.x.as_ref()?, choices })
    }

    /// A heavy line around the cells in which a policy chooses this variant.
    fn draw_boundary<B: Backend>(&self, chart: &mut Chart<'_, B>) -> Result<()> {
        let is_chosen = |row: usize, column: usize| {
            let cell = self.slice.cells.get(row).and_then(|cells| *cells.get(column)?);
            cell.is_some_and(|cell| self.choices.get(&cell.id) == Some(&true))
        };
        let cells = (0..self.slice.cells.len())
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
        let Slice { first, held, .. } = self.slice;
        let policy =
            if self.choices.contains_key(&first.id) { "Outlined: the policy's choice. " } else { "" };
        [
            slice_title(first),
            format!("Speedup in {}. {policy}{}", first.evidence.describe(), param::describe(held)),
        ]
    }

    fn height(&self) -> u32 {
        (HEAD + KEY_HEIGHT) as u32 + 50 + (30 * self.slice.cells.len()).min(480) as u32
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let axis = |dimension: &Dimension, most| {
            Axis::places(
                &dimension.name,
                dimension.values.iter().map(|value| shorten(&value.to_string(), 9)).collect(),
                most,
            )
        };
        let y =
            self.slice.y.as_ref().map_or_else(|| Axis::places("", vec![String::new()], 1), |y| axis(y, 24));
        let mut chart = chart(area, axis(self.x, 12), y, [76, KEY_HEIGHT])?;
        let mut spots = Vec::new();
        for (row, cells) in self.slice.cells.iter().enumerate() {
            for (column, comparison) in
                cells.iter().enumerate().filter_map(|(column, cell)| Some((column, (*cell)?)))
            {
                let corner =
                    |across: f64| chart.backend_coord(&(column as f64 + across, row as f64 - across));
                let ((left, top), (right, bottom)) = (corner(-0.5), corner(0.5));
                let corners = [(left, top), (left.max(right - 1), top.max(bottom - 1))];
                draw_cell(area, comparison, corners)?;
                spots.push(Spot { corners, comparison: comparison.id, title: tooltip(comparison) });
            }
        }
        self.draw_boundary(&mut chart)?;
        draw_key(area)?;
        Ok(spots)
    }
}
