//! An instruction of any architecture, as far as the hash needs it.

pub struct Instruction {
    /// Within its section.
    pub start: u64,
    pub end: u64,
    /// Its encoding, without any distance to other code.
    pub form: u128,
    /// The place in its section that the distance led to. It means nothing if a relocation fills the distance in.
    pub target: Option<u64>,
}

/// Bits `low..low + width` of a word.
pub fn bits(word: u32, low: u32, width: u32) -> u32 {
    word >> low & ((1 << width) - 1)
}

/// Reads the low `width` bits as a signed number.
pub fn signed(value: u32, width: u32) -> i64 {
    i64::from((value << (32 - width)).cast_signed() >> (32 - width))
}

/// The bytes of an encoding as one number.
pub fn encoding(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte))
}
