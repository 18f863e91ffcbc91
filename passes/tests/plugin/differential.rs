//! Runs generated loops with and without a transform, and demands the same outputs.
//!
//! `PAYOFF_GENERATED_LOOPS` sets how many loops each suite generates, and `PAYOFF_GENERATED_SEED`
//! the first seed. Loop `loop_N` comes from seed N.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use payoff_passes::{Transform, clang_flags, policy_options};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::llvm::{Llvm, attempt, run};
use crate::machine::Machine;

/// Before a transform's name: apply it under a policy that versions the loop.
const VERSIONED: &str = "versioned:";
const DEFAULT_LOOPS: u64 = 40;
const LOOPS_PER_EXECUTABLE: usize = 100;

pub struct GeneratedLoop {
    /// Defines the function with the name that the generator was given.
    pub kernel: String,
    /// The body of a C function that declares the kernel, calls it and passes what it produced to
    /// `observe`. See `differential.h`.
    pub check: String,
}

pub struct Suite<'a> {
    pub generate: fn(&mut ChaCha8Rng, name: &str) -> GeneratedLoop,
    /// `c` or `ll`.
    pub extension: &'a str,
    /// What the kernels of one file share.
    pub prelude: &'a str,
    /// For clang, with and without the transforms.
    pub flags: &'a [&'a str],
    /// Each is one build, with transforms apart by spaces. The last of them is the one under test.
    pub variants: &'a [&'a str],
    pub machines: &'a [Machine],
    /// Each variant must fire in this share of the loops on each machine.
    pub least_fired: f64,
}

impl Suite<'_> {
    pub fn run(&self) {
        let count = setting("PAYOFF_GENERATED_LOOPS", DEFAULT_LOOPS);
        let first = setting("PAYOFF_GENERATED_SEED", 0);
        let llvm = Llvm::chosen();
        let plugin = llvm.plugin();
        let seeds: Vec<u64> = (first..first + count).collect();

        for &machine in self.machines {
            let mut fired = vec![0; self.variants.len()];
            for seeds in seeds.chunks(LOOPS_PER_EXECUTABLE) {
                // A failure leaves the folder behind, to be looked at.
                let folder = tempfile::tempdir().unwrap().keep();
                let batch = Batch { suite: self, llvm, plugin: &plugin, machine, folder: &folder };
                batch.write_sources(seeds);
                let baseline = batch.build_and_run("", "^$");
                assert_eq!(baseline.digests.lines().count(), seeds.len());
                for (variant, fired) in self.variants.iter().zip(&mut fired) {
                    *fired += batch.compare(variant, &baseline);
                }
                fs::remove_dir_all(&folder).unwrap();
            }
            for (variant, fired) in self.variants.iter().zip(fired) {
                let summary = format!("{variant} on {machine}: fired in {fired} of {count} loops");
                // Only a loop that can be counted on entry is versioned.
                let least = self.least_fired / if variant.starts_with(VERSIONED) { 2.0 } else { 1.0 };
                assert!(fired as f64 >= least * count as f64, "{summary}");
                println!("{summary}, all outputs equal");
            }
        }
    }
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name)
        .map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

struct Batch<'a> {
    suite: &'a Suite<'a>,
    llvm: Llvm,
    plugin: &'a str,
    machine: Machine,
    folder: &'a Path,
}

struct Outcome {
    /// A line for each loop: its name and the digest of its outputs.
    digests: String,
    assembly: String,
    remarks: String,
}

impl Batch<'_> {
    fn clang(&self) -> std::process::Command {
        let mut clang = self.llvm.tool("clang");
        clang.current_dir(self.folder);
        clang.args(self.machine.clang_flags()).arg("-w");
        clang
    }

    fn kernels_file(&self) -> String {
        format!("kernels.{}", self.suite.extension)
    }

    fn write_sources(&self, seeds: &[u64]) {
        let mut kernels = self.suite.prelude.to_owned();
        let mut driver = include_str!("differential.h").to_owned();
        let mut calls = String::new();
        for &seed in seeds {
            let name = format!("loop_{seed}");
            let GeneratedLoop { kernel, check } =
                (self.suite.generate)(&mut ChaCha8Rng::seed_from_u64(seed), &name);
            writeln!(kernels, "{kernel}").unwrap();
            writeln!(driver, "static void check_{name}(void) {{\n{check}\n}}").unwrap();
            writeln!(calls, "  run_check(\"{name}\", check_{name}, {seed});").unwrap();
        }
        writeln!(driver, "int main(void) {{\n{calls}}}").unwrap();
        fs::write(self.folder.join(self.kernels_file()), kernels).unwrap();
        fs::write(self.folder.join("driver.c"), driver).unwrap();
        run(self.clang().args(["-c", "driver.c"]));
    }

    /// Records the remarks of the passes whose names match `recorded`.
    fn build_and_run(&self, variant: &str, recorded: &str) -> Outcome {
        let transforms = parse_variant(variant);
        let mut compile = self.clang();
        if let Some(action) = variant.strip_prefix(VERSIONED) {
            fs::write(self.folder.join("policy.json"), versioning_policy(action)).unwrap();
            compile.args(clang_flags(self.plugin, &[]));
            compile.args(
                policy_options("policy.json", Some("any")).iter().flat_map(|option| ["-mllvm", option]),
            );
        } else if !transforms.is_empty() {
            compile.args(clang_flags(self.plugin, &transforms));
        }
        compile.arg(format!("-foptimization-record-passes={recorded}"));
        run(compile
            .args(self.suite.flags)
            .args(["-fverify-intermediate-code", "-fno-verbose-asm", "-S"])
            .args(["-foptimization-record-file=remarks.yaml", "-o", "kernels.s"])
            .arg(self.kernels_file()));
        run(self.clang().args(["-static", "-fuse-ld=lld"]).args([
            "driver.o",
            "kernels.s",
            "-lm",
            "-o",
            "loops",
        ]));

        let output = attempt(&mut self.machine.command(&self.folder.join("loops")));
        let digests = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success(),
            "{}: {} in {}\n{}",
            self.describe(variant),
            output.status,
            digests.lines().last().unwrap_or("no loop"),
            String::from_utf8_lossy(&output.stderr),
        );
        let read = |name| fs::read_to_string(self.folder.join(name)).unwrap();
        Outcome { digests, assembly: read("kernels.s"), remarks: read("remarks.yaml") }
    }

    /// Returns the number of loops in which the variant fired.
    fn compare(&self, variant: &str, baseline: &Outcome) -> usize {
        let tested = parse_variant(variant).last().unwrap().name();
        let outcome = self.build_and_run(variant, tested);
        let context = self.describe(variant);
        let mut fired = rewrites_by_function(&outcome.remarks);
        let earlier = variant.rsplit_once(' ').map(|(earlier, _)| earlier);
        if let Some(earlier) = earlier {
            // An earlier transform may report under the same name.
            let remarks = self.build_and_run(earlier, tested).remarks;
            let before = rewrites_by_function(&remarks);
            fired.retain(|name, count| *count > before.get(name).copied().unwrap_or(0));
        }
        assert_eq!(outcome.digests.len(), baseline.digests.len(), "{context}");
        for (found, expected) in outcome.digests.lines().zip(baseline.digests.lines()) {
            assert_eq!(found, expected, "{context}: the outputs differ");
            let (name, _) = found.split_once(' ').unwrap();
            if earlier.is_none() && !fired.contains_key(name) {
                assert!(
                    machine_code(&outcome.assembly, name) == machine_code(&baseline.assembly, name),
                    "{context}: {name} changed although nothing fired in it"
                );
            }
        }
        fired.len()
    }

    fn describe(&self, variant: &str) -> String {
        format!("[{variant}] on {}, {}", self.machine, self.folder.display())
    }
}

/// Two copies of each loop, with gaps around them.
fn versioning_policy(action: &str) -> String {
    let subject = parse_variant(action)[0].name();
    let rule = |min, max| {
        format!(
            r#"{{"id": "r", "action": "{action}", "when": {{"trip_count": {{"min": {min}, "max": {max}}}}}}}"#
        )
    };
    let rules = [rule(2, 7), rule(10, 100)].join(",");
    let decision = |arch| {
        format!(
            r#"{{"subject": "{subject}", "features_from": "compiler", "arch": "{arch}", "core": "any",
                 "evidence": "counted", "measured": {{}}, "rules": [{rules}]}}"#
        )
    };
    format!(
        r#"{{"version": 1, "decisions": [{}]}}"#,
        ["x86_64", "aarch64", "riscv64"].map(decision).join(",")
    )
}

fn parse_variant(variant: &str) -> Vec<Transform> {
    let spellings = variant.trim_start_matches(VERSIONED).split_whitespace();
    spellings.map(|word| word.parse().unwrap()).collect()
}

fn rewrites_by_function(remarks: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for remark in remarks.split("--- !").filter(|remark| remark.starts_with("Passed")) {
        let function = remark.lines().find_map(|line| line.strip_prefix("Function:")).unwrap();
        *counts.entry(function.trim()).or_default() += 1;
    }
    counts
}

/// A function's assembly, without line tables or the label numbers that run through the file.
fn machine_code(assembly: &str, function: &str) -> String {
    let (_, rest) = assembly.split_once(&format!("\n{function}:")).unwrap();
    let (body, _) = rest.split_once(".Lfunc_end").unwrap();
    let body: String = body.split_inclusive('\n').filter(|line| !line.starts_with("\t.loc\t")).collect();
    let mut pieces = body.split(".L");
    let mut code = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let kind = |c: char| c.is_ascii_alphabetic() || c == '_';
        code += piece.trim_start_matches(kind).trim_start_matches(|c: char| c.is_ascii_digit());
    }
    code
}
