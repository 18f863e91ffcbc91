//! Models a call's cycles: llvm-mca's cost of each path that ran, times the laps that QEMU counted.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::Result;
use payoff_model::arch::Arch;
use payoff_model::failure::Fault;
use payoff_model::finding::Sides;
use payoff_model::target::Target;

use super::disassembly::Listing;
use super::execution::{Execution, Step};
use super::mca::{Lap, Loop, Mca};
use super::mix::{self, Class};

/// Instructions of different paths that are simulated for one side. Past this, paths are sampled.
const MOST_SIMULATED: usize = 6000;
/// A short loop is written out to about this many instructions.
const UNROLLED_LENGTH: usize = 256;
/// The share of executed instructions that may go without a cost before the total means nothing.
const MOST_UNPRICED: f64 = 0.01;
/// About what a mispredicted branch costs. It decides a warning, and is in no figure.
const SURPRISE_CYCLES: f64 = 15.0;

/// A path, and the laps that it stands for.
struct Weighted<'a> {
    steps: &'a [Step],
    laps: f64,
}

impl Weighted<'_> {
    fn instructions(&self) -> f64 {
        self.laps * self.steps.len() as f64
    }
}

/// All the paths if they fit. Otherwise evenly spaced executed instructions choose them, so that a
/// path's chance follows its weight, and the heavy ones keep their exact counts.
fn choose(execution: &Execution) -> Vec<Weighted<'_>> {
    let mut paths: Vec<_> = execution.paths.iter().collect();
    paths.sort_by_key(|&(steps, &laps)| Reverse(laps * steps.len() as u64));
    let paths: Vec<_> =
        paths.into_iter().map(|(steps, &laps)| Weighted { steps, laps: laps as f64 }).collect();
    let lengths = || paths.iter().map(|path| path.steps.len());
    // One very long path must not crowd out the rest.
    let room = MOST_SIMULATED + 2 * lengths().max().unwrap_or(0);
    if lengths().sum::<usize>() <= room {
        return paths;
    }
    let expected_length = |spacing: f64| -> f64 {
        paths.iter().map(|path| (path.instructions() / spacing).min(1.0) * path.steps.len() as f64).sum()
    };
    let mut spacing = 1.0;
    while expected_length(spacing) > room as f64 {
        spacing *= 1.1;
    }
    let (mut chosen, light): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| path.instructions() >= spacing);
    let rest: f64 = light.iter().map(Weighted::instructions).sum();
    let spacing = rest / (rest / spacing).ceil();
    let mut passed = spacing / 2.0;
    for path in light {
        passed += path.instructions();
        let hits = (passed / spacing).floor();
        passed -= hits * spacing;
        if hits > 0.0 {
            chosen.push(Weighted { laps: hits * spacing / path.steps.len() as f64, ..path });
        }
    }
    chosen
}

/// Tells llvm-mca the vector type, without which it prices a vector instruction at its worst.
fn instruments(vtype: u8) -> Option<String> {
    let lmul = ["M1", "M2", "M4", "M8", "", "MF8", "MF4", "MF2"][usize::from(vtype & 7)];
    let sew = 8 << (vtype >> 3);
    (!lmul.is_empty() && sew <= 64)
        .then(|| format!("# LLVM-MCA-RISCV-LMUL {lmul}\n# LLVM-MCA-RISCV-SEW E{sew}\n"))
}

/// QEMU counts each element of an x86 string instruction, and llvm-mca prices the whole.
fn is_repeated_string(text: &str) -> bool {
    text.starts_with("rep") && text.contains("%es:")
}

pub struct Modeller<'a> {
    pub mca: &'a Mca,
    pub target: &'a Target,
    pub model: &'a str,
    pub listing: &'a Listing<'a>,
}

/// A path as llvm-mca is shown it.
struct Written {
    body: Loop,
    laps: f64,
    left_out: usize,
}

impl Modeller<'_> {
    fn vector_type(&self, step: Step, text: &str) -> Result<String, Fault> {
        if self.target.vector_length().is_none() {
            let model = self.model;
            return Err(Fault::no_figure(format!(
                "the code runs `{text}`, and no vector length is known for {model}; if it has V, set `vector_bits`"
            )));
        }
        step.vtype.and_then(instruments).ok_or_else(|| {
            Fault::no_figure(format!(
                "`{text}` cannot be modelled: no vsetvli or vsetivli gave it a vector type"
            ))
        })
    }

    fn write(&self, execution: &Execution, path: &Weighted<'_>, unrolled_length: usize) -> Result<Written> {
        let arch = self.target.arch;
        let (mut body, mut left_out, mut announced) = (String::new(), 0, None);
        for &step in path.steps {
            let text = self.listing.text(&execution.sites[&step.address]);
            if is_repeated_string(text) {
                left_out += 1;
                continue;
            }
            if arch == Arch::Riscv64 && needs_vector_type(text) && announced != Some(step.vtype) {
                body += &self.vector_type(step, text)?;
                announced = Some(step.vtype);
            }
            writeln!(body, "{text}")?;
        }
        let copies = unrolled_length.div_ceil(path.steps.len());
        Ok(Written { body: Loop { text: body, copies }, laps: path.laps, left_out })
    }

    fn write_all(&self, execution: &Execution, notes: &mut BTreeSet<String>) -> Result<Vec<Written>> {
        let paths = choose(execution);
        if paths.len() < execution.paths.len() {
            notes.insert(
                "it takes too many different paths to model each, so the rarer ones were sampled".into(),
            );
        }
        let unrolled_length = (MOST_SIMULATED / paths.len()).clamp(1, UNROLLED_LENGTH);
        paths.iter().map(|path| self.write(execution, path, unrolled_length)).collect()
    }

    /// The cycles per call of the baseline and the variant, and what a reader should know about them.
    pub fn cycles(&self, executions: &[Execution; 2]) -> Result<(Sides, BTreeSet<String>)> {
        let mut notes = BTreeSet::new();
        let sides =
            [self.write_all(&executions[0], &mut notes)?, self.write_all(&executions[1], &mut notes)?];
        let loops: Vec<_> = sides.iter().flatten().map(|path| &path.body).collect();
        let simulation = self.mca.simulate(self.target.arch, self.model, &loops)?;
        let mut unpriced = Vec::from_iter(simulation.skipped_mnemonics);
        unpriced.extend(sides.iter().flatten().any(|path| path.left_out > 0).then(|| "rep".to_owned()));
        let lack = format!("the model of {} has no cost for {}", self.model, unpriced.join(", "));
        let (baseline_laps, variant_laps) = simulation.laps.split_at(sides[0].len());
        let mut total = |side: usize, laps: &[Lap]| {
            let per_call = |figure: fn(&Written, &Lap) -> f64| {
                let paths = sides[side].iter().zip(laps);
                paths.map(|(path, lap)| path.laps * figure(path, lap)).sum::<f64>()
                    / executions[side].calls as f64
            };
            let share = per_call(|path, lap| (path.left_out + lap.skipped) as f64)
                / executions[side].instructions_per_call();
            if share > MOST_UNPRICED {
                return Err(Fault::no_figure(format!(
                    "{lack}: {:.1}% of the instructions that ran",
                    share * 100.0
                )));
            }
            notes.extend((share > 0.0).then(|| format!("{lack}, which ran rarely and is left out")));
            Ok(per_call(|_, lap| lap.cycles))
        };
        let cycles = Sides { baseline: total(0, baseline_laps)?, variant: total(1, variant_laps)? };
        if surprises_outweigh(cycles, executions) {
            notes.insert(
                "hard-to-predict branches, which the model does not price, could overturn the verdict".into(),
            );
        }
        Ok((cycles, notes))
    }
}

/// Whether one side's extra mispredictions could cost more than its lead.
fn surprises_outweigh(cycles: Sides, executions: &[Execution; 2]) -> bool {
    let [baseline, variant] = executions.each_ref().map(|each| each.surprises as f64 / each.calls as f64);
    let (gain, unpriced_gain) = (cycles.baseline - cycles.variant, (baseline - variant) * SURPRISE_CYCLES);
    gain * unpriced_gain <= 0.0 && unpriced_gain.abs() > gain.abs().max(cycles.baseline * 0.05)
}

/// Loads, stores and moves of whole registers, such as `vl2re32.v` and `vmv4r.v`, state their own size.
fn needs_vector_type(text: &str) -> bool {
    let is_whole = ["vl", "vs", "vmv"]
        .iter()
        .filter_map(|stem| text.strip_prefix(stem))
        .any(|rest| rest.strip_prefix(['1', '2', '4', '8']).is_some_and(|rest| rest.starts_with('r')));
    mix::is_in(Class::Vector, Arch::Riscv64, text) && !is_whole
}
