//! Describes this machine, and picks the core to measure on.

use std::fs;

use anyhow::{Context, Result, anyhow};
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use payoff_model::machine::Machine;
use payoff_model::sweep::Arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Core {
    pub cpu: usize,
    pub isolated: bool,
}

pub fn host_arch() -> Result<Arch> {
    Arch::try_from(std::env::consts::ARCH.to_owned()).map_err(|message| anyhow!(message))
}

fn read_line(path: &str) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.replace('\0', " ").trim().to_owned())
}

/// "0-2,5" is 0, 1, 2 and 5.
fn cpu_list(text: &str) -> Vec<usize> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    text.split(',').filter_map(range).flatten().collect()
}

pub fn allowed_cpus() -> Result<Vec<usize>> {
    let allowed = sched_getaffinity(Pid::from_raw(0))?;
    Ok((0..CpuSet::count()).filter(|&cpu| allowed.is_set(cpu) == Ok(true)).collect())
}

impl Core {
    /// An isolated core if there is one. Otherwise the last of the fastest: the first takes most interrupts.
    pub fn choose(wanted: Option<usize>) -> Result<Self> {
        let isolated = cpu_list(&read_line("/sys/devices/system/cpu/isolated").unwrap_or_default());
        let performance = cpu_list(&read_line("/sys/devices/cpu_core/cpus").unwrap_or_default());
        let capacity = |cpu: usize| {
            read_line(&format!("/sys/devices/system/cpu/cpu{cpu}/cpu_capacity"))?.parse::<u32>().ok()
        };
        let best = allowed_cpus()?.into_iter().max_by_key(|cpu| (performance.contains(cpu), capacity(*cpu)));
        let usable_isolated = isolated.iter().rev().copied().find(|&cpu| Self::can_pin(cpu));
        let cpu = wanted.or(usable_isolated).or(best).context("this process may run on no core")?;
        anyhow::ensure!(Self::can_pin(cpu), "this process cannot run on core {cpu}");
        Ok(Self { cpu, isolated: isolated.contains(&cpu) })
    }

    fn can_pin(cpu: usize) -> bool {
        Self { cpu, isolated: false }.run(|| Ok(())).is_ok()
    }

    /// Runs `work` on a thread pinned to this core. The processes that it starts stay there too.
    pub fn run<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pinned = || {
            let mut only = CpuSet::new();
            only.set(self.cpu)?;
            sched_setaffinity(Pid::from_raw(0), &only)
                .with_context(|| format!("cannot pin to core {}", self.cpu))?;
            work()
        };
        std::thread::scope(|scope| scope.spawn(pinned).join())
            .map_err(|_| anyhow!("the measuring thread panicked"))?
    }
}

/// One processor's paragraph of `/proc/cpuinfo`.
struct CpuInfo<'a>(&'a str);

impl<'a> CpuInfo<'a> {
    fn of(text: &'a str, cpu: usize) -> Self {
        let is_wanted = |paragraph: &&str| CpuInfo(paragraph).field("processor") == Some(&cpu.to_string());
        Self(text.split("\n\n").find(is_wanted).unwrap_or(text))
    }

    fn field(&self, name: &str) -> Option<&'a str> {
        let mut fields = self.0.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    }

    /// None if the text describes another architecture, as it does under a user-mode emulator.
    fn core_and_features(&self, arch: Arch) -> Option<(String, Vec<String>)> {
        let (core, features) = match arch {
            Arch::X86_64 => {
                let (family, model) = (self.field("cpu family")?, self.field("model")?);
                (
                    format!("{} (family {family} model {model})", self.field("model name")?),
                    self.field("flags")?,
                )
            }
            Arch::Aarch64 => {
                let (implementer, part) = (self.field("CPU implementer")?, self.field("CPU part")?);
                (format!("implementer {implementer} part {part}"), self.field("Features")?)
            }
            Arch::Riscv64 => {
                let ids =
                    || Some(format!("vendor {} arch {}", self.field("mvendorid")?, self.field("marchid")?));
                let named = self.field("uarch").or(self.field("model name")).map(str::to_owned);
                (named.or_else(ids).unwrap_or_else(|| "unnamed".into()), self.field("isa")?)
            }
        };
        let separator = if arch == Arch::Riscv64 { '_' } else { ' ' };
        Some((core, features.split(separator).map(str::to_owned).collect()))
    }
}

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

/// QEMU's processor names itself; its Arm and RISC-V boards are emulated unless they say KVM.
fn is_system_emulator() -> bool {
    #[cfg(target_arch = "x86_64")]
    if std::arch::x86_64::__cpuid(0x4000_0000).ebx.to_le_bytes() == *b"TCGT" {
        return true;
    }
    let product = read_line("/sys/class/dmi/id/product_name").unwrap_or_default();
    let board = read_line("/sys/firmware/devicetree/base/compatible").unwrap_or_default();
    let is_qemu_board = board.contains("linux,dummy-virt") || board.contains("riscv-virtio");
    product == "QEMU Virtual Machine" || is_qemu_board && !product.contains("KVM")
}

pub fn describe(core: Core) -> Result<Machine> {
    let arch = host_arch()?;
    let text = fs::read_to_string("/proc/cpuinfo").context("cannot read /proc/cpuinfo")?;
    let described = CpuInfo::of(&text, core.cpu).core_and_features(arch);
    let foreign_kernel = read_line("/proc/sys/kernel/arch").is_some_and(|kernel| kernel != arch.as_str());
    let emulated = described.is_none() || foreign_kernel || is_system_emulator();
    let (name, features) = described.unwrap_or_else(|| ("emulated".into(), Vec::new()));
    let system = nix::sys::utsname::uname()?;
    Ok(Machine {
        hostname: system.nodename().display().to_string(),
        arch,
        core: name,
        features,
        vector_bits: vector_bits(arch),
        cpus: text.lines().filter(|line| line.starts_with("processor")).count(),
        kernel: system.release().display().to_string(),
        governor: read_line(&format!("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", core.cpu)),
        emulated,
    })
}
