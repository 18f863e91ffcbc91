//! Splits 64-bit RISC-V code into instructions.

use super::instruction::{Instruction, bits, encoding, signed};

const NOPS: [u32; 2] = [0x0001, 0x0000_0013];
const AUIPC: u32 = 0x17;
const JALR: u32 = 0x67;
const ADD_IMMEDIATE: u32 = 0x13;

/// The bits that hold a distance from the instruction, and that distance.
fn distance(word: u32) -> Option<(u32, i64)> {
    // Each piece is its lowest bit in the instruction, its width, and its lowest bit in the distance.
    let pieces: &[(u32, u32, u32)] = match (bits(word, 0, 2), bits(word, 0, 7), bits(word, 13, 3)) {
        // jal
        (3, 0x6f, _) => &[(31, 1, 20), (21, 10, 1), (20, 1, 11), (12, 8, 12)],
        // beq and the like
        (3, 0x63, _) => &[(31, 1, 12), (25, 6, 5), (8, 4, 1), (7, 1, 11)],
        // c.j
        (1, _, 5) => {
            &[(12, 1, 11), (11, 1, 4), (9, 2, 8), (8, 1, 10), (7, 1, 6), (6, 1, 7), (3, 3, 1), (2, 1, 5)]
        }
        // c.beqz, c.bnez
        (1, _, 6 | 7) => &[(12, 1, 8), (10, 2, 3), (5, 2, 6), (3, 2, 1), (2, 1, 5)],
        _ => return None,
    };
    let mask = pieces.iter().map(|&(low, width, _)| ((1 << width) - 1) << low).sum();
    let value = pieces.iter().map(|&(low, width, place)| bits(word, low, width) << place).sum();
    Some((mask, signed(value, pieces[0].2 + 1)))
}

/// Without relaxation, the assembler fills in an `auipc` and its partner itself if they lead into their own section.
fn join_halves(all: &mut [Instruction]) {
    for place in 0..all.len() {
        let high = all[place].form as u32;
        if bits(high, 0, 7) != AUIPC {
            continue;
        }
        let is_partner = |low: &&mut Instruction| {
            let low = low.form as u32;
            let adds = bits(low, 0, 7) == JALR || (bits(low, 0, 7), bits(low, 12, 3)) == (ADD_IMMEDIATE, 0);
            adds && bits(low, 15, 5) == bits(high, 7, 5)
        };
        let [first, rest @ ..] = &mut all[place..] else { continue };
        let Some(low) = rest.iter_mut().next().filter(is_partner) else { continue };
        let distance = signed(high & !0xfff, 32) + signed(bits(low.form as u32, 20, 12), 12);
        first.target = Some(first.start.wrapping_add_signed(distance));
        first.form &= 0xfff;
        low.form &= 0xf_ffff;
    }
}

/// Without the padding.
pub fn decode(mut code: &[u8], mut start: u64) -> Vec<Instruction> {
    let mut all = Vec::new();
    while let Some(first) = code.first() {
        let length = if first & 3 == 3 { 4 } else { 2 }.min(code.len());
        let (word, end) = (encoding(&code[..length]) as u32, start + length as u64);
        if !NOPS.contains(&word) {
            let (mask, distance) = distance(word).unzip();
            let target = distance.map(|distance| start.wrapping_add_signed(distance));
            all.push(Instruction { start, end, form: (word & !mask.unwrap_or(0)).into(), target });
        }
        (code, start) = (&code[length..], end);
    }
    join_halves(&mut all);
    all
}
