//! Chooses the processors that QEMU emulates for a target.
//!
//! The C library picks its routines by the processor's extensions, so a processor with more than the target's would
//! have code counted that the target never runs. But a variant's flags may ask for more than its target's, so each
//! target has wider processors to fall back on.

use anyhow::Result;
use object::{Object, ObjectSection};
use payoff_model::arch::Arch;
use payoff_model::target::Target;

use super::qemu::Version;

/// With these, the C library copies by `rep movsb`, whose count says nothing of its cost.
const X86: &str = "max,erms=off,fsrm=off";

/// What RVA23 has beyond QEMU's `rv64`, of the extensions that add instructions.
const RVA23: &str = "zawrs zcb zcmop zfa zfhmin zicbom zicboz zicond zimop zvbb zvfhmin zvkb";
/// Those that it lacks, and that QEMU 10 can add to it.
const BEYOND_RVA23: &str = "zabha zacas zbkb zbkc zbkx zfbfmin zfh zknd zkne zknh zksed zksh zvbc zvfbfmin zvfbfwma \
    zvfh zvkg zvkned zvknha zvknhb zvksed zvksh";

/// The RISC-V extensions that an executable was built for. Other architectures record none.
pub fn declared_extensions(executable: &[u8]) -> Result<Vec<String>> {
    let file = object::File::parse(executable)?;
    let Some(attributes) = file.section_by_name(".riscv.attributes") else { return Ok(Vec::new()) };
    let attributes = String::from_utf8_lossy(attributes.data()?);
    let arch =
        attributes.split_once("rv64").and_then(|(_, rest)| rest.split('\0').next()).unwrap_or_default();
    // Each ends with its version, as in `zicond1p0`.
    let name = |entry: &str| Some(entry.rsplit_once('p')?.0.trim_end_matches(char::is_numeric).to_owned());
    Ok(arch.split('_').filter_map(name).collect())
}

fn x86(target: &Target) -> Vec<String> {
    let lacks = match target.default_isa().flag {
        "-march=x86-64-v2" => Some("avx=off,avx2=off"),
        "-mavx" => Some("avx2=off"),
        _ => None,
    };
    lacks.map(|lacks| format!("{X86},{lacks}")).into_iter().chain([X86.to_owned()]).collect()
}

/// QEMU's Arm extensions cannot be switched one by one, so these are whole cores. Pointer authentication is slow to emulate.
fn arm(target: &Target, version: Version) -> Vec<String> {
    let bits = target.emulated_vector_bits();
    let own: &[&str] = match target.vector_length() {
        None => &["neoverse-n1", "max,sve=off,sme=off"],
        Some(128) if version >= Version(8, 2, 0) => &["neoverse-n2,pauth=off"],
        Some(256) if version >= Version(8, 1, 0) => &["neoverse-v1,pauth=off"],
        Some(_) => &[],
    };
    // Without the second setting, a process starts with at most 512 bits.
    let widest = format!("max,sve{bits}=on,sve-default-vector-length={}", bits / 8);
    let has_no_sve_to_model = target.method.modelled_core().is_some() && target.vector_length().is_none();
    own.iter().map(|&core| core.to_owned()).chain((!has_no_sve_to_model).then_some(widest)).collect()
}

fn riscv(target: &Target, version: Version, declared: &[String]) -> Vec<String> {
    let bits = target.emulated_vector_bits();
    let among = |names: &'static str| {
        Vec::from_iter(names.split_whitespace().filter(|name| declared.iter().any(|own| own == name)))
    };
    let (in_rva23, beyond) = (among(RVA23), among(BEYOND_RVA23));
    let mut processors = Vec::new();
    if in_rva23.is_empty() && beyond.is_empty() || version < Version(8, 2, 0) {
        processors.push(format!("rv64,v=true,vlen={bits},vext_spec=v1.0"));
    } else if version >= Version::RVA23 {
        let switches = beyond.iter().map(|name| format!(",{name}=on"));
        processors.push([format!("rva23u64,vlen={bits}")].into_iter().chain(switches).collect());
    }
    processors.extend((version >= Version(8, 2, 0)).then(|| format!("max,vlen={bits}")));
    processors
}

/// Values for `-cpu`: the target's own, and then wider ones.
pub fn for_target(target: &Target, version: Version, declared: &[String]) -> Vec<String> {
    match target.arch {
        Arch::X86_64 => x86(target),
        Arch::Aarch64 => arm(target, version),
        Arch::Riscv64 => riscv(target, version, declared),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_starts_on_its_own_processor_where_qemu_has_one() {
        let (old, ubuntu, new) = (Version(7, 2, 22), Version(8, 2, 2), Version(10, 0, 13));
        for (name, version, declared, expected) in [
            ("neon", new, "", "neoverse-n1 max max"),
            ("cortex-a72", old, "", "neoverse-n1 max"),
            ("sve-128", new, "", "neoverse-n2 max"),
            ("sve-256", new, "", "neoverse-v1 max"),
            ("sve-256", old, "", "max"),
            ("sve-512", new, "", "max"),
            ("rvv-256", new, "v zba zvl128b", "rv64 max"),
            ("rvv-256", new, "v zicond", "rva23u64 max"),
            ("rvv-256", ubuntu, "v zicond", "max"),
            ("rvv-256", old, "v zicond", "rv64"),
        ] {
            let target = Target::named(name, Arch::X86_64).unwrap();
            let declared = Vec::from_iter(declared.split(' ').map(str::to_owned));
            let processors = for_target(&target, version, &declared);
            let cores = Vec::from_iter(processors.iter().filter_map(|cpu| cpu.split(',').next()));
            assert_eq!(cores.join(" "), expected, "{name} on {version}");
        }
    }
}
