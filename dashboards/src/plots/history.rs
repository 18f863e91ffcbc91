//! A line's cost across revisions, with its change points.

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::history::History;
use payoff_model::revision::{order_key, short_name};
use payoff_model::{figures, param};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{
    ALARM, Area, Backend, GAIN, INK, KeyEntry, LOSS, MUTED, Plot, SHAPES, Spot, chart, font, shorten,
};

pub struct Timeline<'a>(pub &'a History);

impl Plot for Timeline<'_> {
    fn caption(&self) -> [String; 2] {
        let line = &self.0.line;
        let point = param::describe(&line.params);
        [
            format!(
                "{} {}",
                shorten(&line.kernel, 120),
                if line.evidence.is_paired() { &point } else { &line.metric }
            ),
            format!(
                "{} on {}, in {}; lower is better. Series {}.",
                line.variant,
                line.target,
                line.evidence.describe(),
                line.series
            ),
        ]
    }

    fn key(&self) -> Vec<KeyEntry> {
        let History { segments, failures, .. } = self.0;
        let shapes = (1..=segments.len()).zip(SHAPES).filter(|_| segments.len() > 1);
        let shapes = shapes.map(|(number, shape)| KeyEntry::new(shape, INK, format!("segment {number}")));
        shapes.chain(failures.first().map(|_| KeyEntry::new("✕", ALARM, "fails"))).collect()
    }

    fn height(&self) -> u32 {
        290
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        let History { line, segments, failures } = self.0;
        let levels = || segments.iter().flat_map(|segment| &segment.levels);
        let names = levels().map(|level| &level.revision).chain(failures.iter().map(|run| &run.revision));
        let mut revisions: IndexMap<_, _> = names.map(|name| (order_key(name), short_name(name))).collect();
        revisions.sort_keys();
        let place = |revision: &str| revisions.get_index_of(&order_key(revision)).unwrap_or(0) as f64;
        let labels = Vec::from_iter(revisions.values().map(|name| shorten(name, 18)));
        let most_ticks = 70 / (labels.iter().map(|label| label.chars().count()).max().unwrap_or(1) + 3);
        let cost = |value| figures::cost(value, &line.metric);
        let y = Axis::spanning("", levels().map(|level| level.value), true, cost);
        let mut chart = chart(area, Axis::places("revision", labels, most_ticks), y.clone(), [70, 0])?;

        let mut spots = Vec::new();
        for (segment, shape) in segments.iter().zip(SHAPES.iter().cycle()) {
            for (index, change) in (0..).zip(&segment.changes) {
                let (word, colour) = match (change.same_code, change.after > change.before) {
                    (true, _) => ("same code", MUTED),
                    (_, true) => ("worse", LOSS),
                    _ => ("better", GAIN),
                };
                let x = f64::midpoint(place(&change.from), place(&change.to));
                let [top, bottom] = [f64::MAX, f64::MIN].map(|end| chart.backend_coord(&(x, y.clamp(end))));
                area.draw(&DashedPathElement::new([top, bottom], 5, 4, colour.stroke_width(2)))?;
                let label = format!("{} {word}", figures::change(change.after / change.before));
                // Above the line's low side, or with no room there, below its high side.
                let has_risen = change.after > change.before;
                let goes_left = top.0 > 470 || top.0 > 190 && has_risen;
                let offset = 10 + index % 4 * 15;
                let y = if goes_left == has_risen { top.1 + offset } else { bottom.1 - offset };
                let (side, gap) = if goes_left { (HPos::Right, -5) } else { (HPos::Left, 5) };
                area.draw_text(&label, &font(11, colour, side), (top.0 + gap, y))?;
            }
            let path: Vec<_> =
                segment.levels.iter().map(|level| (place(&level.revision), level.value)).collect();
            chart.draw_series([PathElement::new(path.clone(), MUTED)])?;
            for (level, (x, value)) in segment.levels.iter().zip(path) {
                chart.draw_series(
                    level
                        .reach
                        .map(|reach| PathElement::new([(x, value / reach), (x, value * reach)], MUTED)),
                )?;
                let at = chart.backend_coord(&(x, value));
                area.draw_text(
                    shape,
                    &font(if revisions.len() > 60 { 6 } else { 10 }, INK, HPos::Center),
                    at,
                )?;
                spots.push(Spot::around(
                    at,
                    level.comparison,
                    format!("{}: {}", level.revision, cost(value)),
                ));
            }
        }
        for run in failures {
            let (x, top) = chart.backend_coord(&(place(&run.revision), y.clamp(f64::MAX)));
            area.draw_text("✕", &font(11, ALARM, HPos::Center), (x, top + 6))?;
            spots.push(Spot::around((x, top + 6), run.comparison, format!("{}: fails", run.revision)));
        }
        Ok(spots)
    }
}
