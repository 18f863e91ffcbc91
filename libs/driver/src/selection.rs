//! Decides which of a file's functions to compare, and whether to run its `main`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use indexmap::IndexSet;
use payoff_model::language::Language;
use payoff_model::text::unknown;

use crate::changes::Changes;
use crate::driver::{self, Driver, File};
use crate::externals;
use crate::module::Module;
use crate::probe::Laboratory;
use crate::program::{self, Program};
use crate::reading::{Function, Reading};
use crate::settings::InputSettings;
use crate::signature::{Kind, Linkage, Prototype, Scalar, Signature, Type};
use crate::subject::Subject;
use crate::surroundings::Surroundings;

const MAIN: &str = "main";
const MOST_FUNCTIONS: usize = 12;

#[derive(Default)]
pub struct Workloads {
    /// What both sides compile, if that is not the file as it stands.
    pub source: Option<String>,
    /// What both sides need besides their own.
    pub flags: Vec<String>,
    /// For the link of each function's driver.
    pub kernel_flags: Vec<String>,
    pub drivers: Vec<Driver>,
    /// With the tolerance for the numbers that it prints.
    pub program: Option<(Program, f64)>,
    /// What was supplied or left out, a line each.
    pub remarks: Vec<String>,
}

/// Overloads share a name, and a sweep's kernels cannot.
fn number_overloads(functions: &mut [Function]) {
    let names = Vec::from_iter(functions.iter().map(|function| function.name.clone()));
    for (place, function) in functions.iter_mut().enumerate() {
        let earlier = names[..place].iter().filter(|name| **name == function.name).count();
        function.name = function.name.chars().take(100).collect();
        if earlier > 0 {
            function.name = format!("{}#{}", function.name, earlier + 1);
        }
    }
}

/// A `void main` exits with whatever a register holds.
fn has_an_exit_status(module: &Module<'_>) -> bool {
    module.functions.get(MAIN).is_none_or(|main| main.returns != "void")
}

/// For where it cannot run as a program. It gets no arguments.
fn main_as_a_function(module: &Module<'_>) -> Function {
    let returns = has_an_exit_status(module).then_some(Type::Number(Scalar { kind: Kind::Signed, bytes: 4 }));
    let prototype = Prototype { parameters: Vec::new(), returns };
    let signature = Signature { name: MAIN.into(), symbol: MAIN.into(), linkage: Linkage::Direct, prototype };
    let has_parameters = module.functions.get(MAIN).is_some_and(|main| !main.parameters.is_empty());
    let signature = if has_parameters {
        Err(anyhow!("it can only be called as a function here, so declare it as `main(void)`"))
    } else {
        Ok(signature)
    };
    Function { name: MAIN.into(), signature }
}

fn check_settings(settings: &InputSettings, drivers: &[Driver]) -> Result<()> {
    let scalars =
        IndexSet::<_>::from_iter(drivers.iter().flat_map(|driver| driver.params.keys().map(String::as_str)));
    let arrays =
        IndexSet::<_>::from_iter(drivers.iter().flat_map(|driver| driver.arrays.iter().map(String::as_str)));
    let given = [("param", &settings.params), ("length", &settings.lengths), ("range", &settings.ranges)];
    let given =
        given.into_iter().flat_map(|(flag, settings)| settings.iter().map(move |(name, _)| (flag, name)));
    for (flag, name) in given.chain(settings.distributions.iter().map(|(name, _)| ("distribution", name))) {
        let (what, known) = if flag == "param" { ("scalar", &scalars) } else { ("array", &arrays) };
        if !known.contains(name.as_str()) {
            bail!("--{flag}: {}", unknown(what, name, &Vec::from_iter(known.iter().copied())));
        }
    }
    Ok(())
}

/// Leaves out those whose machine code is the same on both sides, unless that is all of them.
fn keep_changed(functions: &mut Vec<Function>, changes: &Changes, remarks: &mut Vec<String>) {
    let is_same = |function: &Function| {
        function.signature.as_ref().is_ok_and(|signature| changes.is_same(&signature.symbol))
    };
    let same = Vec::from_iter(
        functions.iter().filter(|function| is_same(function)).map(|function| function.name.clone()),
    );
    if functions.iter().any(|function| function.signature.is_ok() && !is_same(function)) && !same.is_empty() {
        remarks.push(format!("the same code on both sides, so left out: {}", same.join(", ")));
        functions.retain(|function| !is_same(function));
    }
    if functions.len() > MOST_FUNCTIONS {
        let rest = Vec::from_iter(functions.drain(MOST_FUNCTIONS..).map(|function| function.name));
        remarks.push(format!(
            "past the first {MOST_FUNCTIONS} functions, so left to --function: {}",
            rest.join(", ")
        ));
    }
}

/// With others to compare, a function that cannot be called is only remarked on.
fn add_drivers<'a>(workloads: &mut Workloads, file: &'a File<'a>, functions: Vec<Function>) -> Result<()> {
    let (mut doubtful, mut errors) = (Vec::new(), Vec::new());
    for Function { name, signature } in functions {
        let advice = |error| {
            anyhow!(
                "{error:#}. Wrap it in a function of numbers and arrays, or write a driver as `payoff init` shows"
            )
        };
        match signature.map_err(advice).and_then(|signature| file.driver(&name, &signature)) {
            Ok(driver) if driver.doubt.is_some() => doubtful.push(driver),
            Ok(driver) => workloads.drivers.push(driver),
            Err(error) => errors.push(format!("`{name}`: {error:#}")),
        }
    }
    if workloads.drivers.is_empty() && workloads.program.is_none() {
        if doubtful.is_empty() {
            bail!("{}", errors.join("\n"));
        }
        workloads.drivers = std::mem::take(&mut doubtful);
    }
    let doubts = doubtful.iter().map(|driver| {
        format!("`{}`: {}; --function compares it anyway", driver.function, driver.doubt.unwrap_or_default())
    });
    workloads.remarks.extend(errors.into_iter().chain(doubts).map(|why| format!("left out {why}")));
    Ok(())
}

pub fn select(
    subject: &Subject<'_>,
    settings: &InputSettings,
    language: Language,
    reading: Reading,
) -> Result<Workloads> {
    let Reading { source, ir, mut functions, flags, assumptions } = reading;
    let (module, scratch) = (Module::new(&ir), tempfile::tempdir()?);
    let mut path = PathBuf::from(subject.file);
    if let Some(text) = &source {
        path = scratch.path().join(subject.file.file_name().context("it is not a file")?);
        fs::write(&path, text)?;
    }
    let mut workloads = Workloads { source, flags, remarks: assumptions, ..Workloads::default() };
    let is_suite = program::is_google_benchmark(&module);
    let mut runs_main =
        is_suite || module.functions.get(MAIN).is_some_and(crate::module::Function::is_defined);
    workloads.kernel_flags.extend(runs_main.then(|| "-Wl,--wrap=main".into()));
    number_overloads(&mut functions);
    let names = Vec::from_iter(
        functions.iter().map(|function| function.name.as_str()).chain(runs_main.then_some(MAIN)),
    );
    match subject.function {
        _ if names.is_empty() => bail!(
            "it defines no function that a driver could call; a template or a method needs a plain function that uses it"
        ),
        Some(wanted) if !names.contains(&wanted) && !is_suite => bail!(unknown("function", wanted, &names)),
        Some(wanted) => runs_main &= wanted == MAIN || is_suite,
        None => {}
    }
    functions.retain(|function| !is_suite && subject.function.is_none_or(|wanted| wanted == function.name));

    let undefined = if language == Language::Rust || is_suite {
        IndexSet::new()
    } else {
        externals::undefined(subject, &module)?
    };
    let targets = [subject.target].into_iter().chain(subject.other_targets);
    // Only a function can have stubs. It is also the better one to model, since a program's start would drown a small `main`.
    let are_modelled = Vec::from_iter(targets.map(|target| target.method.modelled_core().is_some()));
    let suits_a_program =
        if functions.is_empty() { are_modelled.contains(&false) } else { !are_modelled.contains(&true) };
    if runs_main && undefined.is_empty() && has_an_exit_status(&module) && (is_suite || suits_a_program) {
        let program = Program::of(subject, &module, &path, &workloads.flags, language)?;
        if program.wants_arguments && !functions.is_empty() {
            workloads.remarks.push("left out `main`, which fails without arguments".into());
        } else {
            let usual = driver::tolerance(subject, language, &Surroundings::bare(&module, MAIN));
            workloads.program = Some((program, settings.tolerance.unwrap_or(usual)));
        }
    } else if runs_main {
        functions.push(main_as_a_function(&module));
    }
    if !functions.is_empty() {
        let has_several = module.functions.values().filter(|function| function.is_defined()).count() > 1;
        let changes = has_several.then(|| Changes::of(subject, &path, &workloads.flags)).transpose()?;
        if let Some(changes) = &changes {
            keep_changed(&mut functions, changes, &mut workloads.remarks);
        }
        let laboratory = Laboratory::new(subject, &module, language);
        let file = File { subject, settings, language, module: &module, undefined, changes, laboratory };
        add_drivers(&mut workloads, &file, functions)?;
    }
    check_settings(settings, &workloads.drivers)?;
    Ok(workloads)
}
