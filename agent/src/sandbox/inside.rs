//! The first process in a sandbox: it gives up what it can, and then does the task on its standard input.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::{Gid, Uid, setgid, setgroups, setuid};
use payoff_host::cache::Cache;
use prost::Message;

use super::watch::MOST_PROCESSES;
use super::{CACHE, NOBODY};
use crate::task::{Envelope, Executor, Serves};

const MOST_FILE_BYTES: u64 = 1 << 30;

fn renounce() -> Result<()> {
    // If memory runs out before the agent notices, the kernel takes a job and not the agent.
    std::fs::write("/proc/self/oom_score_adj", "1000").context("cannot volunteer for the OOM killer")?;
    if Uid::effective().is_root() {
        setgroups(&[])?;
        setgid(Gid::from_raw(NOBODY))?;
        setuid(Uid::from_raw(NOBODY))?;
        // A change of user clears this, and kernels are started through this process's /proc/PID/fd.
        nix::sys::prctl::set_dumpable(true)?;
    }
    // Threads count too, and all of root's sandboxes share one user.
    let limits = [
        (Resource::RLIMIT_NPROC, 16 * MOST_PROCESSES),
        (Resource::RLIMIT_FSIZE, MOST_FILE_BYTES),
        (Resource::RLIMIT_CORE, 0),
    ];
    for (resource, most) in limits {
        let most = most.min(getrlimit(resource)?.1);
        setrlimit(resource, most, most)?;
    }
    Ok(())
}

pub fn perform() -> Result<()> {
    renounce()?;
    let mut request = Vec::new();
    std::io::stdin().read_to_end(&mut request)?;
    let request = Envelope::decode(&*request)?;
    let executor = Executor::new(Cache::open(Path::new(CACHE))?, Serves::Farm);
    let answer = executor.perform(&request.document()?, &request.files)?;
    let mut stdout = std::io::stdout();
    Ok(stdout.write_all(&answer.encode_to_vec()).and_then(|()| stdout.flush())?)
}
