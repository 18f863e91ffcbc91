//! The release's own binaries against today's. `scripts/test-released` builds them, and runs these.

mod agent;
mod client;
mod home;

use std::path::{Path, PathBuf};

use super::fixture::with_files;
use crate::farm::{Daemon, Farm};
use crate::support::{Project, Ran};

fn released(program: &str) -> PathBuf {
    let folder = std::env::var_os("PAYOFF_RELEASED").expect("scripts/test-released sets PAYOFF_RELEASED");
    let path = Path::new(&folder).join(program);
    assert!(path.exists(), "{} is not built", path.display());
    path
}

/// Has the fixture's small sweeps, and no cache that today's binaries have filled.
fn project() -> Project {
    with_files(Project::with_empty_cache())
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

impl Farm {
    fn released_agent(&self, name: &str) -> Daemon {
        self.join(name, &mut self.agent_command_of(&released("payoff-agent"), name))
    }

    fn released_payoff(&self, line: &str) -> Ran {
        self.command(released("payoff"), &self.submit_token).args(words(line)).output().unwrap().into()
    }
}
