//! Describes this machine.

mod cores;
mod cpuinfo;
mod emulation;
mod hwprobe;
pub mod lock;
#[cfg(test)]
mod real_machines;
mod second_core;
mod system;

use anyhow::Result;
use payoff_model::arch::Arch;
use payoff_model::machine::Machine;

pub use self::cores::{Core, allowed_cpus};
use self::cpuinfo::{CpuInfo, Identity};
pub use self::emulation::Emulation;
pub use self::second_core::SecondCore;
pub use self::system::host_arch;
use self::system::{cpuinfo_text, read_line};

/// The core's name where `/proc/cpuinfo` describes another architecture.
pub const UNDER_QEMU_USER: &str = "emulated";

fn vector_bits(arch: Arch) -> Option<u32> {
    const PR_SVE_GET_VL: i32 = 51;
    match arch {
        Arch::X86_64 => None,
        // SAFETY: the call takes no pointer, and fails where there is no SVE.
        Arch::Aarch64 => {
            u32::try_from(unsafe { libc::prctl(PR_SVE_GET_VL) }).ok().map(|bytes| (bytes & 0xffff) * 8)
        }
        Arch::Riscv64 => riscv_vector_bits(),
    }
}

#[cfg(target_arch = "riscv64")]
fn riscv_vector_bits() -> Option<u32> {
    // SAFETY: `vlenb` (0xc22) is readable whenever the kernel reports the V extension.
    unsafe {
        (libc::getauxval(libc::AT_HWCAP) & 1 << (b'V' - b'A') != 0).then(|| {
            let bytes: u32;
            std::arch::asm!("csrr {}, 0xc22", out(reg) bytes);
            bytes * 8
        })
    }
}

#[cfg(not(target_arch = "riscv64"))]
fn riscv_vector_bits() -> Option<u32> {
    None
}

/// x86 cores carry their model in their name, but one Arm core is in many servers.
fn board() -> Option<String> {
    let firmware = || {
        let [vendor, product] =
            ["sys_vendor", "product_name"].map(|name| read_line(format!("/sys/class/dmi/id/{name}")));
        Some(format!("{} {}", vendor?, product?)).filter(|_| cfg!(not(target_arch = "x86_64")))
    };
    read_line("/sys/firmware/devicetree/base/model").or_else(firmware)
}

/// Hashed, since a machine id is not to be published.
fn unit() -> Option<String> {
    let ids = ["/etc/machine-id", "/sys/firmware/devicetree/base/serial-number"].map(read_line);
    ids.iter()
        .flatten()
        .any(|id| !id.is_empty())
        .then(|| crate::cache::key(&("payoff", ids))[..12].to_owned())
}

/// What `/proc/cpuinfo` says of one core.
pub fn cpuinfo_of(core: Core) -> Result<String> {
    Ok(CpuInfo::of(&cpuinfo_text()?, core.cpu).0.to_owned())
}

/// Why this machine is taken for an emulator, if it is.
pub fn emulation(core: Core) -> Result<Option<Emulation>> {
    emulation::of_this_machine(host_arch()?, &CpuInfo(&cpuinfo_of(core)?))
}

pub fn describe(core: Core) -> Result<Machine> {
    let (arch, text) = (host_arch()?, cpuinfo_text()?);
    let info = CpuInfo::of(&text, core.cpu);
    let unknown = Identity { name: UNDER_QEMU_USER.into(), llvm_name: None, features: Vec::new() };
    let mut identity = info.identity(arch).unwrap_or(unknown);
    identity.complete(hwprobe::extensions());
    let Identity { mut name, mut llvm_name, features } = identity;
    if core.is_atom {
        (name, llvm_name) = (format!("{name}, E-core"), Some("gracemont"));
    }
    let system = nix::sys::utsname::uname()?;
    Ok(Machine {
        hostname: system.nodename().display().to_string(),
        unit: unit(),
        arch,
        core: name,
        llvm_name: llvm_name.map(str::to_owned),
        board: board(),
        features,
        vector_bits: if info.has_draft_vectors() { None } else { vector_bits(arch) },
        cpus: text.lines().filter(|line| line.starts_with("processor")).count(),
        kernel: system.release().display().to_string(),
        governor: read_line(format!("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", core.cpu)),
        emulated: emulation::of_this_machine(arch, &info)?.is_some(),
    })
}
