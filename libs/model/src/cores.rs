//! The one table of cores: how each is recognised, and the vector unit that llvm-mca's models do not state.

use self::Id::{Marchid, Midr, Mimpid, Uarch, X86};
use crate::arch::Arch;

/// How a machine says which core it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Id {
    /// The family, and the first and last model.
    X86(u32, u32, u32),
    /// The implementer and the part.
    Midr(u32, u32),
    /// RISC-V's `mvendorid` and `marchid`.
    Marchid(u64, u64),
    /// The same and `mimpid`, since a vendor may give a whole series one `marchid`.
    Mimpid(u64, u64, u64),
    /// The `uarch` of a RISC-V device tree.
    Uarch(&'static str),
}

/// A vector instruction set, without the extensions that an emulator may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub arch: Arch,
    pub flag: &'static str,
    /// The length of SVE or RISC-V V registers, if it has them.
    pub vector_bits: Option<u32>,
}

const fn fixed(arch: Arch, flag: &'static str) -> Isa {
    Isa { arch, flag, vector_bits: None }
}

const X86_V2: Isa = fixed(Arch::X86_64, "-march=x86-64-v2");
const AVX: Isa = fixed(Arch::X86_64, "-mavx");
pub(crate) const X86_V3: Isa = fixed(Arch::X86_64, "-march=x86-64-v3");
const ARM_V8: Isa = fixed(Arch::Aarch64, "-march=armv8-a");
pub(crate) const ARM_V8_2: Isa = fixed(Arch::Aarch64, "-march=armv8.2-a");
const SVE2: Isa = Isa { arch: Arch::Aarch64, flag: "-march=armv8.2-a+sve2", vector_bits: Some(128) };
pub(crate) const RV64GC: Isa = fixed(Arch::Riscv64, "-march=rv64gc");

pub(crate) const fn sve(bits: u32) -> Isa {
    Isa { arch: Arch::Aarch64, flag: "-march=armv8.2-a+sve", vector_bits: Some(bits) }
}

pub(crate) const fn rvv(bits: u32) -> Isa {
    Isa { arch: Arch::Riscv64, flag: "-march=rv64gcv", vector_bits: Some(bits) }
}

const fn intel(model: u32) -> Id {
    X86(6, model, model)
}

const fn arm(part: u32) -> Id {
    Midr(0x41, part)
}

const fn apple(part: u32) -> Id {
    Midr(0x61, part)
}

const P550: Id = Mimpid(0x489, 0x8000_0000_0000_0008, 0x622_0425);

/// By LLVM's name. Where two claim a machine, the first has it.
const CORES: &[(&str, Isa, &[Id])] = &[
    ("sifive-u74", RV64GC, &[Uarch("sifive,u74-mc"), Uarch("sifive,bullet0")]),
    ("sifive-p450", RV64GC, &[]),
    ("sifive-p550", RV64GC, &[P550, Uarch("eswin,eic770x"), Uarch("sifive,p550")]),
    ("sifive-p470", rvv(128), &[]),
    ("sifive-p670", rvv(128), &[]),
    ("sifive-p870", rvv(128), &[]),
    ("sifive-x280", rvv(512), &[]),
    ("spacemit-x60", rvv(256), &[Marchid(0x710, 0x8000_0000_5800_0001), Uarch("spacemit,x60")]),
    ("tt-ascalon-d8", rvv(256), &[]),
    ("cortex-a53", ARM_V8, &[arm(0xd03)]),
    ("cortex-a55", ARM_V8_2, &[arm(0xd05)]),
    ("cortex-a57", ARM_V8, &[arm(0xd07)]),
    ("cortex-a72", ARM_V8, &[arm(0xd08)]),
    ("cortex-a73", ARM_V8, &[arm(0xd09)]),
    ("cortex-a75", ARM_V8_2, &[arm(0xd0a)]),
    ("cortex-a76", ARM_V8_2, &[arm(0xd0b)]),
    ("cortex-a77", ARM_V8_2, &[arm(0xd0d)]),
    ("cortex-a78", ARM_V8_2, &[arm(0xd41), arm(0xd42)]),
    ("cortex-a510", SVE2, &[arm(0xd46)]),
    ("cortex-a520", SVE2, &[arm(0xd80)]),
    ("cortex-a710", SVE2, &[arm(0xd47)]),
    ("cortex-a715", SVE2, &[arm(0xd4d)]),
    ("cortex-a720", SVE2, &[arm(0xd81)]),
    ("cortex-a725", SVE2, &[arm(0xd87)]),
    ("cortex-x1", ARM_V8_2, &[arm(0xd44)]),
    ("cortex-x2", SVE2, &[arm(0xd48)]),
    ("cortex-x3", SVE2, &[arm(0xd4e)]),
    ("cortex-x4", SVE2, &[arm(0xd82)]),
    ("cortex-x925", SVE2, &[arm(0xd85)]),
    ("neoverse-n1", ARM_V8_2, &[arm(0xd0c)]),
    ("neoverse-n2", SVE2, &[arm(0xd49), Midr(0x6d, 0xd49)]),
    ("neoverse-n3", SVE2, &[arm(0xd8e)]),
    ("neoverse-v1", sve(256), &[arm(0xd40)]),
    ("neoverse-v2", SVE2, &[arm(0xd4f)]),
    ("neoverse-v3", SVE2, &[arm(0xd84)]),
    ("grace", SVE2, &[]),
    ("a64fx", sve(512), &[Midr(0x46, 0x001)]),
    ("ampere1", ARM_V8_2, &[Midr(0xc0, 0xac3)]),
    ("ampere1a", ARM_V8_2, &[Midr(0xc0, 0xac4)]),
    ("ampere1b", ARM_V8_2, &[Midr(0xc0, 0xac5)]),
    ("oryon-1", ARM_V8_2, &[Midr(0x51, 0x001)]),
    // LLVM gives the efficiency cores these names too, but their times must not pass for the large cores'.
    ("apple-m1", ARM_V8_2, &[apple(0x023), apple(0x025), apple(0x029)]),
    ("apple-m2", ARM_V8_2, &[apple(0x033), apple(0x035), apple(0x039)]),
    ("btver2", AVX, &[]),
    ("bdver2", AVX, &[]),
    ("znver1", X86_V3, &[X86(23, 0, 0x2f)]),
    ("znver2", X86_V3, &[X86(23, 0x30, 0xff)]),
    ("znver4", X86_V3, &[X86(25, 0x10, 0x1f), X86(25, 0x60, 0x7f), X86(25, 0xa0, 0xaf)]),
    ("znver3", X86_V3, &[X86(25, 0, 0xff)]),
    ("znver5", X86_V3, &[X86(26, 0, 0xff)]),
    ("nehalem", X86_V2, &[]),
    ("silvermont", X86_V2, &[]),
    ("goldmont", X86_V2, &[]),
    ("tremont", X86_V2, &[]),
    ("sandybridge", AVX, &[]),
    ("ivybridge", AVX, &[]),
    ("haswell", X86_V3, &[intel(0x3c), intel(0x3f), intel(0x45), intel(0x46)]),
    ("broadwell", X86_V3, &[intel(0x3d), intel(0x47), intel(0x4f), intel(0x56)]),
    ("skylake", X86_V3, &[intel(0x4e), intel(0x5e), intel(0x8e), intel(0x9e), intel(0xa5), intel(0xa6)]),
    ("skylake-avx512", X86_V3, &[intel(0x55)]),
    ("icelake-client", X86_V3, &[intel(0x7d), intel(0x7e)]),
    ("icelake-server", X86_V3, &[intel(0x6a), intel(0x6c)]),
    ("tigerlake", X86_V3, &[intel(0x8c), intel(0x8d)]),
    ("rocketlake", X86_V3, &[intel(0xa7)]),
    (
        "alderlake",
        X86_V3,
        &[intel(0x97), intel(0x9a), intel(0xb7), intel(0xba), intel(0xbf), intel(0xaa), intel(0xac)],
    ),
    ("sapphirerapids", X86_V3, &[intel(0x8f), intel(0xcf)]),
    ("graniterapids", X86_V3, &[intel(0xad), intel(0xae)]),
];

/// What LLVM knows a RISC-V core to have, and an old kernel does not list.
const UNLISTED_EXTENSIONS: &[(&str, &str)] =
    &[("spacemit-x60", "zba zbb zbc zbs zicond zfh zfhmin zvfh zvfhmin"), ("sifive-p550", "zba zbb")];

pub fn names() -> impl Iterator<Item = &'static str> {
    CORES.iter().map(|(name, ..)| *name)
}

pub fn isa_of(core: &str) -> Option<Isa> {
    CORES.iter().find(|(name, ..)| *name == core).map(|(_, isa, _)| *isa)
}

fn name_by(is_it: impl Fn(&Id) -> bool) -> Option<&'static str> {
    CORES.iter().find(|(.., ids)| ids.iter().any(&is_it)).map(|(name, ..)| *name)
}

pub fn x86_name(family: u32, model: u32) -> Option<&'static str> {
    name_by(|id| matches!(*id, X86(own, first, last) if own == family && (first..=last).contains(&model)))
}

pub fn arm_name(implementer: u32, part: u32) -> Option<&'static str> {
    name_by(|id| *id == Midr(implementer, part))
}

/// By `mvendorid`, `marchid` and `mimpid`.
pub fn riscv_name([vendor, arch, implementation]: [u64; 3]) -> Option<&'static str> {
    name_by(|id| [Marchid(vendor, arch), Mimpid(vendor, arch, implementation)].contains(id))
}

pub fn riscv_name_by_uarch(uarch: &str) -> Option<&'static str> {
    name_by(|id| matches!(id, Uarch(own) if *own == uarch))
}

pub fn unlisted_extensions(core: &str) -> impl Iterator<Item = &'static str> {
    UNLISTED_EXTENSIONS.iter().filter(move |(name, _)| *name == core).flat_map(|(_, list)| list.split(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_core_is_recognised_by_its_ids() {
        let zen = [(23, 0x01), (23, 0x31), (25, 0x01), (25, 0x11), (25, 0x21), (26, 0x02)];
        let expected = ["znver1", "znver2", "znver3", "znver4", "znver3", "znver5"];
        assert_eq!(zen.map(|(family, model)| x86_name(family, model)), expected.map(Some));
        assert_eq!(x86_name(6, 0x6b), None);
        let series_8 = [0x622_0425, 1].map(|own| riscv_name([0x489, 0x8000_0000_0000_0008, own]));
        assert_eq!(series_8, [Some("sifive-p550"), None]);
        assert_eq!([0x41, 0x46].map(|implementer| arm_name(implementer, 0xd08)), [Some("cortex-a72"), None]);
    }
}
