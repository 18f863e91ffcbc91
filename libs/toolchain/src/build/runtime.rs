//! The libraries that a compiler's code calls, for the clang that links it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;
use payoff_host::cache::{self, Cache};
use payoff_model::arch::Arch;
use payoff_model::build::BuildJob;
use payoff_model::language::Language;
use payoff_model::workload::WorkloadKind;

use super::object_file::{Code, Library};
use crate::compiler::{CompilerKind, Toolchain, planned_command};

/// The flags by which flang would link its own runtime.
pub fn of_flang(flang: &Toolchain, arch: Arch) -> Result<Vec<String>> {
    let probe = flang.for_arch(arch).args(["-static", "-x", "f95", "/dev/null"]);
    let is_wanted =
        |word: &String| ["-L", "-lflang", "-lFortran"].iter().any(|start| word.starts_with(start));
    Ok(planned_command(&probe)?.1.into_iter().filter(is_wanted).collect())
}

/// Where a driver finds a library. It prints the bare name of one that it does not have.
fn library(driver: &Toolchain, arch: Arch, name: &str) -> Result<Option<PathBuf>> {
    let path = driver.for_arch(arch).arg(format!("-print-file-name=lib{name}.a")).stdout_text()?;
    Ok(Path::new(path.trim()).canonicalize().ok())
}

/// Both sides share the libgcc and libstdc++ of the clang that links, unless they are too old for this GCC's code.
fn of_gcc(gcc: &Toolchain, clang: &Toolchain, arch: Arch, code: &Code) -> Result<Vec<String>> {
    // Each release keeps its libgcc in a folder named for its version.
    let major_of =
        |path: PathBuf| path.parent()?.file_name()?.to_str()?.split('.').next()?.parse::<u32>().ok();
    let is_newer = library(clang, arch, "gcc")?.and_then(major_of).is_none_or(|major| gcc.major > major);
    let mut flags = IndexSet::new();
    for name in ["gcc", "stdc++"].into_iter().filter(|_| is_newer) {
        flags.extend(
            library(gcc, arch, name)?.and_then(|path| Some(format!("-L{}", path.parent()?.display()))),
        );
    }
    for name in ["gfortran", "quadmath"].into_iter().filter(|_| code.needs.contains(&Library::Gfortran)) {
        flags.extend(library(gcc, arch, name)?.map(|path| path.display().to_string()));
    }
    Ok(flags.into_iter().collect())
}

/// One driver serves flang and gfortran. It calls a module's procedures by flang's names, and tells by
/// `payoff_gfortran` whose descriptors of arrays to make.
fn for_a_driver_of_gfortran(code: &Code) -> impl Iterator<Item = String> {
    let alias = |(module, name): &(String, String)| format!("_QM{module}P{name}=__{module}_MOD_{name}");
    let aliases = code.module_procedures.iter().map(alias).chain(["payoff_gfortran=payoff_run".into()]);
    aliases.map(|alias| format!("-Wl,--defsym={alias}"))
}

/// An empty crate, as a static library, holds the whole standard library and its allocator.
pub fn of_rustc(rustc: &Toolchain, arch: Arch, cache: &Cache) -> Result<Vec<String>> {
    const ARCHIVE: &str = "librust.a";
    let entry = cache.entry("harnesses", &cache::key(&(&rustc.identity.fingerprint, arch)), |out| {
        fs::write(out.join("rust.rs"), "")?;
        let command = rustc.for_arch(arch).args(["--crate-type=staticlib", "rust.rs", "-o", ARCHIVE]);
        command.within(out).run().map(drop)
    })?;
    Ok(vec![entry.folder.join(ARCHIVE).display().to_string(), "-lpthread".into(), "-ldl".into()])
}

/// `linking` with what the `code` of this `toolchain` needs, when `clang` links it.
pub fn added_to(
    mut linking: Vec<String>,
    job: &BuildJob,
    [toolchain, clang]: [&Toolchain; 2],
    code: &Code,
    cache: &Cache,
) -> Result<Vec<String>> {
    let arch = job.target.arch;
    match toolchain.kind {
        CompilerKind::Gcc => {
            linking.iter_mut().filter(|flag| *flag == "-fopenmp").for_each(|flag| flag.push_str("=libgomp"));
            linking.extend(of_gcc(toolchain, clang, arch, code)?);
            if let WorkloadKind::Kernel { source, .. } = &job.workload
                && Language::of(source) == Some(Language::Fortran)
            {
                linking.extend(for_a_driver_of_gfortran(code));
            }
        }
        CompilerKind::Rustc => linking.extend(of_rustc(toolchain, arch, cache)?),
        CompilerKind::Clang | CompilerKind::Flang | CompilerKind::Opt | CompilerKind::Llc => {}
    }
    if code.needs.contains(&Library::Flang) {
        let flang =
            Toolchain::for_source(job.toolchain.as_deref(), Language::Fortran, arch, &job.folder, cache)?;
        linking.extend(of_flang(&flang, arch)?);
    }
    Ok(linking)
}
