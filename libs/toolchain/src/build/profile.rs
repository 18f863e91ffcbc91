//! A recorded profile, and the flags that make a build use it.

use std::path::PathBuf;

pub const LISTING: &str = "profile.txt";
pub const INDEXED: &str = "kernel.profdata";
pub const BRANCHES: &str = "branches.txt";

pub struct PgoProfile {
    pub folder: PathBuf,
    /// The plugin also takes a record of how well each branch is predicted.
    pub has_branches: bool,
}

impl PgoProfile {
    pub fn listing(&self) -> PathBuf {
        self.folder.join(LISTING)
    }

    /// Left to itself, clang only warns of a profile that does not fit, and builds without it.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("-fprofile-instr-use={}", self.folder.join(INDEXED).display()),
            "-Werror=profile-instr-out-of-date".to_owned(),
            "-Werror=profile-instr-unprofiled".to_owned(),
        ];
        if self.has_branches {
            let branches = self.folder.join(BRANCHES);
            flags.extend([
                "-mllvm".to_owned(),
                payoff_passes::read_branches_option(&branches.to_string_lossy()),
            ]);
        }
        flags
    }
}
