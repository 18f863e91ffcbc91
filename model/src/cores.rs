//! The vector units of cores that llvm-mca can model. Its models do not state them.

use crate::sweep::{Arch, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownCore {
    pub arch: Arch,
    /// The length of SVE or RISC-V V registers, if it has them.
    pub vector_bits: Option<u32>,
    /// The core's vector instruction set, without the extensions that an emulator may lack.
    pub isa_flag: &'static str,
}

pub fn known(model: &str) -> Option<KnownCore> {
    let rvv = |bits| (Arch::Riscv64, Some(bits), "-march=rv64gcv");
    let sve = |bits| (Arch::Aarch64, Some(bits), "-march=armv8.2-a+sve");
    let (arch, vector_bits, isa_flag) = match model {
        "sifive-p470" | "sifive-p670" | "sifive-p870" => rvv(128),
        "spacemit-x60" | "tt-ascalon-d8" => rvv(256),
        "sifive-x280" => rvv(512),
        "sifive-u74" | "sifive-p450" | "sifive-p550" => (Arch::Riscv64, None, "-march=rv64gc"),
        "neoverse-v1" => sve(256),
        "a64fx" => sve(512),
        "neoverse-n2" | "neoverse-n3" | "neoverse-v2" | "neoverse-v3" | "grace" | "cortex-a510"
        | "cortex-a520" | "cortex-a710" | "cortex-a720" | "cortex-x2" | "cortex-x3" | "cortex-x4" => {
            (Arch::Aarch64, Some(128), "-march=armv8.2-a+sve2")
        }
        "neoverse-n1" | "cortex-a55" | "cortex-a76" => (Arch::Aarch64, None, "-march=armv8.2-a"),
        "cortex-a53" | "cortex-a57" | "cortex-a72" => (Arch::Aarch64, None, "-march=armv8-a"),
        "znver1" | "znver2" | "znver3" | "znver4" | "haswell" | "broadwell" | "skylake" | "alderlake" => {
            (Arch::X86_64, None, "-march=x86-64-v3")
        }
        "sandybridge" | "ivybridge" | "btver2" | "bdver2" => (Arch::X86_64, None, "-mavx"),
        "nehalem" | "silvermont" | "goldmont" | "tremont" => (Arch::X86_64, None, "-march=x86-64-v2"),
        _ => return None,
    };
    Some(KnownCore { arch, vector_bits, isa_flag })
}

impl Target {
    pub fn known_core(&self) -> Option<KnownCore> {
        known(self.model.as_deref()?)
    }

    /// The length that the target states, or else that of the core it models.
    pub fn vector_length(&self) -> Option<u32> {
        self.vector_bits.or_else(|| self.known_core()?.vector_bits)
    }
}
