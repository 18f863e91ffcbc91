//! Finds each type of core, and the one of each to measure on.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use payoff_model::arch::Arch;
use serde::{Deserialize, Serialize};

use super::cpuinfo::CpuInfo;
use super::second_core::SecondCore;
use super::system::{cpu_list, cpuinfo_text, host_arch, read_line};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Core {
    pub cpu: usize,
    pub isolated: bool,
    /// The `type` of its own PMU, where the machine has several.
    pub pmu: Option<u32>,
    /// One of Intel's small cores, which `/proc/cpuinfo` does not tell from the large.
    pub is_atom: bool,
    /// One of its type that is free whenever it measures, unless the user chose the cores.
    pub second: Option<SecondCore>,
}

pub fn allowed_cpus() -> Result<Vec<usize>> {
    let allowed = sched_getaffinity(Pid::from_raw(0))?;
    Ok((0..CpuSet::count()).filter(|&cpu| allowed.is_set(cpu) == Ok(true)).collect())
}

fn isolated_cpus(sysfs: &Path) -> Vec<usize> {
    cpu_list(&sysfs.join("devices/system/cpu/isolated"))
}

/// One core of each type among `cpus`, the fastest type first. Within a type, an isolated core
/// wins, and then the last: the first takes most interrupts.
fn one_of_each_type(sysfs: &Path, cpuinfo: &str, arch: Arch, cpus: &[usize]) -> Vec<Core> {
    let devices = fs::read_dir(sysfs.join("bus/event_source/devices")).into_iter().flatten().flatten();
    let pmus: Vec<_> = devices.map(|device| device.path()).filter(|pmu| pmu.join("cpus").exists()).collect();
    let isolated = isolated_cpus(sysfs);
    let speed = |core: &Core| {
        let capacity = read_line(sysfs.join(format!("devices/system/cpu/cpu{}/cpu_capacity", core.cpu)));
        (!core.is_atom, capacity.and_then(|text| text.parse::<u32>().ok()))
    };
    let mut types: IndexMap<_, Vec<Core>> = IndexMap::new();
    for &cpu in cpus {
        let pmu = pmus.iter().find(|pmu| pmus.len() > 1 && cpu_list(&pmu.join("cpus")).contains(&cpu));
        let core = Core {
            cpu,
            isolated: isolated.contains(&cpu),
            pmu: pmu.and_then(|pmu| read_line(pmu.join("type"))?.parse().ok()),
            is_atom: pmu.is_some_and(|pmu| pmu.ends_with("cpu_atom") || pmu.ends_with("cpu_lowpower")),
            second: None,
        };
        let name = CpuInfo::of(cpuinfo, cpu).identity(arch).map(|identity| identity.name);
        types.entry((name, core.is_atom)).or_default().push(core);
    }
    let best = |cores: Vec<Core>| {
        let first = *cores.iter().max_by_key(|core| (core.isolated, speed(core)))?;
        // Builds go on beside an isolated core.
        let is_like_it = |core: &&Core| !first.isolated && speed(core) == speed(&first);
        let alike = Vec::from_iter(cores.iter().filter(is_like_it).map(|core| core.cpu));
        Some(Core { second: SecondCore::beside(first.cpu, &alike, sysfs), ..first })
    };
    let mut chosen: Vec<_> = types.into_values().filter_map(best).collect();
    chosen.sort_by_key(|core| std::cmp::Reverse(speed(core)));
    chosen
}

impl Core {
    /// One of each type, the fastest first; only among `wanted`, if that names any.
    pub fn of_each_type(wanted: &[usize]) -> Result<Vec<Self>> {
        let (sysfs, mut cpus) = (Path::new("/sys"), wanted.to_vec());
        if let Some(cpu) = wanted.iter().find(|&&cpu| !Self::can_pin(cpu)) {
            return Err(anyhow!("this process cannot run on core {cpu}"));
        }
        if wanted.is_empty() {
            cpus = allowed_cpus()?;
            cpus.extend(isolated_cpus(sysfs).into_iter().filter(|&cpu| Self::can_pin(cpu)));
        }
        let mut cores = one_of_each_type(sysfs, &cpuinfo_text()?, host_arch()?, &cpus);
        // A container may see many cores, and have the time of one.
        if !wanted.is_empty() || std::thread::available_parallelism()?.get() == 1 {
            for core in &mut cores {
                core.second = None;
            }
        }
        ensure!(!cores.is_empty(), "this process may run on no core");
        Ok(cores)
    }

    /// An isolated core if there is one, and otherwise one of the fastest.
    pub fn choose(wanted: Option<usize>) -> Result<Self> {
        let cores = Self::of_each_type(wanted.as_slice())?;
        Ok(*cores.iter().find(|core| core.isolated).unwrap_or(&cores[0]))
    }

    fn can_pin(cpu: usize) -> bool {
        Self { cpu, ..Self::default() }.run(|| Ok(())).is_ok()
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Each chosen core's number and PMU, on a machine of eight with these files in sysfs.
    fn chosen(
        arch: Arch,
        paragraph: fn(usize) -> String,
        files: &[(&str, &str)],
    ) -> Vec<(usize, Option<u32>)> {
        let sysfs = tempfile::tempdir().unwrap();
        for (path, content) in files {
            let path = sysfs
                .path()
                .join(path.replace("PMU", "bus/event_source/devices").replace("CPU", "devices/system/cpu"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        let paragraphs: Vec<_> =
            (0..8).map(|cpu| format!("processor\t: {cpu}\n{}", paragraph(cpu))).collect();
        let cores = one_of_each_type(sysfs.path(), &paragraphs.join("\n\n"), arch, &Vec::from_iter(0..8));
        cores.iter().map(|core| (core.cpu, core.pmu)).collect()
    }

    fn intel(_: usize) -> String {
        "cpu family\t: 6\nmodel\t: 151\nmodel name\t: Core i7\nflags\t: avx2".into()
    }

    #[test]
    fn a_plain_machine_has_one_type_and_prefers_an_isolated_core() {
        assert_eq!(chosen(Arch::X86_64, intel, &[("PMU/cpu/type", "4")]), [(7, None)]);
        assert_eq!(chosen(Arch::X86_64, intel, &[("CPU/isolated", "2-3")]), [(3, None)]);
    }

    #[test]
    fn hybrid_intel_cores_are_told_apart_by_their_pmus() {
        let files = [
            ("PMU/cpu_core/cpus", "0-3"),
            ("PMU/cpu_core/type", "4"),
            ("PMU/cpu_atom/cpus", "4-7"),
            ("PMU/cpu_atom/type", "10"),
        ];
        assert_eq!(chosen(Arch::X86_64, intel, &files), [(3, Some(4)), (7, Some(10))]);
    }

    #[test]
    fn big_little_cores_are_told_apart_with_or_without_pmus() {
        let arm = |cpu| {
            format!("Features\t: asimd\nCPU implementer\t: 0x41\nCPU part\t: {}", ["0xd05", "0xd0b"][cpu / 4])
        };
        let mut files = vec![("CPU/cpu3/cpu_capacity", "414"), ("CPU/cpu7/cpu_capacity", "1024")];
        assert_eq!(chosen(Arch::Aarch64, arm, &files), [(7, None), (3, None)]);
        files.extend([
            ("PMU/a55/cpus", "0-3"),
            ("PMU/a55/type", "8"),
            ("PMU/a76/cpus", "4-7"),
            ("PMU/a76/type", "9"),
        ]);
        assert_eq!(chosen(Arch::Aarch64, arm, &files), [(7, Some(9)), (3, Some(8))]);
    }
}
