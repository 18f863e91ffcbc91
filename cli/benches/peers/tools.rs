//! Builds the calibration kernels for each tool, and runs one comparison with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use payoff_model::finding::Finding;
use payoff_model::report::Report;
use serde_json::Value;

use crate::support::stdout;
use crate::u_test;

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../libs/client/calibration");
const MAINS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");
/// The first six guided the method's constants. The rest did not.
pub const KERNEL_NAMES: [&str; 12] = [
    "chain",
    "scan",
    "branchy",
    "chase",
    "histogram",
    "polynomial",
    "checksum",
    "descend",
    "dispatch",
    "divide",
    "ratios",
    "stream",
];
pub const REPETITIONS: u32 = 9;

/// `padded-48` is built with `-DPADDING=48`.
fn define(variant: &str) -> String {
    variant.replace("same-", "-DUNUSED=").replace("padded-", "-DPADDING=").replace("work-", "-DWORK=")
}

/// The first two are those of `payoff calibrate`.
fn source(kernel: &str) -> String {
    if KERNEL_NAMES[..2].contains(&kernel) {
        format!("{KERNELS}/{kernel}.c")
    } else {
        format!("{MAINS}/kernels/{kernel}.c")
    }
}

pub fn payoff(scratch: &Path, variants: &[&str], trials: usize, flags: &[&str]) -> Result<Report> {
    let params = format!("{{ trial = {:?} }}", (0..trials).collect::<Vec<_>>());
    let kernel = |name| {
        format!(
            r#"{{ name = "{name}", source = "{}", driver = "{KERNELS}/driver.c", flags = ["-O2", "-I{KERNELS}"], params = {params} }}"#,
            source(name)
        )
    };
    let variants: Vec<_> = variants
        .iter()
        .map(|name| format!(r#"{{ name = "{name}", flags = ["{}"] }}"#, define(name)))
        .collect();
    let (kernels, variants) = (KERNEL_NAMES.map(kernel).join(", "), variants.join(", "));
    fs::write(
        scratch.join("sweep.toml"),
        format!("name = \"peers\"\nkernel = [{kernels}]\nvariant = [{{ name = \"base\" }}, {variants}]"),
    )?;
    let mut run = Command::new(env!("CARGO_BIN_EXE_payoff"));
    run.current_dir(scratch).env("PAYOFF_HOME", "home").args([
        "run",
        "sweep.toml",
        "--samples",
        "--format",
        "json",
    ]);
    Ok(serde_json::from_slice(&stdout(run.args(flags))?)?)
}

/// The peers' executables for one kernel and variant.
pub struct Programs(PathBuf);

fn clang(folder: &Path, lines: &str) -> Result<Vec<u8>> {
    stdout(Command::new("clang-22").current_dir(folder).arg("-O2").args(lines.split('\n')))
}

impl Programs {
    /// Compiles the `main`s, which all kernels share.
    pub fn prepare(scratch: &Path) -> Result<()> {
        for (flag, name) in [("SIDE=before", "before"), ("SIDE=after", "after"), ("BOTH", "both")] {
            clang(scratch, &format!("-c\n-D{flag}\n{MAINS}/google.cpp\n-o\ngoogle-{name}.o"))?;
        }
        Ok(())
    }

    pub fn build(scratch: &Path, kernel: &str, variant: &str) -> Result<Self> {
        let folder = scratch.join(format!("{kernel}-{variant}"));
        fs::create_dir_all(&folder)?;
        let clang = |lines: String| clang(&folder, &lines);
        let google = |name: &str| format!("../google-{name}.o\n-lbenchmark\n-lstdc++\n-o\ngoogle-{name}");
        for (side, variant) in [("before", "same-0"), ("after", variant)] {
            clang(format!(
                "-c\n-I{KERNELS}\n{}\n{}\n-Dknown_work={side}\n-o\n{side}.o",
                source(kernel),
                define(variant)
            ))?;
            clang(format!("{side}.o\n{}", google(side)))?;
            clang(format!("-DSIDE={side}\n{side}.o\n{MAINS}/plain.c\n-o\nplain-{side}"))?;
        }
        clang(format!("before.o\nafter.o\n{}", google("both")))?;
        Ok(Self(folder))
    }

    /// Each repetition's name and time.
    fn google(&self, program: &str, flags: &[&str]) -> Result<Vec<(String, f64)>> {
        let mut command = Command::new(self.0.join(program));
        command
            .args([&format!("--benchmark_repetitions={REPETITIONS}"), "--benchmark_format=json"])
            .args(flags);
        let report: Value = serde_json::from_slice(&stdout(&mut command)?)?;
        let runs = report["benchmarks"]
            .as_array()
            .context("no benchmarks")?
            .iter()
            .filter(|run| run["run_type"] == "iteration");
        runs.map(|run| Some((run["name"].as_str()?.to_owned(), run["real_time"].as_f64()?)))
            .collect::<Option<_>>()
            .context("a run has no time")
    }

    /// One executable and then the other, as its comparison script runs them.
    pub fn google_default(&self) -> Result<Finding> {
        let times =
            |program| anyhow::Ok(self.google(program, &[])?.into_iter().map(|run| run.1).collect::<Vec<_>>());
        Ok(u_test::judge(&times("google-before")?, &times("google-after")?))
    }

    /// Both sides in one executable, interleaved at random, in about `seconds` altogether.
    pub fn google_tuned(&self, seconds: f64) -> Result<Finding> {
        // It aims 40% past the least time that it is given.
        let least = format!("--benchmark_min_time={}", seconds / f64::from(2 * REPETITIONS) / 1.4);
        let runs = self.google("google-both", &[&least, "--benchmark_enable_random_interleaving=true"])?;
        let times = |side: &str| runs.iter().filter(|run| run.0 == side).map(|run| run.1).collect::<Vec<_>>();
        Ok(u_test::judge(&times("before"), &times("after")))
    }

    pub fn hyperfine(&self) -> Result<Finding> {
        let flags = [
            "--shell=none",
            "--warmup=1",
            "--runs=20",
            "--export-json=times.json",
            "./plain-before",
            "./plain-after",
        ];
        stdout(Command::new("hyperfine").current_dir(&self.0).args(flags))?;
        let report: Value = serde_json::from_slice(&fs::read(self.0.join("times.json"))?)?;
        let times =
            |side: usize| serde_json::from_value::<Vec<f64>>(report["results"][side]["times"].clone());
        Ok(u_test::judge(&times(0)?, &times(1)?))
    }
}
