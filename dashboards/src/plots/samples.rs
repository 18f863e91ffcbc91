//! Each process's time for a call: in the order that they ran, or by where its code lay.

use anyhow::Result;
use payoff_model::figures;
use payoff_model::report::Comparison;
use payoff_stats::processes::{self, ProcessTime};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::axis::{Axis, plain};
use super::canvas::{Area, Backend, KeyEntry, MUTED, Plot, SERIES, SHAPES, Spot, chart, font};

const COLOURS: [RGBColor; 2] = [MUTED, SERIES[1]];
const LINE_BYTES: usize = 64;

pub struct Samples<'a> {
    comparison: &'a Comparison,
    /// For each pair, the baseline's and the variant's.
    pairs: Vec<[ProcessTime; 2]>,
    by_placement: bool,
}

impl<'a> Samples<'a> {
    pub fn of(comparison: &'a Comparison, margin: f64, by_placement: bool) -> Option<Self> {
        let samples = comparison.samples.as_ref().filter(|samples| samples.rounds() > 1)?;
        Some(Self { comparison, pairs: processes::times(samples, margin), by_placement })
    }

    fn names(&self) -> [&String; 2] {
        [&self.comparison.baseline, &self.comparison.variant]
    }
}

impl Plot for Samples<'_> {
    fn caption(&self) -> [String; 2] {
        let title = if self.by_placement { "Spread over placements" } else { "Samples" };
        [title.into(), format!("Each mark is one process: {}.", self.comparison.evidence.describe())]
    }

    fn height(&self) -> u32 {
        220
    }

    fn key(&self) -> Vec<KeyEntry> {
        Vec::from([0, 1].map(|side| KeyEntry::new(SHAPES[side], COLOURS[side], self.names()[side])))
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let offset = |time: &ProcessTime| time.placement * LINE_BYTES / time.placements;
        let mut offsets: Vec<_> = self.pairs.iter().flatten().map(offset).collect();
        offsets.sort_unstable();
        offsets.dedup();
        let x = if self.by_placement {
            Axis::places(
                "the code's offset in its cache line, in bytes",
                offsets.iter().map(ToString::to_string).collect(),
                16,
            )
        } else {
            Axis::spanning(
                "pair of processes, in the order that they ran",
                [1.0, self.pairs.len() as f64],
                false,
                plain,
            )
        };
        let y =
            Axis::spanning("", self.pairs.iter().flatten().map(|time| time.call_ns), true, figures::duration);
        let chart = chart(area, x, y, [70, 0])?;
        let mut spots = Vec::new();
        for (index, pair) in self.pairs.iter().enumerate() {
            for (side, time) in pair.iter().enumerate() {
                let place =
                    offsets.partition_point(|&other| other < offset(time)) as f64 + 0.24 * side as f64 - 0.12;
                let x = if self.by_placement { place } else { index as f64 + 1.0 };
                let at = chart.backend_coord(&(x, time.call_ns));
                area.draw_text(SHAPES[side], &font(9, COLOURS[side], HPos::Center), at)?;
                let (name, cost) = (self.names()[side], figures::duration(time.call_ns));
                let title = format!("{name}: {cost}\npair {}, at offset {}", index + 1, offset(time));
                spots.push(Spot::around(at, self.comparison.id, title));
            }
        }
        Ok(spots)
    }
}
