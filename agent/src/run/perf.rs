//! Opens and reads one counter, around the quirks of real PMUs.

use std::io;

use anyhow::{Error, Result};
use perf_event::events::Software;
use perf_event::{Builder, CountAndTime, Counter, SampleFlag};

use payoff_host::machine::Core;

pub use super::negotiation::Refusal;
use super::negotiation::{self, Request, Scope};

/// A count, or why there is none.
pub type Reading = Result<f64, String>;

pub const MULTIPLEXED: &str =
    "the counter was not on the core for the whole time, so its count is incomplete";
const STUCK: &str = "the counter opens on this core, but stays at zero";

#[allow(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn unreadable(error: io::Error) -> String {
    format!("the counter opens, but cannot be used: {error}")
}

pub struct Opened {
    pub counter: Counter,
    scope: Scope,
    /// Any code at all moves it.
    always_ticks: bool,
    /// A reset clears the count, and not these.
    before: CountAndTime,
}

/// Opens a counter, switched off, on a process (0 is this thread) that is pinned to `core`, and on the
/// threads and children that it starts from now on.
pub fn open(name: &str, pid: u32, core: Core) -> Result<Opened, String> {
    Ok(open_as(name, core, |builder| builder.observe_pid(pid.cast_signed()))?)
}

/// Keep it while children are started. Linux may swap the counters of a thread and of a child that inherited them all.
/// That child's `exec` then uses up the thread's `enable_on_exec`, and no later child is counted.
pub struct Anchor {
    _not_inherited: Counter,
}

impl Anchor {
    /// Before Linux 6.2, hardware and software events are swapped apart, so it is of the same event.
    fn new(name: &str, core: Core) -> Result<Self, Refusal> {
        Ok(Self { _not_inherited: open_as(name, core, |builder| builder.inherit(false))?.counter })
    }
}

/// Opens a counter of the programs that this thread starts from now on, and not of the thread itself.
pub fn open_for_children(name: &str, core: Core) -> Result<(Opened, Anchor), String> {
    Ok((open_as(name, core, |builder| builder.enable_on_exec(true))?, Anchor::new(name, core)?))
}

/// The same, but it records who is where after each `period`, and the files that they map.
pub fn open_for_sampling_children(name: &str, period: u64, core: Core) -> Result<(Counter, Anchor), String> {
    let opened = open_as(name, core, |builder| {
        builder.enable_on_exec(true).sample_period(period).sample(SampleFlag::IP | SampleFlag::TID);
        builder.mmap(true).mmap2(true).task(true)
    });
    Ok((opened?.counter, Anchor::new(name, core)?))
}

fn open_as(
    name: &str,
    core: Core,
    aim: impl for<'b> Fn(&'b mut Builder<'static>) -> &'b mut Builder<'static>,
) -> Result<Opened, Refusal> {
    let (event, paranoia) = (name.parse().map_err(Refusal::Other)?, negotiation::paranoia);
    let (counter, request) = negotiation::negotiate(event, core, paranoia, |Request { event, scope }| {
        let mut builder = Builder::new(Software::DUMMY);
        let attributes = builder.attrs_mut();
        (attributes.type_, attributes.config) = (event.kind, event.config);
        builder.exclude_kernel(scope != Scope::WithKernel).exclude_hv(scope != Scope::WithKernel);
        builder.exclude_guest(scope == Scope::UserOutsideGuests).one_cpu(core.cpu).inherit(true);
        aim(&mut builder).build()
    })?;
    let always_ticks =
        ["cycles", "instructions", "branches"].iter().any(|each| each.eq_ignore_ascii_case(name));
    let before = CountAndTime { count: 0, time_enabled: 0, time_running: 0 };
    Ok(Opened { counter, scope: request.scope, always_ticks, before })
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
        let now = self.counter.read_count_and_time().map_err(unreadable)?;
        between(&std::mem::replace(&mut self.before, now), &self.before, self.always_ticks)
    }
}

fn count_own_work(opened: &mut Opened, work: impl FnOnce()) -> Reading {
    opened.counter.enable().map_err(unreadable)?;
    work();
    opened.counter.disable().map_err(unreadable)?;
    opened.take()
}

/// Counts a moment of this thread's own work on `core`.
pub fn try_out(name: &str, core: Core) -> Result<f64, Refusal> {
    let trial =
        || count_own_work(&mut open_as(name, core, |builder| builder)?, || ()).map_err(Refusal::Other);
    core.run(|| Ok(trial())).map_err(|error| Refusal::Other(error.to_string()))?
}

/// Each costs the kernel over a cycle, and over an instruction.
const RANDOM_BYTES: usize = 256 << 10;

/// `count` gives the events while the kernel makes so many random bytes. One trial may be disturbed, so all must agree.
fn grows_with_bytes(mut count: impl FnMut(usize) -> Reading) -> bool {
    let mut growth = || Some(count(RANDOM_BYTES).ok()? - count(0).ok()?);
    (0..3).all(|_| growth().is_some_and(|growth| growth > (RANDOM_BYTES / 4) as f64))
}

/// Whether the count grows with the work of a system call, which costs this thread's own code nothing.
fn grows_in_the_kernel(name: &str, core: Core) -> Result<bool> {
    core.run(|| {
        let (mut opened, mut buffer) = (open(name, 0, core).map_err(Error::msg)?, vec![1_u8; RANDOM_BYTES]);
        Ok(grows_with_bytes(|bytes| {
            // SAFETY: the buffer holds `bytes`. The C library's `getrandom` might not enter the kernel.
            let fill = || _ = unsafe { libc::syscall(libc::SYS_getrandom, buffer.as_mut_ptr(), bytes, 0) };
            count_own_work(&mut opened, fill)
        }))
    })
}

/// Names those of `events` whose counts include the kernel's work.
pub fn kernel_note<'a>(events: impl IntoIterator<Item = &'a str>, core: Core) -> Option<String> {
    let includes_kernel = |name: &&str| {
        // RISC-V's firmware falls back on a fixed counter, which ignores the filter, and reports no error.
        let may_be_fixed = ["cycles", "instructions"].iter().any(|fixed| fixed.eq_ignore_ascii_case(name));
        open(name, 0, core).is_ok_and(|opened| opened.scope == Scope::WithKernel)
            || may_be_fixed && grows_in_the_kernel(name, core).unwrap_or(false)
    };
    let names = Vec::from_iter(events.into_iter().filter(includes_kernel)).join(", ");
    (!names.is_empty())
        .then(|| format!("this PMU cannot leave the kernel out, so interrupts count in {names}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_that_takes_in_the_kernels_work_is_found_out() {
        assert!(grows_with_bytes(|bytes| Ok(900.0 + 2.0 * bytes as f64)));
        let mut disturbed_once = [1e6, 40.0, 45.0, 40.0].into_iter();
        assert!(!grows_with_bytes(|_| Ok(disturbed_once.next().unwrap())));
        // Every machine has this counter.
        assert!(!grows_in_the_kernel("page-faults", Core::choose(None).unwrap()).unwrap());
    }

    #[test]
    fn a_second_child_is_counted_like_the_first() {
        let core = Core::choose(None).unwrap();
        let try_often = || {
            // Without an anchor, about one trial in thirty loses it.
            for _ in 0..200 {
                let (mut faults, _anchor) = open_for_children("page-faults", core).unwrap();
                for _ in 0..2 {
                    assert!(std::process::Command::new("/bin/true").status()?.success());
                    assert!(faults.take().unwrap() > 0.0);
                }
            }
            Ok(())
        };
        core.run(try_often).unwrap();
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
