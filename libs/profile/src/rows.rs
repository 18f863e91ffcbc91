//! Sums costs into the rows of a breakdown, and keeps those worth reading.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use anyhow::{Result, ensure};
use indexmap::{IndexMap, IndexSet};
use payoff_model::breakdown::{Breakdown, Cost, FunctionCost, FunctionKind, HotCode, LoopCost, SourceLines};
use payoff_model::finding::Sides;

use crate::attribution::{Attribution, Part, Piece};
use crate::changes::Changes;
use crate::executable::Executable;
use crate::hot_code;
use crate::tally::Tally;

/// A list keeps the rows whose cost moved most, the costliest, and the costliest that changed: this many of each.
const MOST_OF_EACH: usize = 12;
const MOST_HOT_PARTS: usize = 4;

#[derive(Clone, Default)]
struct Sum {
    changed: bool,
    ticks: Vec<[u64; 2]>,
    events: IndexMap<String, [u64; 2]>,
}

impl Sum {
    fn add(&mut self, other: &Self) {
        self.changed |= other.changed;
        for (own, more) in self.ticks.iter_mut().zip(&other.ticks) {
            *own = [own[0] + more[0], own[1] + more[1]];
        }
        for (own, more) in self.events.values_mut().zip(other.events.values()) {
            *own = [own[0] + more[0], own[1] + more[1]];
        }
    }

    fn total(&self, side: usize) -> u64 {
        self.ticks.iter().map(|pair| pair[side]).sum()
    }

    fn cost(self) -> Cost {
        let runs = self.ticks.len() as f64;
        let per_run = |[baseline, variant]: [u64; 2]| Sides {
            baseline: baseline as f64 / runs,
            variant: variant as f64 / runs,
        };
        Cost {
            changed: self.changed,
            counters: self.events.into_iter().map(|(name, sides)| (name, per_run(sides))).collect(),
            ..Cost::of_ticks(self.ticks)
        }
    }
}

/// Each piece's costs.
struct Ledger {
    pieces: IndexMap<Piece, Sum>,
    nothing: Sum,
    /// What one tick stands for, on each side.
    scales: [f64; 2],
}

impl Ledger {
    fn new(
        attribution: &Attribution<'_>,
        changes: &Changes,
        pairs: &[[Tally; 2]],
        values: Sides,
    ) -> Result<Self> {
        let in_every_run = |name: &&String| pairs.iter().flatten().all(|run| run.events.contains_key(*name));
        let events = pairs[0][0].events.keys().filter(in_every_run).map(|name| (name.clone(), [0; 2]));
        let nothing = Sum { changed: false, ticks: vec![[0; 2]; pairs.len()], events: events.collect() };
        let changed = |piece: &Piece| (piece.clone(), Sum { changed: true, ..nothing.clone() });
        let mut pieces = IndexMap::<_, _>::from_iter(changes.pieces.iter().map(changed));
        for (index, pair) in pairs.iter().enumerate() {
            for (side, (run, code)) in pair.iter().zip(&attribution.sides).enumerate() {
                ensure!(run.cost.values().any(|&ticks| ticks > 0), "a run was too short to be sampled");
                for (place, ticks) in &run.cost {
                    pieces.entry(code.piece_at(place)).or_insert_with(|| nothing.clone()).ticks[index]
                        [side] += ticks;
                }
                for name in nothing.events.keys() {
                    for (place, count) in &run.events[name] {
                        pieces.entry(code.piece_at(place)).or_insert_with(|| nothing.clone()).events[name]
                            [side] += count;
                    }
                }
            }
        }
        // Rows that tie must come in the same order every time.
        pieces.sort_by_cached_key(|Piece { part, host }, _| {
            (part.function.clone(), part.source_loop.map(|id| attribution.loops.lines(id)), host.clone())
        });
        let total = |side| pieces.values().map(|sum| sum.total(side)).sum::<u64>() as f64;
        Ok(Self { scales: [values.baseline / total(0), values.variant / total(1)], pieces, nothing })
    }

    fn sum(&self, includes: impl Fn(&Piece, &Sum) -> bool) -> Sum {
        let mut all = self.nothing.clone();
        self.pieces.iter().filter(|(piece, sum)| includes(piece, sum)).for_each(|(_, sum)| all.add(sum));
        all
    }

    /// Without those that cost nothing.
    fn grouped<Key: Hash + Eq>(&self, key: impl Fn(&Part) -> Option<Key>) -> IndexMap<Key, Sum> {
        let mut groups = IndexMap::<_, Sum>::new();
        for (piece, sum) in &self.pieces {
            if let Some(key) = key(&piece.part) {
                groups.entry(key).or_insert_with(|| self.nothing.clone()).add(sum);
            }
        }
        groups.retain(|_, sum| sum.total(0) + sum.total(1) > 0);
        groups
    }

    fn values(&self, sum: &Sum) -> [f64; 2] {
        [0, 1].map(|side| sum.total(side) as f64 * self.scales[side])
    }

    fn moved(&self, sum: &Sum) -> f64 {
        let [baseline, variant] = self.values(sum);
        (variant - baseline).abs()
    }

    fn worth_reading(&self, groups: &IndexMap<Part, Sum>) -> IndexMap<Part, Sum> {
        let costly = |sum: &Sum| self.values(sum).iter().sum();
        let moved = highest(groups, MOST_OF_EACH, |sum| self.moved(sum));
        let changed = highest(groups, MOST_OF_EACH, |sum| if sum.changed { costly(sum) } else { 0.0 });
        let kept = [highest(groups, MOST_OF_EACH, costly), changed, moved].concat();
        kept.into_iter().map(|part| (part.clone(), groups[part].clone())).collect()
    }
}

/// Those with the highest scores above zero.
fn highest(groups: &IndexMap<Part, Sum>, most: usize, score: impl Fn(&Sum) -> f64) -> Vec<&Part> {
    let mut scored = Vec::from_iter(groups.iter().map(|(part, sum)| (score(sum), part)));
    scored.sort_by(|first, second| second.0.total_cmp(&first.0));
    scored.into_iter().take_while(|(score, _)| *score > 0.0).take(most).map(|(_, part)| part).collect()
}

fn whole_function(part: &Part) -> Part {
    Part { source_loop: None, ..part.clone() }
}

/// The first and last lines that have code, in the file that holds most of the function.
fn source_of(function: &Part, attribution: &Attribution<'_>) -> Option<SourceLines> {
    attribution.sides.iter().rev().find_map(|side| {
        let mut lines = HashMap::<_, BTreeSet<_>>::new();
        let own = side.code.iter().filter(|each| whole_function(&each.piece.part) == *function);
        for (file, line) in own.filter_map(|each| each.position) {
            lines.entry(file).or_default().insert(line);
        }
        let (file, lines) = lines.into_iter().max_by_key(|(file, lines)| (lines.len(), *file))?;
        let file = side.map.files[file].name.clone();
        Some(SourceLines { file, line: *lines.first()?, last_line: *lines.last()? })
    })
}

fn function_rows(
    ledger: &Ledger,
    all: &IndexMap<Part, Sum>,
    attribution: &Attribution<'_>,
) -> Vec<FunctionCost> {
    let mut kept = ledger.worth_reading(all);
    kept.extend(all.clone().into_iter().filter(|(part, _)| part.kind == FunctionKind::System));
    if kept.len() < all.len() {
        let is_left = |part: &Part| all.contains_key(part) && !kept.contains_key(part);
        let rest = ledger.sum(|piece, _| is_left(&whole_function(&piece.part)));
        kept.insert(
            Part { kind: FunctionKind::Rest, function: "(other functions)".into(), source_loop: None },
            rest,
        );
    }
    let row = |(function, sum): (Part, Sum)| {
        let ran =
            ledger.pieces.iter().filter(|(_, sum)| sum.total(0) + sum.total(1) > 0).map(|(piece, _)| piece);
        let inlined =
            ran.filter(|piece| whole_function(&piece.part) == function && piece.host != function.function);
        FunctionCost {
            name: function.function.to_string(),
            kind: function.kind,
            source: source_of(&function, attribution),
            inlined_into: Vec::from_iter(BTreeSet::from_iter(inlined.map(|piece| piece.host.to_string()))),
            cost: sum.cost(),
            fired: None,
        }
    };
    kept.into_iter().map(row).collect()
}

fn loop_row((part, sum): (Part, Sum), attribution: &Attribution<'_>) -> Option<LoopCost> {
    let id = part.source_loop?;
    let source = attribution.loops.lines(id);
    Some(LoopCost {
        function: part.function.to_string(),
        baseline_source: attribution.loops.baseline_lines(id).filter(|lines| *lines != source),
        source,
        cost: sum.cost(),
        fired: None,
    })
}

/// Of the parts whose cost moved most, and of the costliest that changed.
fn hot_code(ledger: &Ledger, attribution: &Attribution<'_>, pairs: &[[Tally; 2]]) -> Vec<HotCode> {
    let parts = ledger.grouped(|part| (part.kind == FunctionKind::Own).then(|| part.clone()));
    let moved = highest(&parts, MOST_HOT_PARTS - 1, |sum| ledger.moved(sum));
    let changed = |sum: &Sum| if sum.changed { ledger.values(sum).iter().sum() } else { 0.0 };
    let shown = IndexSet::<_>::from_iter([moved, highest(&parts, MOST_HOT_PARTS, changed)].concat());
    let shares =
        [0, 1].map(|side| hot_code::shares(&attribution.sides[side], pairs.iter().map(|pair| &pair[side])));
    let show = |part: &Part| {
        let [baseline, variant] =
            [0, 1].map(|side| hot_code::blocks(&attribution.sides[side], &shares[side], part));
        let source_loop = part.source_loop.map(|id| attribution.loops.lines(id));
        HotCode { function: part.function.to_string(), source_loop, baseline, variant }
    };
    let shown = shown.into_iter().take(MOST_HOT_PARTS).map(show);
    shown.filter(|code| !code.baseline.is_empty() || !code.variant.is_empty()).collect()
}

/// The rows of a program that costs these `values`. Their figures and their order come from [`crate::judge`].
pub fn break_down(
    executables: &[Executable<'_>; 2],
    pairs: &[[Tally; 2]],
    values: Sides,
) -> Result<Breakdown> {
    ensure!(!pairs.is_empty(), "nothing ran");
    let attribution = Attribution::new(executables, pairs)?;
    let changes = Changes::new(&attribution.sides);
    let ledger = Ledger::new(&attribution, &changes, pairs, values)?;
    let functions = ledger.grouped(|part| Some(whole_function(part)));
    let loops = ledger.grouped(|part| part.source_loop.map(|_| part.clone()));
    let kept_loops = ledger.worth_reading(&loops);
    Ok(Breakdown {
        functions: function_rows(&ledger, &functions, &attribution),
        outside_loops: ledger.sum(|piece, _| !kept_loops.contains_key(&piece.part)).cost(),
        loops: kept_loops.into_iter().filter_map(|row| loop_row(row, &attribution)).collect(),
        changed_code: Sum { changed: changes.exist, ..ledger.sum(|_, sum| sum.changed) }.cost(),
        unchanged_code: ledger.sum(|_, sum| !sum.changed).cost(),
        hot_code: hot_code(&ledger, &attribution, pairs),
    })
}
