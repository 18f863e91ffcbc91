//! Tells an emulator from a real processor, and from a virtual machine on one.

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail};
use payoff_model::arch::Arch;

use super::cpuinfo::CpuInfo;
use super::system::read_line;
use crate::home;

const REAL_HARDWARE: &str = "PAYOFF_REAL_HARDWARE";

/// The sign of an emulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emulation {
    ForeignKernel,
    SoftwareProcessor,
    /// Only this one is a guess, since some hypervisors show the same board.
    VirtualBoard,
}

impl Emulation {
    pub fn mend(self) -> String {
        match self {
            Self::ForeignKernel | Self::SoftwareProcessor => "run on real hardware".to_owned(),
            Self::VirtualBoard => format!("set {REAL_HARDWARE}=1 if it is a virtual machine on a real core"),
        }
    }
}

impl fmt::Display for Emulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ForeignKernel => "its kernel is for another architecture",
            Self::SoftwareProcessor => "its processor is QEMU's",
            Self::VirtualBoard => "its board is a virtual one, and shows no hypervisor",
        })
    }
}

fn is_qemus_x86() -> bool {
    #[cfg(target_arch = "x86_64")]
    if std::arch::x86_64::__cpuid(0x4000_0000).ebx.to_le_bytes() == *b"TCGT" {
        return true;
    }
    false
}

fn sign(root: &Path, arch: Arch, info: &CpuInfo<'_>) -> Option<Emulation> {
    let read = |path: &str| read_line(root.join(path));
    let tree = |path: &str| read(&format!("sys/firmware/devicetree/base/{path}")).unwrap_or_default();
    if info.identity(arch).is_none() || read("proc/sys/kernel/arch").is_some_and(|own| own != arch.as_str()) {
        return Some(Emulation::ForeignKernel);
    }
    if info.is_software() {
        return Some(Emulation::SoftwareProcessor);
    }
    let (product, board) = (read("sys/class/dmi/id/product_name").unwrap_or_default(), tree("compatible"));
    let is_virtual = board.contains("linux,dummy-virt")
        || board.contains("riscv-virtio")
        || arch != Arch::X86_64 && product.starts_with("QEMU");
    // Firecracker, and QEMU under KVM, give the host's own core this name. An emulated core gets its model's.
    let has_hypervisor = product.contains("KVM") || tree("cpus/cpu@0/compatible") == "arm,arm-v8";
    (is_virtual && !has_hypervisor).then_some(Emulation::VirtualBoard)
}

/// The machine's keeper may overrule a guess, and nothing else.
fn overruled(sign: Option<Emulation>, setting: Option<&str>) -> Result<Option<Emulation>> {
    match setting.map(str::to_lowercase).as_deref() {
        None | Some("0" | "false") => Ok(sign),
        Some("1" | "true") => Ok(sign.filter(|&sign| sign != Emulation::VirtualBoard)),
        Some(other) => bail!("{REAL_HARDWARE} is `{other}`, and must be 1 or 0"),
    }
}

pub(super) fn of_this_machine(arch: Arch, info: &CpuInfo<'_>) -> Result<Option<Emulation>> {
    let sign =
        if is_qemus_x86() { Some(Emulation::SoftwareProcessor) } else { sign(Path::new("/"), arch, info) };
    overruled(sign, home::setting(REAL_HARDWARE).as_deref())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::Emulation::{ForeignKernel, SoftwareProcessor, VirtualBoard};
    use super::*;

    const N1: &str = "Features: asimd\nCPU implementer: 0x41\nCPU part: 0xd0c";
    const BOARD: &str = "sys/firmware/devicetree/base/compatible";
    const CORE: &str = "sys/firmware/devicetree/base/cpus/cpu@0/compatible";
    const PRODUCT: &str = "sys/class/dmi/id/product_name";
    const VIRT: (&str, &str) = (BOARD, "linux,dummy-virt\0");

    fn sign_of(arch: Arch, cpuinfo: &str, files: &[(&str, &str)]) -> Option<Emulation> {
        let root = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        sign(root.path(), arch, &CpuInfo(cpuinfo))
    }

    #[test]
    fn a_virtual_arm_board_is_real_only_under_a_hypervisor() {
        for (machine, files, expected) in [
            ("Firecracker", &[VIRT, (CORE, "arm,arm-v8\0")][..], None),
            ("QEMU under KVM", &[VIRT, (PRODUCT, "KVM Virtual Machine\n")], None),
            ("Raspberry Pi 5", &[(BOARD, "raspberrypi,5-model-b\0brcm,bcm2712\0")], None),
            ("QEMU", &[VIRT, (CORE, "arm,neoverse-n1\0")], Some(VirtualBoard)),
            ("QEMU with ACPI", &[(PRODUCT, "QEMU Virtual Machine\n")], Some(VirtualBoard)),
            ("qemu-user", &[("proc/sys/kernel/arch", "x86_64\n")], Some(ForeignKernel)),
        ] {
            assert_eq!(sign_of(Arch::Aarch64, N1, files), expected, "{machine}");
        }
    }

    #[test]
    fn qemus_own_processors_are_software_even_under_a_hypervisor() {
        let max = "Features: asimd\nCPU implementer: 0x00\nCPU part: 0x051";
        assert_eq!(sign_of(Arch::Aarch64, max, &[VIRT, (CORE, "arm,arm-v8\0")]), Some(SoftwareProcessor));
        for riscv in ["isa: rv64imafdc\nmarchid: 0x2a", "isa: rv64imafdc\nuarch: qemu"] {
            assert_eq!(sign_of(Arch::Riscv64, riscv, &[]), Some(SoftwareProcessor));
        }
    }

    #[test]
    fn only_a_guess_can_be_overruled() {
        let left = [VirtualBoard, SoftwareProcessor, ForeignKernel]
            .map(|sign| overruled(Some(sign), Some("1")).unwrap());
        assert_eq!(left, [None, Some(SoftwareProcessor), Some(ForeignKernel)]);
        assert_eq!(overruled(Some(VirtualBoard), Some("0")).unwrap(), Some(VirtualBoard));
        assert!(overruled(None, Some("maybe")).is_err());
    }
}
