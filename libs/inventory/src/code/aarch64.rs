//! Splits 64-bit Arm code into instructions.

use super::instruction::{Instruction, bits, encoding, signed};

const NOP: u32 = 0xd503_201f;

/// The bits that hold a distance from the instruction, and that distance.
fn distance(word: u32) -> Option<(u32, i64)> {
    let in_words =
        |low: u32, width: u32| Some((((1 << width) - 1) << low, 4 * signed(bits(word, low, width), width)));
    let is = |mask: u32, pattern: u32| word & mask == pattern;
    if is(0x7c00_0000, 0x1400_0000) {
        // b, bl
        in_words(0, 26)
    } else if is(0xff00_0000, 0x5400_0000) || is(0x7e00_0000, 0x3400_0000) || is(0x3b00_0000, 0x1800_0000) {
        // b.cond, cbz, cbnz, and ldr of a literal
        in_words(5, 19)
    } else if is(0x7e00_0000, 0x3600_0000) {
        // tbz, tbnz
        in_words(5, 14)
    } else if is(0x9f00_0000, 0x1000_0000) {
        // adr
        Some((0x60ff_ffe0, signed(bits(word, 5, 19) << 2 | bits(word, 29, 2), 21)))
    } else {
        None
    }
}

/// Without the padding.
pub fn decode(code: &[u8], start: u64) -> Vec<Instruction> {
    let words = (start..).step_by(4).zip(code.chunks(4).map(|bytes| encoding(bytes) as u32));
    let instruction = |(start, word): (u64, u32)| {
        let (mask, distance) = distance(word).unzip();
        let target = distance.map(|distance| start.wrapping_add_signed(distance));
        Instruction { start, end: start + 4, form: (word & !mask.unwrap_or(0)).into(), target }
    };
    words.filter(|&(_, word)| word != NOP).map(instruction).collect()
}
