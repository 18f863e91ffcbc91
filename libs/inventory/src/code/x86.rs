//! Splits x86-64 code into instructions.

use iced_x86::{Decoder, DecoderOptions, Mnemonic, OpKind};

use super::instruction::{Instruction, encoding};

/// No instruction has 16 bytes, so this sets a branch's form apart from every encoding.
const BRANCH: u128 = 1 << 127;

/// Without the padding.
pub fn decode(code: &[u8], start: u64) -> Vec<Instruction> {
    let mut decoder = Decoder::with_ip(64, code, start, DecoderOptions::NONE);
    let mut all = Vec::new();
    while decoder.can_decode() {
        let (first, decoded) = (decoder.position(), decoder.decode());
        let mut form = encoding(&code[first..decoder.position()]);
        let mut target = None;
        if decoded.mnemonic() == Mnemonic::Nop {
            continue;
        }
        if decoded.op0_kind() == OpKind::NearBranch64 {
            // The assembler picks a short or a long jump by the distance.
            (form, target) = (BRANCH | decoded.mnemonic() as u128, Some(decoded.near_branch64()));
        } else if decoded.is_ip_rel_memory_operand() {
            form &=
                !(u128::from(u32::MAX) << (8 * decoder.get_constant_offsets(&decoded).displacement_offset()));
            target = Some(decoded.ip_rel_memory_address());
        }
        all.push(Instruction {
            start: start + first as u64,
            end: start + decoder.position() as u64,
            form,
            target,
        });
    }
    all
}
