//! Runs a benchmark on a quiet machine, and then beside a build.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Result, ensure};
use payoff_host::command;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/google.cpp");

/// The compilers are a shell's children, so that their CPU time is not counted with the benchmark's.
fn beside_a_build(benchmark: impl FnOnce() -> Result<()>) -> Result<()> {
    let script = r#"while kill -0 $PPID && clang++-22 -O2 -DBOTH -c "$0" -o /dev/null; do :; done"#;
    let neighbour = Command::new("sh").args(["-c", script, SOURCE]).process_group(0).spawn()?;
    let outcome = benchmark();
    ensure!(command::end(&neighbour)?.status.code().is_none(), "the build beside the benchmark failed");
    outcome
}

/// Any other arguments name the parts of a benchmark that are to run.
#[allow(dead_code, reason = "some benchmarks have one part")]
pub fn is_wanted(part: &str) -> bool {
    let is_part = |word: &String| !word.starts_with('-') && !["quiet", "busy"].contains(&word.as_str());
    let parts = Vec::from_iter(std::env::args().skip(1).filter(is_part));
    parts.is_empty() || parts.iter().any(|wanted| wanted == part)
}

/// `benchmark` gets the condition's name. The argument `quiet` or `busy` chooses one condition.
pub fn under_each(benchmark: impl Fn(&str) -> Result<()>) -> Result<()> {
    let is_asked = |word: &str| std::env::args().any(|argument| argument == word);
    if !is_asked("busy") {
        benchmark("quiet")?;
    }
    if !is_asked("quiet") {
        beside_a_build(|| benchmark("beside a build"))?;
    }
    Ok(())
}
