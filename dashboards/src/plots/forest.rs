//! A row for each of some changes in cost, with its interval. It is only ever a file: a page has tables with bars.

use anyhow::Result;
use indexmap::IndexSet;
use payoff_analysis::group::{Group, subject};
use payoff_analysis::{changes, faults, setup};
use payoff_model::evidence::Evidence;
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::canvas::{ALARM, Area, Backend, GAIN, INK, LOSS, MUTED, Plot, Spot, chart, font};
use super::file::wrapped;
use super::raster::text_width;
use crate::html::mark;
use crate::view::View;

const MOST_ROWS: usize = 60;
const LABEL_ROOM: i32 = 260;
const WORDS_ROOM: i32 = 190;
const LINE: i32 = 15;

struct Row {
    label: Vec<String>,
    /// The speedup, and the ends of its interval.
    figure: Option<[f64; 3]>,
    colour: RGBColor,
    words: Vec<String>,
}

impl Row {
    fn new(label: &str, figure: Option<[f64; 3]>, verdict: Verdict, words: &str) -> Self {
        let colour = match verdict {
            Verdict::Faster => GAIN,
            Verdict::Slower => LOSS,
            Verdict::Wrong | Verdict::Failed => ALARM,
            Verdict::Same | Verdict::Inconclusive | Verdict::Identical | Verdict::Unpaired => MUTED,
        };
        let lead =
            figure.map_or_else(|| mark(verdict).to_owned(), |[speedup, ..]| changes::of_speedup(speedup));
        let words = wrapped(&format!("{lead} {words}"), 11, WORDS_ROOM - 10);
        Self { label: wrapped(label, 11, LABEL_ROOM), figure, colour, words }
    }

    fn of_mean(report: &Report, group: &Group<'_>) -> Self {
        let label = format!("{} on {}", group.variant, setup::place(report, &group.comparisons));
        let (wrong, failed) = (group.miscompiles(), group.count(Verdict::Failed));
        match group.mean(report) {
            _ if !wrong.is_empty() => Self::new(&label, None, Verdict::Wrong, faults::misbehaviour(&wrong)),
            None => Self::new(&label, None, Verdict::Failed, "has no result"),
            Some(mean) => {
                let gaps = if failed > 0 { format!(", without {failed} failed") } else { String::new() };
                let words = format!("{} {}{gaps}", mean.evidence, cost_noun(mean.evidence));
                let verdict = changes::verdict_of_mean(mean, report.options.margin);
                Self::new(&label, Some([mean.speedup, mean.low, mean.high]), verdict, &words)
            }
        }
    }

    fn of_comparison(Comparison { kernel, params, finding, evidence, .. }: &Comparison) -> Self {
        let figure = finding.speedup.map(|at| [at, finding.low.unwrap_or(at), finding.high.unwrap_or(at)]);
        Self::new(
            &subject(kernel, params),
            figure,
            finding.verdict,
            &changes::verdict(finding.verdict, *evidence),
        )
    }

    fn height(&self) -> i32 {
        (self.label.len().max(self.words.len()) as u32).cast_signed() * LINE + 11
    }
}

fn cost_noun(evidence: Evidence) -> &'static str {
    changes::cost_name(evidence).trim_start_matches("modelled ")
}

pub struct Forest {
    caption: [String; 2],
    warning: Option<String>,
    rows: Vec<Row>,
}

fn left_out(rows: usize) -> String {
    if rows > MOST_ROWS {
        format!(" The last {} left out.", count(rows - MOST_ROWS, "row"))
    } else {
        String::new()
    }
}

impl Forest {
    /// Each variant's mean on each target. Those that are miscompiled come first.
    pub fn of_targets(report: &Report, groups: &[Group<'_>]) -> Option<Self> {
        let baseline = &groups.first()?.comparisons.first()?.baseline;
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|group| group.miscompiles().is_empty());
        let about = "Geometric means, with 95% intervals where measured. A rise is a loss. Only measured rows are time.";
        Some(Self {
            caption: [
                format!("Mean change from {baseline} on each target"),
                format!("{about}{}", left_out(groups.len())),
            ],
            warning: None,
            rows: groups.iter().take(MOST_ROWS).map(|group| Row::of_mean(report, group)).collect(),
        })
    }

    /// One variant's changed programs on one target, worst first.
    pub fn of_programs(report: &Report, group: &Group<'_>) -> Option<Self> {
        let (changed, place) = (group.changed(), setup::place(report, &group.comparisons));
        let title = format!("{} against {} on {place}", group.variant, changed.first()?.baseline);
        let about = format!(
            "Change in {}. A rise is a loss. The code of {} of {} changed.{}",
            group.evidence().describe(),
            changed.len(),
            count(group.comparisons.len(), group.row_noun(report)),
            left_out(changed.len())
        );
        let rows = changed.into_iter().take(MOST_ROWS).map(Row::of_comparison).collect();
        Some(Self { caption: [title, about], warning: None, rows })
    }

    /// Says where the variants in view are miscompiled in the whole sweep, which may hold more than the rows do.
    pub fn warning_of(self, report: &Report, view: &View) -> Self {
        let wrong = report.comparisons.iter().filter(|each| each.finding.shows_a_miscompile());
        let wrong = wrong.filter(|each| view.admits("variant", &each.variant));
        let places =
            IndexSet::<_>::from_iter(wrong.map(|each| format!("{} on {}", each.variant, each.target)));
        let warning =
            (!places.is_empty()).then(|| format!("Miscompiled: {}.", Vec::from_iter(places).join(", ")));
        Self { warning, ..self }
    }
}

impl Plot for Forest {
    fn caption(&self) -> [String; 2] {
        self.caption.clone()
    }

    fn warning(&self) -> Option<String> {
        self.warning.clone()
    }

    fn height(&self) -> u32 {
        48 + self.rows.iter().map(Row::height).sum::<i32>() as u32
    }

    fn draw<B: Backend>(&self, area: &Area<B>) -> Result<Vec<Spot>> {
        // An interval with no real ends runs off the plot, and does not set its scale.
        let figures = self.rows.iter().filter_map(|row| row.figure);
        let ends = figures.flat_map(|[speedup, low, high]| [low.max(speedup / 2.0), high.min(speedup * 2.0)]);
        let labels = self.rows.iter().flat_map(|row| &row.label);
        let left = labels.map(|line| text_width(line, 11)).max().unwrap_or(0) + 24;
        let (plot_area, right) =
            (area.margin(0, 0, 0, WORDS_ROOM), area.dim_in_pixel().0.cast_signed() - WORDS_ROOM);
        let x = Axis::changes("change in cost", ends);
        let chart = chart(&plot_area, x, Axis::blank(), [left, 0])?;
        let across = |speedup: f64| chart.backend_coord(&(speedup.recip(), 0.0)).0;
        let (level, mut top) = (across(1.0), 8);
        for row in &self.rows {
            let middle = top + row.height() / 2;
            for (lines, x, colour) in [(&row.label, 0, INK), (&row.words, right + 4, row.colour)] {
                let first = middle - (lines.len() as u32 - 1).cast_signed() * LINE / 2;
                for (index, line) in (0..).zip(lines) {
                    area.draw_text(line, &font(11, colour, HPos::Left), (x, first + index * LINE))?;
                }
            }
            if let Some([at, low, high]) = row.figure.map(|figure| figure.map(across)) {
                let bar = [(at.min(level), middle - 7), (at.max(level), middle + 7)];
                area.draw(&Rectangle::new(bar, row.colour.mix(0.55).filled()))?;
                area.draw(&PathElement::new([(low, middle), (high, middle)], INK))?;
            }
            top += row.height();
        }
        area.draw(&PathElement::new([(level, 8), (level, top)], MUTED))?;
        Ok(Vec::new())
    }
}
