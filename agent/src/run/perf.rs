//! Opens and reads one counter, around the quirks of real PMUs.

use std::{fs, io};

use payoff_model::event::Event;
use perf_event::events::Software;
use perf_event::{Builder, CountAndTime, Counter, SampleFlag};

use payoff_host::machine::Core;

/// A count, or why there is none.
pub type Reading = Result<f64, String>;

pub const MULTIPLEXED: &str =
    "the counter was not on the core for the whole time, so its count is incomplete";
const STUCK: &str = "the counter opens on this core, but stays at zero";

fn explain(error: &io::Error) -> String {
    match error.raw_os_error() {
        Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL) => {
            "this machine offers no such counter (a virtual machine often has no PMU)".into()
        }
        Some(libc::EACCES | libc::EPERM) => {
            let level = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
            format!(
                "not permitted: kernel.perf_event_paranoid is {}, and must be 2 or less \
                 (1 on a PMU that cannot leave the kernel out)",
                level.trim()
            )
        }
        Some(libc::ENOSYS) => "this kernel has no perf_event_open".into(),
        _ => format!("perf_event_open failed: {error}"),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Request {
    event: Event,
    sees_kernel: bool,
}

/// Asks in each way that some machine needs, the best first.
fn negotiate<T>(
    event: Event,
    core: Core,
    mut ask: impl FnMut(Request) -> io::Result<T>,
) -> Result<(T, Request), String> {
    // Hybrid Intel needs the PMU named. Arm before Linux 6.6 refuses that, and goes by the core's number.
    let events: Vec<_> = core.pmu.map(|pmu| event.on_pmu(pmu)).into_iter().chain([event]).collect();
    let mut refusal = io::Error::from_raw_os_error(libc::ENOENT);
    // RISC-V without Sscofpmf cannot filter by privilege.
    for sees_kernel in [false, true] {
        for request in events.iter().map(|&event| Request { event, sees_kernel }) {
            match ask(request) {
                Ok(counter) => return Ok((counter, request)),
                Err(error) => refusal = error,
            }
        }
        if !matches!(refusal.raw_os_error(), Some(libc::EINVAL | libc::EOPNOTSUPP)) {
            break;
        }
    }
    Err(explain(&refusal))
}

pub struct Opened {
    pub counter: Counter,
    pub sees_kernel: bool,
    /// Any code at all moves it.
    always_ticks: bool,
    /// A reset clears the count, and not these.
    before: CountAndTime,
}

/// Opens a counter, switched off, on a process (0 is this thread) that is pinned to `core`, and on the
/// threads and children that it starts from now on.
pub fn open(name: &str, pid: u32, core: Core) -> Result<Opened, String> {
    open_as(name, core, |builder| builder.observe_pid(pid.cast_signed()))
}

/// Opens a counter of the programs that this thread starts from now on, and not of the thread itself.
pub fn open_for_children(name: &str, core: Core) -> Result<Opened, String> {
    open_as(name, core, |builder| builder.enable_on_exec(true))
}

/// The same, but it records who is where after each `period`, and the files that they map.
pub fn open_for_sampling_children(name: &str, period: u64, core: Core) -> Result<Counter, String> {
    let opened = open_as(name, core, |builder| {
        builder.enable_on_exec(true).sample_period(period).sample(SampleFlag::IP | SampleFlag::TID);
        builder.mmap(true).mmap2(true).task(true)
    });
    Ok(opened?.counter)
}

fn open_as(
    name: &str,
    core: Core,
    aim: impl for<'b> Fn(&'b mut Builder<'static>) -> &'b mut Builder<'static>,
) -> Result<Opened, String> {
    let (counter, request) = negotiate(name.parse()?, core, |Request { event, sees_kernel }| {
        let mut builder = Builder::new(Software::DUMMY);
        let attributes = builder.attrs_mut();
        (attributes.type_, attributes.config) = (event.kind, event.config);
        builder.one_cpu(core.cpu).exclude_kernel(!sees_kernel).exclude_hv(!sees_kernel).inherit(true);
        aim(&mut builder).build()
    })?;
    let always_ticks =
        ["cycles", "instructions", "branches"].iter().any(|each| each.eq_ignore_ascii_case(name));
    let before = CountAndTime { count: 0, time_enabled: 0, time_running: 0 };
    Ok(Opened { counter, sees_kernel: request.sees_kernel, always_ticks, before })
}

fn between(before: &CountAndTime, after: &CountAndTime, always_ticks: bool) -> Reading {
    let (enabled, running) =
        (after.time_enabled - before.time_enabled, after.time_running - before.time_running);
    match after.count - before.count {
        _ if running < enabled || running == 0 => Err(MULTIPLEXED.into()),
        0 if always_ticks => Err(STUCK.into()),
        count => Ok(count as f64),
    }
}

impl Opened {
    /// The count since the last one taken.
    pub fn take(&mut self) -> Reading {
        let now = self.counter.read_count_and_time().map_err(|error| explain(&error))?;
        between(&std::mem::replace(&mut self.before, now), &self.before, self.always_ticks)
    }
}

/// Counts a moment of this thread's own work on `core`.
pub fn try_out(name: &str, core: Core) -> Reading {
    let trial = || {
        let mut opened = open(name, 0, core)?;
        opened.counter.enable().and_then(|()| opened.counter.disable()).map_err(|error| explain(&error))?;
        opened.take()
    };
    core.run(|| Ok(trial())).map_err(|error| error.to_string())?
}

#[cfg(test)]
mod tests {
    use super::*;

    const HYBRID: Core = Core { cpu: 7, isolated: false, pmu: Some(10), is_atom: true };

    /// The request that succeeds, on a kernel that refuses with the code that `refusal` gives.
    fn agreed(core: Core, refusal: impl Fn(Request) -> Option<i32>) -> Result<(u64, bool), String> {
        let kernel =
            |request| refusal(request).map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(code)));
        let ((), request) = negotiate("instructions".parse()?, core, kernel)?;
        Ok((request.event.config, request.sees_kernel))
    }

    #[test]
    fn a_hybrid_core_counts_on_its_own_pmu() {
        assert_eq!(agreed(HYBRID, |_| None), Ok((10 << 32 | 1, false)));
        let old_arm = |request: Request| (request.event.config > 1).then_some(libc::ENOENT);
        assert_eq!(agreed(HYBRID, old_arm), Ok((1, false)));
    }

    #[test]
    fn the_kernel_is_counted_only_where_it_cannot_be_left_out() {
        let no_filter = |request: Request| (!request.sees_kernel).then_some(libc::EINVAL);
        assert_eq!(agreed(Core::default(), no_filter), Ok((1, true)));
        let paranoid = |request: Request| no_filter(request).or(Some(libc::EACCES));
        assert!(agreed(Core::default(), paranoid).unwrap_err().contains("perf_event_paranoid"));
    }

    #[test]
    fn a_partial_or_stuck_count_is_missing_and_a_true_zero_is_not() {
        let at = |count, time_enabled, time_running| CountAndTime { count, time_enabled, time_running };
        assert_eq!(between(&at(5, 10, 8), &at(12, 20, 18), true), Ok(7.0));
        assert_eq!(between(&at(5, 10, 10), &at(12, 20, 19), true), Err(MULTIPLEXED.into()));
        assert_eq!(between(&at(0, 0, 0), &at(0, 20, 20), true), Err(STUCK.into()));
        assert_eq!(between(&at(0, 0, 0), &at(0, 20, 20), false), Ok(0.0));
    }
}
