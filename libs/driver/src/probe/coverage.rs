//! Judges inputs by how much of the function they run.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::instrument::BasicBlock;
use super::{Ending, Flaw, Laboratory, Outcome};
use crate::formula::names_in;
use crate::inputs::Inputs;
use crate::module::text::{instruction, items};

const MOST_CONSTANTS: usize = 4;
const MOST_LINES_NAMED: usize = 8;

/// The code that one function may run.
pub struct Code<'a> {
    /// The module's, by their numbers.
    blocks: &'a [BasicBlock<'a>],
    /// The numbers of the blocks that it can reach in the user's own file.
    own: Vec<usize>,
    /// Those that the user's code compares values with.
    pub constants: Vec<i64>,
    pub has_unchecked_assumptions: bool,
}

/// The outcomes of one choice of data, at a smaller size and a larger. A function with no size has one.
#[derive(Clone)]
pub struct Runs {
    pub sizes: Vec<i64>,
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Growth {
    None,
    Slight,
    WithTheSize,
}

/// The earlier fields count for more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    finishes: bool,
    growth: Growth,
    loops: bool,
    /// Counts an undefined result, an unsteady one and an infinite one, in that order.
    soundness: [bool; 3],
    blocks_run: usize,
}

impl Runs {
    pub fn last(&self) -> &Outcome {
        &self.outcomes[self.outcomes.len() - 1]
    }

    pub fn finish(&self) -> bool {
        self.outcomes.iter().all(Outcome::has_finished)
    }

    pub fn have(&self, flaw: Flaw) -> bool {
        self.outcomes.iter().any(|outcome| outcome.flaws.contains(&flaw))
    }

    pub fn growth(&self) -> Growth {
        match (self.outcomes[0].steps, self.last().steps) {
            (small, large) if 2 * large >= 3 * small.max(1) => Growth::WithTheSize,
            (small, large) if large > small => Growth::Slight,
            _ => Growth::None,
        }
    }

    fn visits(&self, block: usize) -> u8 {
        self.outcomes.iter().filter_map(|outcome| outcome.visits.get(block).copied()).max().unwrap_or(0)
    }
}

fn constants_in(line: &str) -> Option<i64> {
    let (_, opcode, operands) = instruction(line);
    let text = match opcode {
        "icmp" | "fcmp" => items(operands).nth(1)?,
        // A case of a switch.
        _ if operands.contains(", label %") && !line.contains("br ") => items(operands).next()?,
        _ => return None,
    };
    text.parse().ok().or_else(|| text.parse::<f64>().ok().map(|real| real as i64))
}

impl<'a> Code<'a> {
    pub fn of(laboratory: &'a Laboratory<'a>, symbol: &str) -> Self {
        let (module, blocks) = (laboratory.module, &laboratory.instrumented.blocks[..]);
        let reached = module.reached_from(symbol);
        let is_own = |head: &str| {
            module.node_of(head).is_none_or(|node| module.is_in_main_file(node, &laboratory.file_name))
        };
        let own =
            Vec::from_iter(module.bodies(&reached).filter(|each| each.symbol == symbol || is_own(each.head)));
        let constants = own.iter().flat_map(|function| &function.body).filter_map(|line| constants_in(line));
        let constants = IndexSet::<_>::from_iter(
            constants.filter(|constant| !(0..=1).contains(constant) && constant.unsigned_abs() < 1 << 52),
        );
        let is_ir = laboratory.language == payoff_model::language::Language::Ir;
        let symbols = IndexSet::<_>::from_iter(own.iter().map(|function| function.symbol));
        Self {
            blocks,
            own: (0..blocks.len())
                .filter(|&block| symbols.contains(blocks[block].function) && !blocks[block].is_a_dead_end)
                .collect(),
            constants: constants.into_iter().take(MOST_CONSTANTS).collect(),
            has_unchecked_assumptions: is_ir
                && own.iter().any(|function| super::undefined::has_unchecked_assumptions(function)),
        }
    }

    fn own_loops(&self) -> impl Iterator<Item = usize> {
        self.own.iter().copied().filter(|&block| self.blocks[block].is_in_a_loop)
    }

    pub fn score(&self, runs: &Runs) -> Score {
        let finishes = runs.finish();
        let is_run = |block: &usize| !self.blocks[*block].is_a_dead_end && runs.visits(*block) > 0;
        Score {
            finishes,
            growth: if finishes { runs.growth() } else { Growth::None },
            loops: finishes && self.own_loops().any(|block| runs.visits(block) > 1),
            soundness: [Flaw::Undefined, Flaw::Unsteady, Flaw::NotFinite]
                .map(|flaw| finishes && !runs.have(flaw)),
            blocks_run: if finishes { (0..self.blocks.len()).filter(is_run).count() } else { 0 },
        }
    }

    /// Whether no other data could do better.
    pub fn is_satisfied(&self, runs: &Runs) -> bool {
        let (score, has_loops) = (self.score(runs), self.blocks.iter().any(|block| block.is_in_a_loop));
        let grows = score.growth == Growth::WithTheSize
            || runs.sizes.len() == 1 && (score.loops || self.own_loops().next().is_none());
        score.soundness == [true; 3]
            && (grows || !has_loops)
            && self.own.iter().all(|&block| runs.visits(block) > 0)
    }

    pub fn ran(&self, outcome: &Outcome) -> impl Iterator<Item = &'a str> {
        let blocks = self.blocks;
        outcome.visits.iter().zip(blocks).filter(|(visits, _)| **visits > 0).map(|(_, block)| block.function)
    }

    fn idle_lines(&self, runs: &Runs) -> Option<String> {
        let lines = |has_run: bool| {
            let blocks = self.own.iter().filter(|&&block| (runs.visits(block) > 0) == has_run);
            BTreeSet::from_iter(blocks.flat_map(|&block| &self.blocks[block].lines))
        };
        let idle = Vec::from_iter(lines(false).difference(&lines(true)).map(ToString::to_string));
        match idle.len() {
            0 => None,
            1 => Some(format!("line {} never ran on this data", idle[0])),
            2..=MOST_LINES_NAMED => Some(format!("lines {} never ran on this data", idle.join(", "))),
            count => Some(format!("{count} lines never ran on this data, from line {} on", idle[0])),
        }
    }

    fn idleness(&self, inputs: &Inputs, runs: &Runs, least: &Outcome) -> Option<String> {
        self.own_loops().next()?;
        if !self.score(runs).loops && runs.growth() == Growth::None {
            return Some("no loop ran on any data that was tried".into());
        }
        let sizes = inputs.sizes();
        let mut lengths = inputs.blocks.iter().filter_map(|block| block.length.formula());
        let has_sized_arrays = lengths.any(|formula| names_in(formula).any(|name| sizes.contains(&name)));
        // A loop of a fixed length runs through, whatever the size.
        let leaves_early = self.own_loops().any(|block| runs.visits(block) < 2)
            || least.has_finished() && least.steps != runs.last().steps;
        (has_sized_arrays && runs.sizes.len() > 1 && runs.growth() == Growth::None && leaves_early)
            .then(|| format!("the cost did not grow with {} on any data that was tried", sizes.join(" and ")))
    }

    /// `least` is the outcome at a size of 1.
    pub fn findings(&self, inputs: &Inputs, runs: &Runs, least: &Outcome) -> super::Findings<'a> {
        let mut findings = super::Findings { never_finishes: !runs.finish(), ..super::Findings::default() };
        if findings.never_finishes {
            let is_slow = runs.outcomes.iter().any(|outcome| outcome.ending == Ending::TooLong);
            findings.remarks.push(
                if is_slow {
                    "a call takes too long to try other inputs"
                } else {
                    "it crashed or strayed on every input that was tried"
                }
                .into(),
            );
            return findings;
        }
        findings.ran.extend(runs.outcomes.iter().flat_map(|outcome| self.ran(outcome)));
        findings.remarks.extend(self.idle_lines(runs));
        let has_users_data =
            inputs.blocks.iter().any(|block| block.data.as_ref().is_some_and(|data| data.is_given));
        match self.idleness(inputs, runs, least) {
            Some(reason) if has_users_data => findings.remarks.push(reason),
            reason => {
                findings.withheld = reason
                    .map(|reason| format!("{reason}; --range, --distribution and --param choose other data"));
            }
        }
        let flaws = [
            (
                Flaw::Undefined,
                "its arithmetic overflows or is undefined on this data, so two right compilers may disagree",
            ),
            (
                Flaw::LosesAPointer,
                "it leaves a pointer to other memory than its own arrays, which is not checked",
            ),
        ];
        findings
            .remarks
            .extend(flaws.into_iter().filter(|(flaw, _)| runs.have(*flaw)).map(|(_, remark)| remark.into()));
        findings
    }
}
