//! Compilers for looking at a source before there is a sweep.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_model::build::{BuildJob, CompileTiming};
use payoff_model::language::Language;
use payoff_model::target::Target;
use payoff_model::workload::WorkloadKind;

use super::compile::Steps;
use super::inputs::as_argument;
use super::recipe::{OBJECT, Recipe};
use super::{dialect, flags, runtime};
use crate::compiler::{CompilerKind, Toolchain};

/// A clang, or for Fortran a flang, with the flags of a side and its target. Where the side is another compiler,
/// this is the newest one, with those of the flags that it accepts.
pub fn reader(
    toolchain: Option<&str>,
    own: &[String],
    target: &Target,
    language: Language,
    folder: &Path,
    cache: &Cache,
) -> Result<Tool> {
    let side = Toolchain::for_source(toolchain, language, target.arch, folder, cache)?;
    let all = flags::for_core(target, if side.kind.takes_driver_flags() { own } else { &[] });
    if matches!(side.kind, CompilerKind::Clang | CompilerKind::Flang) {
        return Ok(side.for_arch(target.arch).args(all));
    }
    let reader = Toolchain::for_source(None, language, target.arch, folder, cache)?.for_arch(target.arch);
    let name = match language {
        Language::Fortran => "f95",
        Language::Cpp => "c++",
        _ => "c",
    };
    let accepts = |tool: &Tool| tool.clone().args(["-fsyntax-only", "-x", name, "/dev/null"]).run().is_ok();
    // Unlike `-w`, this also lets through what GCC warns of and clang takes for an error.
    let reader = reader.args((language != Language::Fortran).then_some("-Wno-everything"));
    let with_all = reader.clone().args(&all);
    if accepts(&with_all) {
        return Ok(with_all);
    }
    let add = |kept: Tool, flag| Some(kept.clone().args(flag)).filter(accepts).unwrap_or(kept);
    Ok(flags::with_values(&all).fold(reader, add))
}

/// The flags that link the runtime of the flang that [`reader`] gives.
pub fn flang_runtime(toolchain: Option<&str>, target: &Target, cache: &Cache) -> Result<Vec<String>> {
    let named = |name| Toolchain::for_source(name, Language::Fortran, target.arch, Path::new("."), cache);
    let side = named(toolchain)?;
    runtime::of_flang(&if side.kind == CompilerKind::Flang { side } else { named(None)? }, target.arch)
}

/// The flags that link the standard library of a side's rustc.
pub fn rust_runtime(toolchain: Option<&str>, target: &Target, cache: &Cache) -> Result<Vec<String>> {
    let rustc = Toolchain::for_source(toolchain, Language::Rust, target.arch, Path::new("."), cache)?;
    runtime::of_rustc(&rustc, target.arch, cache)
}

/// The job of one side for a kernel in this folder, and the compiler that it comes to.
fn job(
    name: Option<&str>,
    own: &[String],
    source: &Path,
    target: &Target,
    cache: &Cache,
) -> Result<(BuildJob, Toolchain)> {
    let (folder, language) =
        (std::env::current_dir()?, Language::of(source).context("a source of no known language")?);
    let toolchain = Toolchain::for_source(name, language, target.arch, &folder, cache)?;
    let job = BuildJob {
        folder,
        upload: None,
        runs_on: None,
        own_machine: None,
        target: target.clone(),
        workload: WorkloadKind::Kernel { source: source.into(), driver: PathBuf::new() },
        toolchain: name.map(str::to_owned),
        flags: own.to_vec(),
        passes: None,
        transforms: Vec::new(),
        policy: None,
        training: None,
        compile_timing: CompileTiming::None,
        probed_against: None,
        driver_toolchain: None,
        driver_flags: Vec::new(),
    };
    Ok((job, toolchain))
}

/// A side's own compiler with its flags, and without the `source`.
pub fn compiler(
    toolchain: Option<&str>,
    own: &[String],
    source: &Path,
    target: &Target,
    cache: &Cache,
) -> Result<Tool> {
    let (job, toolchain) = job(toolchain, own, source, target, cache)?;
    let language = Language::of(source).context("a source of no known language")?;
    Ok(toolchain.for_arch(target.arch).args(dialect::for_compiling(&job, own, language, &toolchain, cache)?))
}

/// Compiles a kernel as a side would, into the folder `out`, but with a section for each symbol and without `-flto`.
pub fn object(
    toolchain: Option<&str>,
    own: &[String],
    source: &Path,
    target: &Target,
    out: &Path,
    cache: &Cache,
) -> Result<PathBuf> {
    let (mut job, toolchain) = job(toolchain, &flags::without_lto(own.to_vec()), source, target, cache)?;
    job.flags.extend(match toolchain.kind {
        CompilerKind::Clang | CompilerKind::Gcc => {
            vec!["-ffunction-sections".into(), "-fdata-sections".into()]
        }
        CompilerKind::Opt | CompilerKind::Llc => vec!["-function-sections".into(), "-data-sections".into()],
        // rustc does so unasked, and flang has no such flags.
        CompilerKind::Rustc | CompilerKind::Flang => Vec::new(),
    });
    let steps = Recipe::new(&job, &job.units()[0], None, &toolchain, cache)?.steps(&as_argument(source), out);
    Steps::run(steps.into_iter().map(|step| step.tool), &[]).map(|_| out.join(OBJECT))
}
