//! Finds processes and their parents. Vendors' kernels often lack `/proc/PID/task/TID/children`, so it is not used.

use std::collections::HashSet;
use std::fs;

use anyhow::{Context, Result};
use nix::unistd::Pid;

pub fn all() -> Result<impl Iterator<Item = Pid>> {
    let names = fs::read_dir("/proc").context("cannot read /proc")?.flatten().map(|entry| entry.file_name());
    Ok(names.filter_map(|name| Some(Pid::from_raw(name.to_str()?.parse().ok()?))))
}

/// None if it has gone.
fn parent(pid: Pid) -> Option<Pid> {
    // The name before the last parenthesis may hold any bytes.
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    fields.split_whitespace().nth(1)?.parse().ok().map(Pid::from_raw)
}

/// A size that Linux gives in a process's status, such as `VmRSS`. None once the process has ended.
pub fn memory_bytes(pid: Pid, field: &str) -> Option<u64> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let kibibytes = status.split_once(&format!("\n{field}:"))?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// What a process has read and written so far. None on a kernel that keeps no such count.
pub fn transferred_bytes(pid: Pid) -> Option<u64> {
    let counts = fs::read_to_string(format!("/proc/{pid}/io")).ok()?;
    let count = |field| counts.lines().find_map(|line| line.strip_prefix(field)?.parse::<u64>().ok());
    Some(count("rchar: ")? + count("wchar: ")?)
}

pub fn has_children(pid: Pid) -> Result<bool> {
    Ok(all()?.any(|other| parent(other) == Some(pid)))
}

/// The processes that start after it is made. Only those are read, so looking often disturbs no measurement.
pub struct Newcomers {
    older: HashSet<Pid>,
}

impl Newcomers {
    pub fn from_now() -> Result<Self> {
        Ok(Self { older: all()?.collect() })
    }

    /// A newcomer, and all below it.
    pub fn family(&mut self, root: Pid) -> Result<Vec<Pid>> {
        let (older, newer): (HashSet<_>, HashSet<_>) = all()?.partition(|pid| self.older.contains(pid));
        // The number of one that has gone may be given out again.
        self.older = older;
        let mut others = Vec::from_iter(newer.into_iter().filter_map(|pid| Some((pid, parent(pid)?))));
        let (mut family, mut next) = (vec![root], 0);
        while let Some(&member) = family.get(next) {
            family.extend(others.extract_if(.., |(_, parent)| *parent == member).map(|(pid, _)| pid));
            next += 1;
        }
        Ok(family)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::command;

    #[test]
    fn a_family_holds_grandchildren_whatever_their_names_and_no_bystander() {
        let mut newcomers = Newcomers::from_now().unwrap();
        let start = |script| {
            let mut shell = Command::new("sh");
            let mut shell =
                shell.args(["-c", script]).process_group(0).stdout(Stdio::piped()).spawn().unwrap();
            shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            shell
        };
        let shells =
            [r"(printf 'a) S 1 \377' >/proc/self/comm; sleep 60 & echo; wait) & wait", "echo; exec sleep 60"]
                .map(start);
        let found = shells.each_ref().map(|shell| {
            (newcomers.family(command::pid(shell)).unwrap().len(), has_children(command::pid(shell)).unwrap())
        });
        for shell in &shells {
            command::end(shell).unwrap();
        }
        assert_eq!(found, [(3, true), (1, false)]);
    }
}
