//! Reads the small text files that users write: sweeps, rules and policies.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use payoff_model::policy::Policy;

const MOST_FILE_BYTES: u64 = 1 << 20;

pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_FILE_BYTES, "such a file is at most {} MiB", MOST_FILE_BYTES >> 20);
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        anyhow!("line {line} is not UTF-8 text; save the file as UTF-8")
    })
}

pub fn read_policy(path: &Path) -> Result<Policy> {
    let parse = || Policy::parse(read(path)?.as_bytes()).map_err(|message| anyhow!(message));
    parse().with_context(|| format!("cannot read {}", path.display()))
}
