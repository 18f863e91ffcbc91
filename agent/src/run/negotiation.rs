//! Asks Linux for a counter in each way that some PMU needs, and explains a refusal.

use std::{fs, io};

use payoff_host::machine::Core;
use payoff_model::event::Event;

/// The most `perf_event_paranoid` at which a user may count their own code, and the kernel's work for it.
const FOR_USER_CODE: i32 = 2;
const FOR_THE_KERNEL: i32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("this machine offers no such counter (a virtual machine often has no PMU)")]
    NoSuchCounter,
    #[error("not permitted: kernel.perf_event_paranoid is {0}, and must be {FOR_USER_CODE} or less")]
    Paranoid(i32),
    #[error(
        "this PMU cannot leave the kernel out, so kernel.perf_event_paranoid must be {FOR_THE_KERNEL} or less, and is {0}"
    )]
    NeedsTheKernel(i32),
    #[error("not permitted, by a container's seccomp filter or a security module")]
    Blocked,
    #[error("{0}")]
    Other(String),
}

impl Refusal {
    pub fn mend(&self) -> String {
        let set = |level| format!("sudo sysctl kernel.perf_event_paranoid={level}");
        let without = "time is measured without counters";
        match self {
            Self::Paranoid(_) => set(FOR_USER_CODE),
            Self::NeedsTheKernel(_) => set(FOR_THE_KERNEL),
            Self::Blocked => format!("allow perf_event_open; {without}"),
            Self::NoSuchCounter | Self::Other(_) => {
                format!("pass the PMU through to this machine; {without}")
            }
        }
    }
}

impl From<Refusal> for String {
    fn from(refusal: Refusal) -> Self {
        refusal.to_string()
    }
}

/// Whose events are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    /// The same events. Before Linux 6.15, Apple's PMU insists on being told.
    UserOutsideGuests,
    /// RISC-V without Sscofpmf cannot filter by privilege.
    WithKernel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub event: Event,
    pub scope: Scope,
}

/// `kernel.perf_event_paranoid`, or its default.
pub fn paranoia() -> i32 {
    let text = fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
    text.trim().parse().unwrap_or(FOR_USER_CODE)
}

fn explain(code: i32, scope: Scope, paranoia: i32) -> Refusal {
    match code {
        libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL => Refusal::NoSuchCounter,
        libc::EACCES | libc::EPERM if scope == Scope::WithKernel && paranoia > FOR_THE_KERNEL => {
            Refusal::NeedsTheKernel(paranoia)
        }
        libc::EACCES | libc::EPERM if paranoia > FOR_USER_CODE => Refusal::Paranoid(paranoia),
        libc::EACCES | libc::EPERM => Refusal::Blocked,
        libc::ENOSYS => Refusal::Other("this kernel has no perf_event_open".into()),
        _ => Refusal::Other(format!("perf_event_open failed: {}", io::Error::from_raw_os_error(code))),
    }
}

pub fn negotiate<T>(
    event: Event,
    core: Core,
    paranoia: impl Fn() -> i32,
    ask: impl Fn(Request) -> io::Result<T>,
) -> Result<(T, Request), Refusal> {
    let attempt = |event: Event, scope| {
        let ask = |event| ask(Request { event, scope }).map(|counter| (counter, Request { event, scope }));
        // Hybrid Intel needs the PMU named. Arm before Linux 6.6 refuses that, and goes by the core's number.
        let named = core.pmu.and_then(|pmu| ask(event.on_pmu(pmu)).ok());
        named.map_or_else(|| ask(event), Ok).map_err(|error| (error.raw_os_error().unwrap_or(0), scope))
    };
    // EINVAL may also mean an event that this PMU lacks, but every PMU has cycles.
    let has_no_filter = || {
        "cycles".parse().is_ok_and(|cycles| matches!(attempt(cycles, Scope::User), Err((libc::EINVAL, _))))
    };
    let outcome = match attempt(event, Scope::User) {
        Err((libc::EOPNOTSUPP, _)) => attempt(event, Scope::UserOutsideGuests),
        Err((libc::EINVAL, _)) if has_no_filter() => attempt(event, Scope::WithKernel),
        outcome => outcome,
    };
    outcome.map_err(|(code, scope)| explain(code, scope, paranoia()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HYBRID: Core = Core { cpu: 7, isolated: false, pmu: Some(10), is_atom: true, second: None };

    /// The request for instructions that succeeds, for a user who is not root. Linux asks the `pmu` for its
    /// error only once it has checked the permission.
    fn agreed(core: Core, paranoia: i32, pmu: fn(Request) -> Option<i32>) -> Result<(u64, Scope), Refusal> {
        let kernel = |request: Request| {
            let most = if request.scope == Scope::WithKernel { 1 } else { 2 };
            let code = if paranoia > most { Some(libc::EACCES) } else { pmu(request) };
            code.map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(code)))
        };
        let ((), request) = negotiate("instructions".parse().unwrap(), core, || paranoia, kernel)?;
        Ok((request.event.config, request.scope))
    }

    #[test]
    fn a_hybrid_core_counts_on_its_own_pmu() {
        assert_eq!(agreed(HYBRID, 2, |_| None), Ok((10 << 32 | 1, Scope::User)));
        let old_arm = |request: Request| (request.event.config > 1).then_some(libc::ENOENT);
        assert_eq!(agreed(HYBRID, 2, old_arm), Ok((1, Scope::User)));
    }

    #[test]
    fn apples_pmu_is_told_to_leave_guests_out() {
        let m1 = |request: Request| (request.scope != Scope::UserOutsideGuests).then_some(libc::EOPNOTSUPP);
        assert_eq!(agreed(HYBRID, 2, m1), Ok((10 << 32 | 1, Scope::UserOutsideGuests)));
    }

    #[test]
    fn the_kernel_is_counted_only_where_it_cannot_be_left_out() {
        let u74 = |request: Request| (request.scope != Scope::WithKernel).then_some(libc::EINVAL);
        assert_eq!(agreed(Core::default(), 1, u74), Ok((1, Scope::WithKernel)));
        let refusal = agreed(Core::default(), 2, u74).unwrap_err();
        assert_eq!(refusal.mend(), "sudo sysctl kernel.perf_event_paranoid=1");
    }

    #[test]
    fn only_a_refusal_that_the_setting_causes_is_blamed_on_it() {
        let lacks_the_event = |request: Request| (request.event.config == 1).then_some(libc::EINVAL);
        assert_eq!(agreed(Core::default(), 2, lacks_the_event), Err(Refusal::NoSuchCounter));
        assert_eq!(agreed(Core::default(), 2, |_| Some(libc::EOPNOTSUPP)), Err(Refusal::NoSuchCounter));
        assert_eq!(agreed(Core::default(), 2, |_| Some(libc::EPERM)), Err(Refusal::Blocked));
        assert_eq!(agreed(Core::default(), 4, |_| None), Err(Refusal::Paranoid(4)));
    }
}
