//! Asks the baseline's compiler about a function.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use payoff_host::home;
use payoff_model::language::Language;
use payoff_model::target::Target;
use payoff_model::text::unknown;
use payoff_toolchain::build::{as_argument, front_end};

use crate::signature::{Module, Shape, Signature};

/// A function, and how the baseline compiles it.
pub struct Subject<'a> {
    pub file: &'a Path,
    /// Needed only if the file has several.
    pub function: Option<&'a str>,
    pub toolchain: Option<&'a str>,
    pub flags: &'a [String],
    pub target: &'a Target,
}

/// The bounds that one-dimensional parameters are declared with, as in `int counts[256]`. Debug information drops them.
fn declared_lengths(printed: &str, signature: &Signature) -> Vec<(String, String)> {
    let opening = format!("{}(", signature.name);
    let head =
        printed.lines().find(|line| line.contains(&opening) && line.ends_with('{')).unwrap_or_default();
    let bound = |(name, shape): &(String, Shape)| {
        let within = head.split_once(&format!(" {name}["))?.1.split_once(']')?.0;
        let words =
            within.split(' ').filter(|word| !["static", "restrict", "__restrict", "const"].contains(word));
        let formula = Vec::from_iter(words).join(" ");
        (matches!(shape, Shape::Array { dimensions: 1, .. }) && !formula.is_empty())
            .then(|| (name.clone(), formula))
    };
    signature.parameters.iter().filter_map(bound).collect()
}

pub struct Inspected {
    pub signature: Signature,
    /// The IR.
    pub optimized: String,
    pub lengths: Vec<(String, String)>,
}

pub fn inspect(subject: &Subject<'_>, language: Language) -> Result<Inspected> {
    let (here, scratch) = (Path::new("."), tempfile::tempdir()?);
    let reader =
        front_end::reader(subject.toolchain, subject.flags, subject.target, language, here, &home::cache()?)?;
    let mut compiler = reader.args(["-S", "-emit-llvm", "-o", "-"]);
    compiler = match language {
        Language::Fortran => compiler.arg("-module-dir").arg(scratch.path()),
        _ => compiler.arg("-fstandalone-debug"),
    };
    let ir = |level: &str| compiler.clone().args([level, "-g"]).arg(as_argument(subject.file)).stdout_text();
    let (plain, file) = (ir("-O0")?, subject.file.display());
    let module = Module::new(&plain);
    let functions = module.functions();
    let names: Vec<_> = functions.iter().map(|(name, _)| *name).collect();
    let chosen: Vec<_> =
        functions.iter().filter(|(name, _)| subject.function.is_none_or(|wanted| wanted == *name)).collect();
    let (name, id) = match (&chosen[..], subject.function) {
        ([only], _) => only,
        _ if names.is_empty() => {
            bail!("{file} defines no function that a driver could call; remove `static` or `inline` from one")
        }
        ([], Some(wanted)) => bail!("{file}: {}", unknown("function", wanted, &names)),
        (_, Some(wanted)) => bail!("{file}: `{wanted}` is overloaded; keep one"),
        _ => bail!("{file} defines {}; choose with --function", names.join(", ")),
    };
    let signature = module.signature(id).map_err(|error| {
        anyhow!("{file}: `{name}`: {error:#}. Wrap it in a function of numbers and arrays, or write a driver as `payoff init` shows")
    })?;
    let mut lengths = Vec::new();
    if language != Language::Fortran {
        let printing = ["-Xclang", "-ast-print", "-Xclang", &format!("-ast-dump-filter={name}")];
        let printed = compiler.clone().args(printing).arg(as_argument(subject.file)).stdout_text()?;
        lengths = declared_lengths(&printed, &signature);
    }
    Ok(Inspected { signature, optimized: ir("-O2")?, lengths })
}
