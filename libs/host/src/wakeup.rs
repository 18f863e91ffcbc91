//! Lets a thread that shares a core with a busy process wake on time.

const SHORTEST_SLICE_NS: u64 = 100_000;

/// Linux 6.6 and later let the running process finish its slice first, which may take until the next tick.
/// Since 6.12 a thread with a shorter slice goes ahead. Other kernels ignore the request.
pub fn wake_promptly() {
    let size = size_of::<libc::sched_attr>();
    // SAFETY: zero is a valid `sched_attr`, and both calls get a local of the size that they are told.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        let is_known = libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0;
        // Children must not inherit the short slice, and that would cost them a raised priority too.
        if is_known && attributes.sched_policy == libc::SCHED_OTHER as u32 && attributes.sched_nice >= 0 {
            attributes.sched_runtime = SHORTEST_SLICE_NS;
            attributes.sched_flags = libc::SCHED_FLAG_RESET_ON_FORK as u64;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}
