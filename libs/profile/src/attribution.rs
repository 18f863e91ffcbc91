//! Gives each instruction to a function and a loop, by one rule for both sides.
//!
//! A function has its own row if it ran as a symbol on either side, or holds a loop that ran. An instruction belongs
//! to the innermost such function among its inlined frames. So it does not matter which side inlined what.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use anyhow::Result;
use payoff_model::breakdown::FunctionKind;

use crate::code_map::CodeMap;
use crate::executable::{Executable, Frame, Instruction};
use crate::loop_table::{LoopId, LoopTable};
use crate::symbols::{Symbols, function_name};
use crate::tally::{Place, Tally};

/// One loop of a function, or the function outside its loops.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub kind: FunctionKind,
    pub function: Rc<str>,
    pub source_loop: Option<LoopId>,
}

/// A part, as far as it lies in the machine code of one function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub part: Part,
    pub host: Rc<str>,
}

pub struct Attributed<'a> {
    pub instruction: Instruction<'a>,
    pub piece: Piece,
    /// In the part's function: an index in the code map's files, and a line there.
    pub position: Option<(usize, u32)>,
}

pub struct AttributedSide<'a> {
    pub symbols: &'a Symbols,
    pub map: &'a CodeMap,
    /// Of each own function that ran as a symbol on either side, in the order of their addresses.
    pub code: Vec<Attributed<'a>>,
}

pub struct Attribution<'a> {
    pub sides: [AttributedSide<'a>; 2],
    pub loops: LoopTable<'a>,
}

fn addresses_that_ran(pairs: &[[Tally; 2]], side: usize) -> BTreeSet<u64> {
    let tallies = pairs.iter().flat_map(|pair| pair[side].events.values().chain([&pair[side].cost]));
    let address = |place: &Place| if let Place::Code(address) = place { Some(*address) } else { None };
    tallies.flat_map(|tally| tally.keys().filter_map(address)).collect()
}

/// The innermost frame that has a row or lies in a loop, and that loop.
fn owner<'a>(
    frames: &'a [Frame],
    rows: &HashSet<Rc<str>>,
    loop_at: impl Fn((usize, u32)) -> Option<LoopId>,
) -> (&'a Frame, Option<LoopId>) {
    let mut with_loops = frames.iter().map(|frame| (frame, frame.position.and_then(&loop_at)));
    let found = with_loops.find(|(frame, found)| found.is_some() || rows.contains(&frame.function));
    found.expect("the last frame is a symbol that ran")
}

impl<'a> Attribution<'a> {
    pub fn new(executables: &'a [Executable<'_>; 2], pairs: &[[Tally; 2]]) -> Result<Self> {
        let loops = LoopTable::new(executables.each_ref().map(|executable| &executable.map.files[..]));
        let ran = [0, 1].map(|side| addresses_that_ran(pairs, side));
        let mut rows = HashSet::<Rc<str>>::new();
        for (Executable { symbols, .. }, ran) in executables.iter().zip(&ran) {
            let running = BTreeSet::from_iter(ran.iter().filter_map(|&address| symbols.find(address)));
            let own = running.into_iter().map(|index| &symbols.all[index]).filter(|symbol| symbol.is_own);
            rows.extend(own.map(|symbol| function_name(&symbol.name).into()));
        }
        let code =
            [executables[0].instructions(&rows, &ran[0])?, executables[1].instructions(&rows, &ran[1])?];
        let mut with_loops = HashSet::new();
        for side in 0..2 {
            for instruction in code[side].iter().filter(|each| ran[side].contains(&each.line.address)) {
                with_loops
                    .insert(owner(&instruction.frames, &rows, |at| loops.at(side, at)).0.function.clone());
            }
        }
        rows.extend(with_loops);
        let attributed = |side: usize, code: Vec<Instruction<'a>>| {
            let attribute = |instruction: Instruction<'a>| {
                let (frame, source_loop) = owner(&instruction.frames, &rows, |at| loops.at(side, at));
                let part = Part { kind: FunctionKind::Own, function: frame.function.clone(), source_loop };
                let host = instruction.frames[instruction.frames.len() - 1].function.clone();
                Attributed { piece: Piece { part, host }, position: frame.position, instruction }
            };
            let Executable { symbols, map, .. } = &executables[side];
            AttributedSide { symbols, map, code: code.into_iter().map(attribute).collect() }
        };
        let [baseline, variant] = code;
        Ok(Self { sides: [attributed(0, baseline), attributed(1, variant)], loops })
    }
}

impl AttributedSide<'_> {
    /// The index in `code` of the instruction that holds this address.
    pub fn find(&self, address: u64) -> Option<usize> {
        let index =
            self.code.partition_point(|each| each.instruction.line.address <= address).checked_sub(1)?;
        (self.symbols.find(address) == Some(self.code[index].instruction.symbol)).then_some(index)
    }

    pub fn piece_at(&self, place: &Place) -> Piece {
        let (kind, name) = match place {
            Place::Code(address) => {
                if let Some(index) = self.find(*address) {
                    return self.code[index].piece.clone();
                }
                let symbols = self.symbols;
                let name = symbols.find(*address).map(|index| function_name(&symbols.all[index].name));
                (FunctionKind::Library, name.unwrap_or_else(|| "(code outside the executable)".to_owned()))
            }
            Place::Elsewhere(file) => (FunctionKind::Library, file.clone()),
            Place::System => (FunctionKind::System, "(system time)".to_owned()),
        };
        let function = Rc::<str>::from(name);
        Piece { host: function.clone(), part: Part { kind, function, source_loop: None } }
    }
}
