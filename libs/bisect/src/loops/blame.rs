//! Tells the loops that a pass changed apart, by what each costs before and after it.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use payoff_inventory::{FileNames, readable_name};
use payoff_model::breakdown::LoopCost;
use payoff_model::finding::Finding;
use payoff_model::{figures, text};

use super::CodeLoop;
use crate::search::HALF;

/// A loop with less of the pass's effect is not worth naming.
const SMALLEST_SHARE: f64 = 0.1;
const MOST_LISTED: usize = 8;

/// The steps before and after a pass.
#[derive(Clone, Copy)]
pub struct Costs<'a>(pub [&'a Finding; 2]);

fn rows(step: &Finding) -> &[LoopCost] {
    step.breakdown.as_ref().map_or(&[], |breakdown| &breakdown.loops)
}

impl<'a> Costs<'a> {
    /// How far the variant's cost moves from the baseline's across the pass. None for a kernel or a miscompile.
    fn moved(self) -> Option<f64> {
        let [before, after] = self.0.map(|step| Some(step.value? - step.baseline_value?));
        self.0.iter().any(|step| !rows(step).is_empty()).then_some(after? - before.unwrap_or(0.0))
    }

    /// The innermost row that holds the loop's line.
    fn row(self, of: &CodeLoop, files: &FileNames) -> Option<&'a LoopCost> {
        let start = of.start.as_ref()?;
        let file = files.name(Path::new(&start.file));
        let holds_it = |row: &&LoopCost| {
            [&row.source]
                .into_iter()
                .chain(&row.baseline_source)
                .any(|lines| (lines.line..=lines.last_line).contains(&start.line) && lines.file == file)
        };
        let holding = self.0.into_iter().flat_map(rows).filter(holds_it);
        holding.min_by_key(|row| (row.source.line != start.line, row.source.last_line - row.source.line))
    }

    /// In every instance of a template together.
    fn moved_in(self, row: &LoopCost) -> f64 {
        let [before, after] = self.0.map(|step| {
            rows(step)
                .iter()
                .filter(|each| each.source == row.source)
                .map(|each| each.cost.change())
                .sum::<f64>()
        });
        after - before
    }
}

fn place(of: &CodeLoop, files: &FileNames) -> String {
    let function = readable_name(&of.function);
    match &of.start {
        Some(start) => format!("{}:{} in {function}", files.name(Path::new(&start.file)), start.line),
        None => format!("%{} in {function}, which has no line tables", of.header),
    }
}

/// Whole lines that name the loop, and the loops that they name.
pub struct Blame<'a> {
    pub text: String,
    pub loops: Vec<&'a CodeLoop>,
}

impl<'a> Blame<'a> {
    fn listing(heading: &str, named: Vec<(String, &'a CodeLoop)>) -> Self {
        let (mut lines, loops): (Vec<_>, _) = named.into_iter().unzip();
        if lines.len() > MOST_LISTED {
            let more = lines.split_off(MOST_LISTED).len();
            lines.push(format!("and {more} more"));
        }
        Self { text: format!("  {heading}:\n    {}\n", lines.join("\n    ")), loops }
    }

    fn none(why: &str) -> Self {
        Self { text: format!("  no loop is to blame: {why}\n"), loops: Vec::new() }
    }

    fn one(place: &str, blamed: &'a CodeLoop) -> Self {
        Self { text: format!("  loop: {place}\n"), loops: vec![blamed] }
    }

    pub fn of_unit(unit: &'a CodeLoop, files: &FileNames) -> Self {
        Self::one(&place(unit, files), unit)
    }

    fn without_costs(changed: &[&'a CodeLoop], files: &FileNames) -> Self {
        // What a pass puts before and after a loop changes the loop around it too.
        let innermost = changed.iter().filter(|outer| !changed.iter().any(|inner| outer.holds(inner)));
        let named =
            Vec::from_iter(IndexMap::<_, _>::from_iter(innermost.map(|each| (place(each, files), *each))));
        match &named[..] {
            [(place, only)] => Self::one(place, only),
            _ => Self::listing("these loops were changed, and there are no costs to tell them apart", named),
        }
    }

    pub fn of_changed(changed: &[&'a CodeLoop], costs: Costs<'_>, files: &FileNames) -> Self {
        if changed.is_empty() {
            return Self::none("none was changed");
        }
        let Some(moved) = costs.moved().filter(|_| changed.iter().any(|each| each.start.is_some())) else {
            return Self::without_costs(changed, files);
        };
        let mut shares = IndexMap::new();
        for (each, row) in changed.iter().filter_map(|each| Some((*each, costs.row(each, files)?))) {
            shares.entry(&row.source).or_insert((costs.moved_in(row) / moved, row, each));
        }
        shares.retain(|_, (share, ..)| *share >= SMALLEST_SHARE);
        shares.sort_by(|_, one, _, other| other.0.total_cmp(&one.0));
        let mut named = Vec::from_iter(shares.values().map(|(share, row, each)| {
            let (lines, share) = (&row.source, figures::percent(share.min(1.0)));
            (
                format!(
                    "{}:{} in {}, with {share} of the change in cost",
                    lines.file, lines.line, row.function
                ),
                *each,
            )
        }));
        match shares.first() {
            None => {
                let count = IndexSet::<_>::from_iter(changed.iter().map(|each| &each.start)).len();
                Self::none(&format!(
                    "of {} with changed code, none has a tenth of the change in cost",
                    text::count(count, "loop")
                ))
            }
            Some((_, (share, ..))) if *share >= HALF => {
                let (place, blamed) = named.remove(0);
                let mut blame = Self::one(&place, blamed);
                blame.text.extend(named.iter().map(|(place, _)| format!("  also: {place}\n")));
                blame
            }
            Some(_) => Self::listing("no one loop has half of the change in cost", named),
        }
    }
}
