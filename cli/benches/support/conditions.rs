//! Runs a benchmark on a quiet machine, and then beside a build.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use payoff_host::command::Tool;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/google.cpp");

fn beside_a_build(benchmark: impl FnOnce() -> Result<()>) -> Result<()> {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let neighbour = scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                Tool::new("clang++-22").args(["-O2", "-DBOTH", "-c", SOURCE, "-o", "/dev/null"]).run()?;
            }
            anyhow::Ok(())
        });
        let outcome = benchmark();
        done.store(true, Ordering::Relaxed);
        neighbour.join().expect("the neighbour does not panic").and(outcome)
    })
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
