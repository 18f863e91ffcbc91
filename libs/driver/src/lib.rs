//! Turns a pasted file into workloads: a driver for each function that changed, and a program for its `main`.
//!
//! A language's reader gives the functions' signatures and the IR. `inputs` guesses what to pass, `probe` runs the
//! function to better that guess, and `emit` writes the driver in C.

mod changes;
mod driver;
mod emit;
mod externals;
mod formula;
mod inputs;
mod ir;
mod layout;
mod module;
mod pasted;
mod probe;
mod program;
mod reading;
mod rust;
mod selection;
pub mod settings;
mod signature;
mod subject;
mod surroundings;
mod sweep;
mod vectors;

use anyhow::{Context, Result, bail};
use indexmap::IndexSet;
use payoff_model::failure::{Side, Stage};
use payoff_model::language::Language;
use payoff_model::report::Report;

pub use self::driver::Driver;
pub use self::program::Program;
pub use self::selection::Workloads;
use self::settings::InputSettings;
pub use self::subject::{Subject, Trials};
pub use self::sweep::{Draft, Keeping};

pub fn workloads(subject: &Subject<'_>, settings: &InputSettings) -> Result<Workloads> {
    let file = subject.file.display();
    std::fs::File::open(subject.file).with_context(|| format!("cannot read {file}"))?;
    let (language, reading) = match Language::of(subject.file) {
        Some(language @ (Language::C | Language::Cpp | Language::Fortran)) => {
            (language, pasted::read(subject, language)?)
        }
        Some(Language::Ir) => (Language::Ir, ir::read(subject)?),
        Some(Language::Rust) => (Language::Rust, rust::read(subject)?),
        _ => bail!(
            "{file}: `compare` takes C (.c), C++ (.cc, .cpp), Fortran (.f, .f90), LLVM IR (.ll) or Rust (.rs)"
        ),
    };
    selection::select(subject, settings, language, reading).with_context(|| file.to_string())
}

/// The functions and arrays whose guard pages the baseline ran into, as `harness/fences.c` names them.
pub fn overrun_arrays(report: &Report) -> IndexSet<(&str, &str)> {
    let overruns = report.comparisons.iter().filter_map(|each| {
        let failure = each.finding.failure.as_ref()?;
        let (before, _) = failure.fault.message.split_once("` has a length of")?;
        ((failure.side, failure.stage) == (Some(Side::Baseline), Stage::Setup))
            .then_some((each.kernel.as_str(), before.rsplit_once('`')?.1))
    });
    overruns.collect()
}
