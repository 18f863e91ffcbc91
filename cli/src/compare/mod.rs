//! `payoff compare`: from a bare function to a sweep, and its verdicts.

mod driver;
mod inputs;
mod signature;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use indexmap::IndexSet;
use payoff_agent::build::{as_argument, flags};
use payoff_agent::machine::host_arch;
use payoff_agent::toolchain::Toolchain;
use payoff_agent::{cache, home};
use payoff_model::plan::Plan;
use payoff_model::sweep::{Arch, Evidence, Kernel, Language, Sweep, Target, Variant};
use payoff_model::text::{shell_line, unknown};

use self::signature::{Module, Shape, Signature, ir_parameters};
use crate::args::compare::CompareArgs;
use crate::commands::run;
use crate::sweep_input::SweepInput;

/// Flags under which two right compilers may round differently.
const REASSOCIATING: [&str; 6] =
    ["fast-math", "-Ofast", "-fassociative", "-freciprocal", "-funsafe-math", "-ffp-"];
const ROUNDING: f64 = 1e-4;

/// A command such as `clang-22 -O2`, or only its flags.
fn variant(name: &str, command: &str) -> Result<Variant> {
    let mut flags = shlex::split(command).with_context(|| format!("--{name} has an unclosed quote"))?;
    let toolchain = flags.first().is_some_and(|word| !word.starts_with('-')).then(|| flags.remove(0));
    Ok(Variant { name: name.into(), toolchain, flags, ..Variant::default() })
}

fn target(name: &str) -> Result<Target> {
    let name = name.to_lowercase();
    let (family, bits) = name
        .split_once('-')
        .and_then(|(family, bits)| Some((family, bits.parse().ok()?)))
        .unwrap_or((&name, 128));
    let (arch, vector_bits) = match family {
        "native" => return Ok(Target::native(host_arch()?)),
        "rvv" => (Arch::Riscv64, Some(bits)),
        "sve" => (Arch::Aarch64, Some(bits)),
        "neon" => (Arch::Aarch64, None),
        _ => bail!(unknown("target", &name, &["native", "neon", "sve-BITS", "rvv-BITS"])),
    };
    Ok(Target { name: name.clone(), vector_bits, evidence: Evidence::Counted, ..Target::native(arch) })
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

struct Inspected {
    signature: Signature,
    /// The IR.
    optimized: String,
    lengths: Vec<(String, String)>,
}

fn inspect(args: &CompareArgs, language: Language, base: &Variant, target: &Target) -> Result<Inspected> {
    let (here, scratch) = (Path::new("."), tempfile::tempdir()?);
    let compiler =
        Toolchain::for_language(base.toolchain.as_deref(), language, here, &home::cache()?)?.clang();
    let mut compiler =
        compiler.args(flags::for_compiling(target, &base.flags)).args(["-S", "-emit-llvm", "-o", "-"]);
    compiler = match language {
        Language::Fortran => compiler.arg("-module-dir").arg(scratch.path()),
        _ => compiler.arg("-fstandalone-debug"),
    };
    let ir = |level: &str| compiler.clone().args([level, "-g"]).arg(as_argument(&args.file)).stdout_text();
    let (plain, file) = (ir("-O0")?, args.file.display());
    let module = Module::new(&plain);
    let functions = module.functions();
    let names: Vec<_> = functions.iter().map(|(name, _)| *name).collect();
    let chosen: Vec<_> = functions
        .iter()
        .filter(|(name, _)| args.function.as_ref().is_none_or(|wanted| wanted == name))
        .collect();
    let (name, id) = match (&chosen[..], &args.function) {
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
        let printed = compiler.clone().args(printing).arg(as_argument(&args.file)).stdout_text()?;
        lengths = declared_lengths(&printed, &signature);
    }
    Ok(Inspected { signature, optimized: ir("-O2")?, lengths })
}

/// Writes both files or neither, and never over the user's own.
fn save(files: [(&Path, &str); 2]) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} already exists, so nothing was written", taken.display());
    }
    files.iter().try_for_each(|(path, text)| {
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    })
}

pub async fn compare(mut args: CompareArgs) -> Result<ExitCode> {
    let file = args.file.display();
    fs::File::open(&args.file).with_context(|| format!("cannot read {file}"))?;
    let language = Language::of(&args.file)
        .filter(|language| matches!(language, Language::C | Language::Cpp | Language::Fortran));
    let language = language
        .with_context(|| format!("{file}: `compare` takes C (.c), C++ (.cc, .cpp) or Fortran (.f, .f90)"))?;
    let variants = vec![variant("base", &args.base)?, variant("head", &args.head)?];
    let targets = args.targets.iter().map(|name| target(name)).collect::<Result<Vec<_>>>()?;
    let Inspected { signature, optimized, lengths } = inspect(&args, language, &variants[0], &targets[0])?;
    // First, so that the flags override them.
    args.inputs.lengths.splice(..0, lengths);
    let declared =
        ir_parameters(&optimized, &signature.symbol).context("the optimizer removed the function")?;
    let inputs = inputs::decide(&signature, &declared, &args.inputs)
        .with_context(|| format!("{file}: `{}`", signature.name))?;
    let mut driver_text = String::new();
    driver::write(&mut driver_text, &signature, &inputs)?;

    let mut all_flags = variants.iter().flat_map(|variant| &variant.flags);
    // A compiler is free to fuse each `fmuladd` or not.
    let may_round = language == Language::Fortran
        || optimized.contains("@llvm.fmuladd.")
        || all_flags.any(|flag| REASSOCIATING.iter().any(|part| flag.contains(part)));
    let tolerance = args.tolerance.unwrap_or(if may_round { ROUNDING } else { 0.0 });
    let mut assumed = inputs.describe();
    if tolerance > 0.0 {
        assumed.push(format!("floats may differ by a share of {tolerance}"));
    }
    if !args.inputs.fresh && !inputs.arrays.is_empty() {
        assumed.push(
            "every call gets the same data, which a branch predictor can learn; --fresh changes that".into(),
        );
    }
    if optimized.lines().any(|line| line.starts_with('@') && line.contains(" global ")) {
        assumed.push("global variables are neither filled nor checked".into());
    }
    eprintln!(
        "calling {} with these, which --param, --length, --range and --distribution change:",
        signature.name
    );
    eprintln!("  {}\n", assumed.join("\n  "));

    let stem = args.file.file_stem().unwrap_or_default().display();
    let driver = if args.save {
        PathBuf::from(format!("{stem}_driver.c"))
    } else {
        let write = |out: &Path| Ok(fs::write(out.join("driver.c"), &driver_text)?);
        home::cache()?.entry("generated", &cache::key(&driver_text), write)?.folder.join("driver.c")
    };
    let kernel = Kernel {
        params: inputs.params,
        tolerance,
        ..Kernel::new(&signature.name, args.file.clone(), driver.clone())
    };
    let name = format!("{} ({} to {})", signature.name, args.base, args.head).chars().take(200).collect();
    let sweep = Sweep { name, kernels: vec![kernel], variants, targets, ..Sweep::default() };
    sweep.validate().map_err(|problem| anyhow!("{problem}"))?;
    let mut plan = Plan::new(sweep, std::env::current_dir()?, args.judging.options());
    let input_text = toml::to_string(&plan.sweep)?;
    if args.save {
        let path = format!("{stem}.toml");
        save([(Path::new(&path), &input_text), (&driver, &driver_text)])?;
        eprintln!("wrote {path} and {}; `payoff run {}` runs them\n", driver.display(), shell_line([&path]));
        plan.command = vec!["payoff".into(), "run".into(), plan.folder.join(path).display().to_string()];
    }
    let input = SweepInput::generated(plan, input_text);
    let Some(report) = run::execute(&input, &args.running).await? else { return Ok(ExitCode::SUCCESS) };
    let errors = report.comparisons.iter().filter_map(|each| each.finding.error.as_ref());
    let strayed: IndexSet<_> = errors
        .filter(|error| error.contains("the baseline exited"))
        .filter_map(|error| Some(error.split_once("` has a length of")?.0.rsplit_once('`')?.1))
        .collect();
    for name in strayed {
        eprintln!(
            "\n{} strays outside `{name}`: give its length with --length '{name}=...', or its indices with --range",
            signature.name
        );
    }
    Ok(run::exit_code(&report))
}
