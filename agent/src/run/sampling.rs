//! Samples where the programs that this thread starts are, each time that an event has counted a period.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use nix::sys::stat::makedev;
use nix::unistd::Pid;
use payoff_host::machine::Core;
use perf_event::Sampler;
use perf_event::data::{Mmap2, Record};

use super::perf;

/// What Linux lets any user have. Nothing reads the buffer while the programs run, so it must hold all their samples.
const BUFFER_BYTES: usize = 512 << 10;
/// A record is no longer than a path and a little more.
const LONGEST_RECORD_BYTES: usize = 5 << 10;
const RECORD_HEADER_BYTES: usize = 8;
/// Two runs of this many samples fill about half of the buffer.
pub const MOST_SAMPLES_OF_A_RUN: f64 = 6000.0;

/// Linux throttles an event that interrupts much more often than this.
pub fn shortest_period_ns() -> f64 {
    let most = fs::read_to_string("/proc/sys/kernel/perf_event_max_sample_rate").unwrap_or_default();
    most.trim().parse().map_or(0.0, |per_second: f64| 2e9 / per_second)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    /// An offset in the file of the run's own executable.
    Executable(u64),
    /// Another file's name, or Linux's word for memory that has no file.
    Elsewhere(String),
    /// Only a PMU that cannot leave it out reports it.
    Kernel,
}

/// One run, whose threads and children are sampled with it.
pub struct Subject<'a> {
    pub processes: &'a [Pid],
    pub executable: &'a File,
}

#[derive(Clone)]
struct Mapping {
    addresses: Range<u64>,
    start: Spot,
}

#[derive(Clone)]
struct Process {
    subject: usize,
    /// The latest comes last, so it hides those from before an `exec`.
    mappings: Vec<Mapping>,
}

impl Mapping {
    fn new(record: &Mmap2<'_>, executable: &File) -> Result<Self> {
        let file = executable.metadata()?;
        let device = record.maj().zip(record.min()).map(|(major, minor)| makedev(major.into(), minor.into()));
        let start = if (device, record.ino()) == (Some(file.dev()), Some(file.ino())) {
            Spot::Executable(record.pgoff)
        } else {
            let name = Path::new(OsStr::from_bytes(&record.filename)).file_name().unwrap_or_default();
            Spot::Elsewhere(name.to_string_lossy().into_owned())
        };
        Ok(Self { addresses: record.addr..record.addr + record.len, start })
    }
}

impl Process {
    fn spot(&self, address: u64) -> Spot {
        match self.mappings.iter().rfind(|mapping| mapping.addresses.contains(&address)) {
            Some(Mapping { addresses, start: Spot::Executable(offset) }) => {
                Spot::Executable(offset + address - addresses.start)
            }
            Some(other) => other.start.clone(),
            None => Spot::Kernel,
        }
    }
}

pub struct Sampling {
    sampler: Sampler,
    _anchor: perf::Anchor,
}

impl Sampling {
    /// The error says why this machine cannot sample the event.
    pub fn begin(event: &str, period: u64, core: Core) -> Result<Self, String> {
        let (counter, anchor) = perf::open_for_sampling_children(event, period, core)?;
        let refused =
            |error| format!("no buffer for samples, as kernel.perf_event_mlock_kb may forbid: {error}");
        Ok(Self { sampler: counter.sampled(BUFFER_BYTES).map_err(refused)?, _anchor: anchor })
    }

    /// Each subject's samples, or none if some were lost. Other programs' are left out.
    pub fn finish(mut self, subjects: &[Subject<'_>; 2]) -> Result<Option<[HashMap<Spot, u64>; 2]>> {
        let mut processes = HashMap::new();
        for (subject, Subject { processes: started, .. }) in subjects.iter().enumerate() {
            let process = Process { subject, mappings: Vec::new() };
            processes.extend(started.iter().map(|pid| (pid.as_raw().cast_unsigned(), process.clone())));
        }
        let times = self.sampler.read_count_and_time()?;
        let (mut samples, mut bytes) = ([HashMap::new(), HashMap::new()], 0);
        while let Some(record) = self.sampler.next_record() {
            bytes += RECORD_HEADER_BYTES + record.len();
            match record.parse_record()? {
                Record::Fork(fork) if fork.pid != fork.ppid => {
                    processes.extend(processes.get(&fork.ppid).cloned().map(|parent| (fork.pid, parent)));
                }
                Record::Mmap2(mapped) => {
                    let Some(process) = processes.get_mut(&mapped.pid) else { continue };
                    process.mappings.push(Mapping::new(&mapped, subjects[process.subject].executable)?);
                }
                Record::Sample(sample) => {
                    let process = sample.pid().and_then(|pid| processes.get(&pid));
                    let Some((process, address)) = process.zip(sample.ip()) else { continue };
                    *samples[process.subject].entry(process.spot(address)).or_default() += 1;
                }
                Record::Lost(_) | Record::LostSamples(_) | Record::Throttle(_) => return Ok(None),
                _ => {}
            }
        }
        // A full buffer has no room to say that it lost samples.
        let is_whole =
            bytes + LONGEST_RECORD_BYTES < BUFFER_BYTES && times.time_running >= times.time_enabled;
        Ok(is_whole.then_some(samples))
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The samples of a shell that runs the `script`, while another shell runs unheeded.
    fn sampled(event: &str, period: u64, script: &str) -> Option<HashMap<Spot, u64>> {
        let cpu = nix::sched::sched_getcpu().unwrap();
        let (core, executable) = (Core { cpu, ..Core::default() }, File::open("/bin/sh").unwrap());
        let sample = || {
            let sampling = Sampling::begin(event, period, core).unwrap();
            let mut shells = [(); 2].map(|()| Command::new("/bin/sh").args(["-c", script]).spawn().unwrap());
            assert!(shells.iter_mut().all(|shell| shell.wait().unwrap().success()));
            let heeded = [payoff_host::command::pid(&shells[0])];
            sampling
                .finish(&[&heeded[..], &[]].map(|processes| Subject { processes, executable: &executable }))
        };
        let [heeded, nobody] = core.run(sample).unwrap()?;
        assert!(nobody.is_empty());
        Some(heeded)
    }

    #[test]
    fn an_event_is_sampled_in_children_and_their_libraries() {
        let faults = |script| sampled("page-faults", 1, script).unwrap();
        let (alone, with_children) = (faults(":"), faults("/bin/true; /bin/true; /bin/true; :"));
        assert!(alone.keys().any(|spot| matches!(spot, Spot::Executable(_))), "{alone:?}");
        assert!(with_children.contains_key(&Spot::Elsewhere("libc.so.6".into())), "{with_children:?}");
        assert!(with_children.values().sum::<u64>() > 2 * alone.values().sum::<u64>());
    }

    #[test]
    fn samples_that_overflow_the_buffer_are_not_used() {
        assert!(sampled("page-faults", 1, "for each in $(seq 1000); do /bin/true; done").is_none());
    }
}
