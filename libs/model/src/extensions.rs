//! The instruction set extensions that clang can be told of.

use crate::arch::Arch;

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

fn table(arch: Arch) -> impl Iterator<Item = (&'static str, &'static str)> {
    let table = match arch {
        Arch::X86_64 => X86,
        Arch::Aarch64 => ARM,
        Arch::Riscv64 => RISCV,
    };
    table.split_whitespace().map(|entry| entry.split_once(':').unwrap_or((entry, entry)))
}

/// Clang's names for those that Linux lists as `features`.
pub fn by_clangs_names(arch: Arch, features: &[String]) -> Vec<&'static str> {
    let present = table(arch).filter(|(linux, _)| features.iter().any(|name| name == linux));
    present.map(|(_, clang)| clang).collect()
}
