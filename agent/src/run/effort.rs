//! What it costs to count a call under QEMU. It is judged from the code, so that every machine counts the same calls.

use payoff_model::arch::Arch;

use super::execution::Execution;

/// QEMU does vector and float instructions element by element, in software.
const VECTOR_OR_FLOAT: f64 = 48.0;

/// Roughly, by the major opcode.
fn is_vector_or_float(arch: Arch, code: &[u8]) -> bool {
    match (arch, code) {
        (Arch::Riscv64, [low, _, _, _]) => matches!(low & 0x7f, 0x07 | 0x27 | 0x43..=0x57),
        (Arch::Aarch64, [_, _, _, high]) => high & 0x0e == 0x0e || high & 0x1e == 0x04,
        (Arch::X86_64, [0x40..=0x4f | 0x66 | 0xf2 | 0xf3, rest @ ..]) => is_vector_or_float(arch, rest),
        (Arch::X86_64, [0x0f, second, ..]) => matches!(second, 0x2a..=0x3a | 0x50..=0x7f | 0xd0..),
        (Arch::X86_64, [first, ..]) => matches!(first, 0x62 | 0xc4 | 0xc5),
        _ => false,
    }
}

/// In plain instructions, and with the reset before it.
pub fn per_call(arch: Arch, execution: &Execution) -> f64 {
    execution.instructions_per_call()
        + execution.per_call(|site| is_vector_or_float(arch, &site.bytes)) * (VECTOR_OR_FLOAT - 1.0)
        + execution.uncounted as f64 / execution.calls as f64
}
