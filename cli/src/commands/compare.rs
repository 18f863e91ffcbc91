//! From a bare function to a sweep, and its verdicts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use payoff_driver::{Driver, Subject};
use payoff_host::machine::host_arch;
use payoff_host::{cache, home};
use payoff_model::target::Target;
use payoff_model::text::shell_line;
use payoff_sweep_file::load::LoadedSweep;
use payoff_sweep_file::syntax::{KernelSection, SweepFile, VariantSection};

use super::run;
use crate::args::compare::CompareArgs;

/// A command such as `clang-22 -O2`, or only its flags.
fn variant(name: &str, command: &str) -> Result<VariantSection> {
    let mut flags = shlex::split(command).with_context(|| format!("--{name} has an unclosed quote"))?;
    let toolchain = flags.first().is_some_and(|word| !word.starts_with('-')).then(|| flags.remove(0));
    Ok(VariantSection { name: name.into(), toolchain, flags, ..VariantSection::default() })
}

/// Writes both files or neither, and never over the user's own.
fn save(files: [(&Path, &str); 2]) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} already exists, so nothing was written", taken.display());
    }
    files.iter().try_for_each(|(path, text)| payoff_host::whole_file::write(path, text))
}

pub async fn compare(args: CompareArgs) -> Result<ExitCode> {
    let (variants, host) = (vec![variant("base", &args.base)?, variant("head", &args.head)?], host_arch()?);
    let targets: Result<Vec<_>, _> = args.targets.iter().map(|name| Target::named(name, host)).collect();
    let targets = targets.map_err(anyhow::Error::msg)?;
    let subject = Subject {
        file: &args.file,
        function: args.function.as_deref(),
        toolchain: variants[0].toolchain.as_deref(),
        flags: &variants[0].flags,
        target: &targets[0],
    };
    let mut driver = Driver::generate(&subject, args.inputs.into())?;
    let tolerance = args
        .tolerance
        .unwrap_or_else(|| driver.tolerance(variants.iter().flat_map(|variant| &variant.flags)));
    driver
        .assumptions
        .extend((tolerance > 0.0).then(|| format!("floats may differ by a share of {tolerance}")));
    let function = &driver.function;
    eprintln!("calling {function} with these, which --param, --length, --range and --distribution change:");
    eprintln!("  {}\n", driver.assumptions.join("\n  "));

    let stem = args.file.file_stem().unwrap_or_default().display();
    let driver_path = if args.save {
        PathBuf::from(format!("{stem}_driver.c"))
    } else {
        let write = |out: &Path| Ok(fs::write(out.join("driver.c"), &driver.source)?);
        home::cache()?.entry("generated", &cache::key(&driver.source), write)?.folder.join("driver.c")
    };
    let kernel = KernelSection::new(function, args.file.clone(), driver_path.clone());
    let file = SweepFile {
        name: format!("{function} ({} to {})", args.base, args.head).chars().take(200).collect(),
        kernel: vec![KernelSection { params: driver.params, tolerance, ..kernel }],
        variant: variants,
        target: targets.into_iter().map(Into::into).collect(),
        ..SweepFile::default()
    };
    let mut sweep = LoadedSweep::generated(file, args.judging.options())?;
    if args.save {
        let path = format!("{stem}.toml");
        save([(Path::new(&path), &sweep.text), (&driver_path, &driver.source)])?;
        eprintln!(
            "wrote {path} and {}; `payoff run {}` runs them\n",
            driver_path.display(),
            shell_line([&path])
        );
        sweep.plan.command =
            vec!["payoff".into(), "run".into(), sweep.plan.folder.join(path).display().to_string()];
    }
    let Some(report) = run::execute(sweep, &args.running).await? else { return Ok(ExitCode::SUCCESS) };
    for name in payoff_driver::overrun_arrays(&report) {
        eprintln!(
            "\n{function} strays outside `{name}`: give its length with --length '{name}=...', or its indices with --range"
        );
    }
    Ok(run::exit_code(&report))
}
