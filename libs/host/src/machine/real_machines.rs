//! Identifies real machines from the facts in public dumps of their `/proc/cpuinfo`.
//!
//! Each row names its dump within one of these GitHub repositories. Long lists of features are cut to a few.
//!
//! - sbc: `ThomasKaiser/sbc-bench` at 53f7951, in `results/cpuinfo`
//! - ruyi: `ruyisdk/support-matrix` at 4b4dc35
//! - archspec: `archspec/archspec-json`, in `tests/targets`

use payoff_model::arch::Arch;
use payoff_model::machine::Machine;

use super::cpuinfo::CpuInfo;
use super::{Core, describe};

/// LLVM's name for the core, and then V if it has that, and the extensions that `native` gets.
fn identify(arch: Arch, facts: &str) -> String {
    let text = facts.replace("; ", "\n");
    let info = CpuInfo(&text);
    assert!(!info.is_software(), "{facts}");
    let mut identity = info.identity(arch).unwrap();
    // No dump holds the answer of `hwprobe`, which these kernels lack or give from the same list.
    identity.complete(None);
    let vectors = identity.features.iter().any(|name| name == "v").then_some("v");
    let words = [identity.llvm_name.unwrap_or("unknown")].into_iter().chain(vectors);
    let machine = Machine { arch, features: identity.features, ..describe(Core::default()).unwrap() };
    Vec::from_iter(words.chain(machine.extensions())).join(" ")
}

#[test]
fn riscv_boards() {
    let x60 = "mvendorid: 0x710; marchid: 0x8000000058000001; mimpid: 0x1000000049772200";
    let u74 = "mvendorid: 0x489; marchid: 0x8000000000000007; mimpid: 0x4210427";
    let p550 = "mvendorid: 0x489; marchid: 0x8000000000000008; mimpid: 0x6220425";
    let c920 = "mvendorid: 0x5b7; marchid: 0x0; mimpid: 0x0";
    let old_k1 = "isa: rv64imafdcv_sscofpmf_sstc_svpbmt_zicbom_zicboz_zicbop_zihintpause";
    let new_k1 = "isa: rv64imafdcv_zicbom_zicboz_zicond_zihintpause_zfh_zfhmin_zba_zbb_zbc_zbs_zvfh_zvfhmin";
    let as_new_k1 = "spacemit-x60 v zba zbb zbc zbs zfh zfhmin zicbom zicboz zicond zihintpause zvfh zvfhmin";
    for (board, facts, expected) in [
        (
            "Banana Pi F3 on Linux 6.1 (sbc SpacemiT-K1_M1-6.1.15)",
            format!("model name: Spacemit(R) X60; {old_k1}; {x60}"),
            "spacemit-x60 v zba zbb zbc zbs zfh zfhmin zicbom zicbop zicboz zicond zihintpause zvfh zvfhmin",
        ),
        (
            "Banana Pi F3 on 6.6 (ruyi BPI-F3/Deepin)",
            format!("model name: Spacemit(R) X60; {new_k1}; {x60}"),
            as_new_k1,
        ),
        ("Orange Pi RV2 (ruyi OrangePi-RV2/Ubuntu)", format!("uarch: ky,x60; {new_k1}; {x60}"), as_new_k1),
        (
            "ESWIN EIC7700X (sbc Eswin-EIC7700X-6.6.21)",
            format!("isa: rv64imafdch_zicsr_zifencei_zba_zbb_sscofpmf; uarch: eswin,eic770x; {p550}"),
            "sifive-p550 zba zbb",
        ),
        (
            "StarFive JH7110 (sbc StarFive-JH7110-6.5.0)",
            format!("isa: rv64imafdc_zicntr_zicsr_zifencei_zihpm_zba_zbb; uarch: sifive,u74-mc; {u74}"),
            "sifive-u74 zba zbb",
        ),
        (
            "HiFive Unmatched (ruyi Unmatched/Deepin)",
            "isa: rv64imafdc; uarch: sifive,bullet0".into(),
            "sifive-u74",
        ),
        // These four have only the draft of V.
        ("Sophgo SG2042 (sbc Sophon-SG2042-6.1.18)", format!("isa: rv64imafdcv; {c920}"), "unknown"),
        (
            "T-Head TH1520 (sbc T-Head-TH1520-5.10.113)",
            "isa: rv64imafdcvsu; cpu-vector: 0.7.1".into(),
            "unknown",
        ),
        ("Milk-V Duo S (sbc Sophgo-SG2000-5.10.4)", "isa: rv64imafdvcsu".into(), "unknown"),
        ("Lichee RV (ruyi LicheeRV_Dock/Debian)", "isa: rv64imafdcvu".into(), "unknown"),
    ] {
        assert_eq!(identify(Arch::Riscv64, &facts), expected, "{board}");
    }
}

#[test]
fn arm_boards_and_servers() {
    let (v8_2, as_v8_2) = ("fp asimd crc32 atomics asimdhp asimddp", "crc lse fp16 dotprod");
    for (machine, implementer, part, more, core, extensions) in [
        ("Raspberry Pi 5 (sbc BCM2712-6.1.47)", "0x41", "0xd0b", "", "cortex-a76", ""),
        ("Rockchip RK3588, small (sbc RK3588-5.10.66)", "0x41", "0xd05", "", "cortex-a55", ""),
        ("Rockchip RK3588, large", "0x41", "0xd0b", "", "cortex-a76", ""),
        (
            "Cix P1, large (sbc Cix-P1:CD8180-6.1.30)",
            "0x41",
            "0xd81",
            " sve sve2",
            "cortex-a720",
            " sve sve2",
        ),
        ("AWS m6g (sbc AWS-m6g.4xlarge-Graviton2)", "0x41", "0xd0c", "", "neoverse-n1", ""),
        ("AWS c7g (sbc AWS-c7g.medium-Graviton3)", "0x41", "0xd40", " sve i8mm", "neoverse-v1", " i8mm sve"),
        ("AmpereOne (sbc Ampere-A192-32X-6.8.0)", "0xc0", "0xac4", " bf16", "ampere1a", " bf16"),
        ("Snapdragon X Elite (sbc Qualcomm-X1E80100)", "0x51", "0x001", " i8mm", "oryon-1", " i8mm"),
        (
            "Apple M1 Pro, large (sbc Apple-M1-Pro-5.18.0-asahi)",
            "0x61",
            "0x025",
            " sha3",
            "apple-m1",
            " sha3",
        ),
        ("Apple M1 Pro, small", "0x61", "0x024", " sha3", "unknown", " sha3"),
    ] {
        let facts = format!("Features: {v8_2}{more}; CPU implementer: {implementer}; CPU part: {part}");
        assert_eq!(identify(Arch::Aarch64, &facts), format!("{core} {as_v8_2}{extensions}"), "{machine}");
    }
}

#[test]
fn x86_machines() {
    for (dump, facts, expected) in [
        (
            "archspec linux-ubuntu20.04-znver3",
            "cpu family: 25; model: 33; model name: AMD Ryzen 9 5950X 16-Core Processor; flags: pni abm avx2",
            "znver3 sse3 lzcnt avx2",
        ),
        (
            "archspec linux-rhel9-graniterapids",
            "cpu family: 6; model: 173; model name: Intel(R) Xeon(R) 6972P; flags: avx2 avx512f avx512_fp16",
            "graniterapids avx2 avx512f avx512fp16",
        ),
    ] {
        assert_eq!(identify(Arch::X86_64, facts), expected, "{dump}");
    }
}
