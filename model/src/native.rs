//! Spells out `-march=native` for a core that is not the builder's, from what its kernel reports.

use crate::machine::Machine;
use crate::sweep::Arch;

/// Linux's name for an extension, then clang's where that differs.
const X86: &str = "pni:sse3 ssse3 sse4_1:sse4.1 sse4_2:sse4.2 sse4a popcnt cx16 lahf_lm:sahf abm:lzcnt bmi1:bmi bmi2 \
    movbe adx aes pclmulqdq:pclmul sha_ni:sha rdrand:rdrnd rdseed 3dnowprefetch:prfchw xsave avx avx2 fma f16c \
    vaes vpclmulqdq gfni avx_vnni:avxvnni avx512f avx512cd avx512dq avx512bw avx512vl avx512ifma avx512vbmi \
    avx512_vbmi2:avx512vbmi2 avx512_vnni:avx512vnni avx512_bitalg:avx512bitalg avx512_bf16:avx512bf16 \
    avx512_vpopcntdq:avx512vpopcntdq avx512_fp16:avx512fp16 avx512_vp2intersect:avx512vp2intersect";
const ARM: &str = "crc32:crc atomics:lse asimdhp:fp16 asimdfhm:fp16fml asimdrdm:rdm asimddp:dotprod lrcpc:rcpc \
    aes sha2 sha3 sm4 flagm jscvt fcma bf16 i8mm sve sve2 svebitperm:sve2-bitperm mops cssc";
const RISCV: &str = "zba zbb zbc zbs zbkb zbkc zbkx zcb zfa zfh zfhmin zicbom zicbop zicboz zicond zihintpause \
    zvbb zvbc zvfh zvfhmin zvkb";

/// LLVM's name for an x86 core.
pub fn x86_name(family: u32, model: u32) -> Option<&'static str> {
    Some(match (family, model) {
        (23, ..0x30) => "znver1",
        (23, _) => "znver2",
        (25, 0x10..=0x1f | 0x60..=0x7f | 0xa0..=0xaf) => "znver4",
        (25, _) => "znver3",
        (26, _) => "znver5",
        (6, 0x3c | 0x3f | 0x45 | 0x46) => "haswell",
        (6, 0x3d | 0x47 | 0x4f | 0x56) => "broadwell",
        (6, 0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6) => "skylake",
        (6, 0x55) => "skylake-avx512",
        (6, 0x7d | 0x7e) => "icelake-client",
        (6, 0x6a | 0x6c) => "icelake-server",
        (6, 0x8c | 0x8d) => "tigerlake",
        (6, 0xa7) => "rocketlake",
        (6, 0x97 | 0x9a | 0xb7 | 0xba | 0xbf | 0xaa | 0xac) => "alderlake",
        (6, 0x8f | 0xcf) => "sapphirerapids",
        (6, 0xad | 0xae) => "graniterapids",
        _ => return None,
    })
}

/// LLVM's name for an Arm core, by the fields of its MIDR register.
pub fn arm_name(implementer: u32, part: u32) -> Option<&'static str> {
    Some(match (implementer, part) {
        (0x41, 0xd03) => "cortex-a53",
        (0x41, 0xd05) => "cortex-a55",
        (0x41, 0xd07) => "cortex-a57",
        (0x41, 0xd08) => "cortex-a72",
        (0x41, 0xd09) => "cortex-a73",
        (0x41, 0xd0b) => "cortex-a76",
        (0x41, 0xd0c) => "neoverse-n1",
        (0x41, 0xd40) => "neoverse-v1",
        (0x41, 0xd41 | 0xd42) => "cortex-a78",
        (0x41, 0xd44) => "cortex-x1",
        (0x41, 0xd46) => "cortex-a510",
        (0x41, 0xd47) => "cortex-a710",
        (0x41, 0xd48) => "cortex-x2",
        (0x41, 0xd49) => "neoverse-n2",
        (0x41, 0xd4f) => "neoverse-v2",
        (0x41, 0xd80) => "cortex-a520",
        (0x41, 0xd81) => "cortex-a720",
        (0x41, 0xd82) => "cortex-x4",
        (0x41, 0xd84) => "neoverse-v3",
        (0x41, 0xd8e) => "neoverse-n3",
        (0x46, 0x001) => "a64fx",
        (0xc0, 0xac3) => "ampere1",
        _ => return None,
    })
}

/// LLVM's name for a RISC-V core, by the `uarch` of its device tree.
pub fn riscv_name(uarch: &str) -> Option<&'static str> {
    Some(match uarch {
        "sifive,u74-mc" | "sifive,bullet0" => "sifive-u74",
        "eswin,eic770x" | "sifive,p550" => "sifive-p550",
        "spacemit,x60" => "spacemit-x60",
        _ => return None,
    })
}

fn table(arch: Arch) -> impl Iterator<Item = (&'static str, &'static str)> {
    let table = match arch {
        Arch::X86_64 => X86,
        Arch::Aarch64 => ARM,
        Arch::Riscv64 => RISCV,
    };
    table.split_whitespace().map(|entry| entry.split_once(':').unwrap_or((entry, entry)))
}

/// The core's extensions, by clang's names.
pub fn extensions(machine: &Machine) -> Vec<&'static str> {
    let present = table(machine.arch).filter(|(linux, _)| machine.features.iter().any(|name| name == linux));
    present.map(|(_, clang)| clang).collect()
}

/// The flags that switch on `extensions`, and no others.
pub fn isa_flags(machine: &Machine, extensions: &[&str]) -> Vec<String> {
    let joined = |separator: char| {
        extensions.iter().flat_map(|name| [separator].into_iter().chain(name.chars())).collect::<String>()
    };
    match machine.arch {
        Arch::X86_64 => ["arch=x86-64"].iter().chain(extensions).map(|name| format!("-m{name}")).collect(),
        Arch::Aarch64 => vec![format!("-march=armv8-a{}", joined('+'))],
        Arch::Riscv64 => {
            let vectors = machine.vector_bits.map(|bits| format!("v_zvl{bits}b")).unwrap_or_default();
            vec![format!("-march=rv64gc{vectors}{}", joined('_'))]
        }
    }
}

pub fn is_native(flag: &str) -> bool {
    matches!(flag, "-march=native" | "-mcpu=native" | "-mtune=native")
}

/// Replaces `native` in `flags`. The replacements go first, where any other flag overrides them.
pub fn spell_out(flags: &[String], isa: Vec<String>, tuning: Option<String>) -> Vec<String> {
    let last = |prefix: &str| flags.iter().rfind(|flag| flag.starts_with(prefix)).map(|flag| is_native(flag));
    let (march, mcpu) = (last("-march="), last("-mcpu="));
    let wants_isa = march.or(mcpu) == Some(true);
    let wants_tuning = last("-mtune=").or(mcpu).or(march) == Some(true);
    // A flag that `native` overrode must not come back to life.
    let is_outdone = |flag: &str| {
        is_native(flag)
            || wants_isa && flag.starts_with("-march=")
            || mcpu == Some(true) && flag.starts_with("-mcpu=")
            || wants_tuning && flag.starts_with("-mtune=")
    };
    let kept: Vec<_> = flags.iter().filter(|flag| !is_outdone(flag)).cloned().collect();
    let isa = isa.into_iter().filter(|_| wants_isa);
    isa.chain(tuning.filter(|_| wants_tuning)).chain(kept).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn native_gives_way_exactly_where_clang_would_override_it() {
        let words = |line: &str| -> Vec<String> { line.split_whitespace().map(str::to_owned).collect() };
        for (flags, expected) in [
            ("-O2 -march=native", "-march=ISA -mtune=CORE -O2"),
            ("-mno-avx2 -march=native", "-march=ISA -mtune=CORE -mno-avx2"),
            ("-march=native -march=x86-64-v2", "-march=x86-64-v2"),
            ("-march=x86-64-v2 -march=native", "-march=ISA -mtune=CORE"),
            ("-march=native -mtune=generic", "-march=ISA -mtune=generic"),
            ("-mtune=generic -mtune=native", "-mtune=CORE"),
            ("-mcpu=native -march=armv8-a", "-mtune=CORE -march=armv8-a"),
            ("-mcpu=cortex-a53 -mcpu=native", "-march=ISA -mtune=CORE"),
        ] {
            let spelled = super::spell_out(&words(flags), words("-march=ISA"), Some("-mtune=CORE".into()));
            assert_eq!(spelled.join(" "), expected, "{flags}");
        }
    }
}
