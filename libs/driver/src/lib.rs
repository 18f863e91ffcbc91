//! Writes a driver for a bare function: it reads the signature, makes up the inputs, and emits C.

mod emit;
mod inputs;
mod inspect;
pub mod settings;
mod signature;

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use payoff_model::failure::{Side, Stage};
use payoff_model::language::Language;
use payoff_model::param::Axis;
use payoff_model::report::Report;

pub use self::inspect::Subject;
use self::inspect::{Inspected, inspect};
use self::settings::InputSettings;
use self::signature::ir_parameters;

/// Flags under which two right compilers may round differently.
const REASSOCIATING: [&str; 6] =
    ["fast-math", "-Ofast", "-fassociative", "-freciprocal", "-funsafe-math", "-ffp-"];
const ROUNDING: f64 = 1e-4;

pub struct Driver {
    pub function: String,
    /// In C.
    pub source: String,
    pub params: IndexMap<String, Axis>,
    /// What it takes for granted, a line each, for the user to check.
    pub assumptions: Vec<String>,
    /// The function's floats may be fused or reassociated, whatever the flags.
    may_round: bool,
}

impl Driver {
    pub fn generate(subject: &Subject<'_>, mut settings: InputSettings) -> Result<Self> {
        let file = subject.file.display();
        std::fs::File::open(subject.file).with_context(|| format!("cannot read {file}"))?;
        let language = Language::of(subject.file)
            .filter(|language| matches!(language, Language::C | Language::Cpp | Language::Fortran));
        let language = language.with_context(|| {
            format!("{file}: `compare` takes C (.c), C++ (.cc, .cpp) or Fortran (.f, .f90)")
        })?;
        let Inspected { signature, optimized, lengths } = inspect(subject, language)?;
        // First, so that the user's override them.
        settings.lengths.splice(..0, lengths);
        let declared =
            ir_parameters(&optimized, &signature.symbol).context("the optimizer removed the function")?;
        let inputs = inputs::decide(&signature, &declared, &settings)
            .with_context(|| format!("{file}: `{}`", signature.name))?;
        let mut source = String::new();
        emit::write(&mut source, &signature, &inputs)?;

        let mut assumptions = inputs.describe();
        if !settings.fresh && !inputs.arrays.is_empty() {
            assumptions.push(
                "every call gets the same data, which a branch predictor can learn; --fresh changes that"
                    .into(),
            );
        }
        if optimized.lines().any(|line| line.starts_with('@') && line.contains(" global ")) {
            assumptions.push("global variables are neither filled nor checked".into());
        }
        // A compiler is free to fuse each `fmuladd` or not.
        let may_round = language == Language::Fortran || optimized.contains("@llvm.fmuladd.");
        Ok(Self { function: signature.name, source, params: inputs.params, assumptions, may_round })
    }

    /// The share by which the floats of two right builds with these flags may differ.
    pub fn tolerance<'a>(&self, mut flags: impl Iterator<Item = &'a String>) -> f64 {
        let reassociates = flags.any(|flag| REASSOCIATING.iter().any(|part| flag.contains(part)));
        if self.may_round || reassociates { ROUNDING } else { 0.0 }
    }
}

/// The arrays whose guard pages the baseline ran into, as `harness/fences.c` names them.
pub fn overrun_arrays(report: &Report) -> IndexSet<&str> {
    let failures = report.comparisons.iter().filter_map(|each| each.finding.failure.as_ref());
    failures
        .filter(|failure| (failure.side, failure.stage) == (Some(Side::Baseline), Stage::Setup))
        .filter_map(|failure| {
            Some(failure.fault.message.split_once("` has a length of")?.0.rsplit_once('`')?.1)
        })
        .collect()
}
