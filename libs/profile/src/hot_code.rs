//! The busiest basic blocks of a part, with each instruction's cost.

use payoff_model::breakdown::{Block, Instruction};

use crate::attribution::{AttributedSide, Part};
use crate::tally::{Place, Tally};

/// For one side of one part.
const MOST_INSTRUCTIONS: usize = 120;
/// Blocks are added until they hold this much of the part's cost.
const ENOUGH: f64 = 0.95;

/// What each of a side's instructions costs, as a share of the whole side.
pub fn shares<'a>(side: &AttributedSide<'_>, runs: impl Iterator<Item = &'a Tally>) -> Vec<f64> {
    let (mut costs, mut total) = (vec![0; side.code.len()], 0);
    for (place, cost) in runs.flat_map(|run| &run.cost) {
        total += cost;
        if let Place::Code(address) = place
            && let Some(index) = side.find(*address)
        {
            costs[index] += cost;
        }
    }
    costs.into_iter().map(|cost| cost as f64 / total as f64).collect()
}

/// In the order of their addresses. A block may hold instructions of other parts too.
pub fn blocks(side: &AttributedSide<'_>, shares: &[f64], part: &Part) -> Vec<Block> {
    let own_share = |&index: &usize| if side.code[index].piece.part == *part { shares[index] } else { 0.0 };
    let cost = |block: &[usize]| block.iter().map(own_share).sum::<f64>();
    let listed =
        Vec::from_iter((0..side.code.len()).filter(|&index| side.code[index].instruction.line.is_read()));
    let all = listed
        .chunk_by(|&index, &next| side.code[index].instruction.block == side.code[next].instruction.block);
    let mut busy = Vec::from_iter(all.map(|block| (cost(block), block)).filter(|(cost, _)| *cost > 0.0));
    busy.sort_by(|first, second| second.0.total_cmp(&first.0));
    let mut wanted = ENOUGH * busy.iter().map(|(cost, _)| cost).sum::<f64>();
    let (mut chosen, mut room) = (Vec::new(), MOST_INSTRUCTIONS);
    for (block_cost, block) in busy {
        if wanted <= 0.0 || (block.len() > room && !chosen.is_empty()) {
            break;
        }
        let stretches = block.windows(block.len().min(room)).rev();
        let stretch = stretches.max_by(|first, second| cost(first).total_cmp(&cost(second))).unwrap_or(block);
        (wanted, room) = (wanted - block_cost, room - stretch.len());
        chosen.push(stretch);
    }
    chosen.sort_unstable();
    let show = |block: &[usize]| {
        let first = &side.code[block[0]];
        let addresses = &side.symbols.all[first.instruction.symbol].addresses;
        let instruction = |&index: &usize| Instruction {
            text: side.code[index].instruction.line.readable(addresses),
            share: shares[index],
        };
        Block {
            label: format!("{}+{:#x}", first.piece.host, first.instruction.line.address - addresses.start),
            instructions: block.iter().map(instruction).collect(),
        }
    };
    chosen.into_iter().map(show).collect()
}
