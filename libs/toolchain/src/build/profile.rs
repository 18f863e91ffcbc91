//! A recorded profile, and the flags that make a build use it.

use std::path::PathBuf;

pub const LISTING: &str = "profile.txt";
pub const INDEXED: &str = "kernel.profdata";
pub const BRANCHES: &str = "payoff-branches.txt";

/// How well a profile must fit the code that it guides.
#[derive(Clone, Copy)]
pub enum Fit {
    /// A kernel is a function or two, so without their counts the build would not be guided at all.
    EveryFunction,
    /// A program has code for other architectures, and sources that are never linked.
    WhereItCan,
}

pub struct PgoProfile {
    pub folder: PathBuf,
    /// The plugin also takes a record of how well each branch is predicted.
    pub branches: Option<PathBuf>,
    pub fit: Fit,
}

impl PgoProfile {
    pub fn listing(&self) -> PathBuf {
        self.folder.join(LISTING)
    }

    pub fn flags(&self) -> Vec<String> {
        let level = match self.fit {
            Fit::EveryFunction => "-Werror=",
            Fit::WhereItCan => "-Wno-",
        };
        let mut flags = vec![
            format!("-fprofile-instr-use={}", self.folder.join(INDEXED).display()),
            format!("{level}profile-instr-out-of-date"),
            format!("{level}profile-instr-unprofiled"),
        ];
        if let Some(branches) = &self.branches {
            flags.extend([
                "-mllvm".to_owned(),
                payoff_passes::read_branches_option(&branches.to_string_lossy()),
            ]);
        }
        flags
    }
}
