//! Says a job's target and flags in the words of its kind of compiler.
//!
//! A target's flags are always clang's. GCC shares them; for rustc, opt and llc, clang says which core and features
//! they come to.

use std::path::Path;

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_model::language::Language;
use payoff_model::native::is_native;

use super::{flags, native};
use crate::compiler::{CompilerKind, Toolchain, planned_command};

/// The edition that Compiler Explorer, and so most reports, assume. rustc's own default is 2015.
const RUST_EDITION: &str = "--edition=2021";

/// With each option of rustc, opt or llc as one word: `-C x=y` as `-Cx=y`, and `--mcpu x` as `-mcpu=x`.
pub fn joined(kind: CompilerKind, flags: &[String]) -> Vec<String> {
    if kind.takes_driver_flags() {
        return flags.to_vec();
    }
    let (mut all, is_rustc): (Vec<String>, _) = (Vec::new(), kind == CompilerKind::Rustc);
    for word in flags {
        match all.last_mut() {
            Some(last) if !word.starts_with(['-', '@']) && !last.contains('=') => {
                last.extend([if is_rustc && last.len() == 2 { "" } else { "=" }, word]);
            }
            _ if !is_rustc && word.starts_with("--") => all.push(word[1..].to_owned()),
            _ => all.push(word.clone()),
        }
    }
    all
}

/// How the options begin that name a core, and a list of features.
pub fn core_options(kind: CompilerKind) -> [&'static str; 2] {
    match kind {
        CompilerKind::Clang | CompilerKind::Flang | CompilerKind::Gcc => ["-mcpu=", "-march="],
        CompilerKind::Rustc => ["-Ctarget-cpu=", "-Ctarget-feature="],
        CompilerKind::Opt | CompilerKind::Llc => ["-mcpu=", "-mattr="],
    }
}

/// The target's core and features, unless `own` names some, and then `own`.
fn after_the_targets_core(
    job: &BuildJob,
    own: &[String],
    kind: CompilerKind,
    cache: &Cache,
) -> Result<Vec<String>> {
    let (mut own, options) = (joined(kind, own), core_options(kind));
    let is_built_where_it_runs = job.target.method.has_real_core() && job.runs_on.is_none();
    let wants_native = own.extract_if(.., |flag| is_native(flag) && !is_built_where_it_runs).count() > 0;
    let names_a_core = own.iter().any(|flag| options.iter().any(|start| flag.starts_with(start)));
    let native = Vec::from_iter(wants_native.then(|| "-march=native".to_owned()));
    if names_a_core && !wants_native || flags::for_core(&job.target, &native).is_empty() {
        return Ok(own);
    }
    let clang = Toolchain::resolve(None, &job.folder, cache)?;
    let asked = clang.for_arch(job.target.arch).args(native::flags(job, &native, &clang));
    let (_, front_end) = planned_command(&asked.args(["-fsyntax-only", "-x", "c", "/dev/null"]))?;
    Ok([flags::core_and_features(&front_end, options), own].concat())
}

fn for_gcc(job: &BuildJob, own: &[String], language: Language, gcc: &Toolchain) -> Result<Vec<String>> {
    let mut flags = native::flags(job, own, gcc);
    let lto =
        flags.iter().rfind(|flag| ["-flto", "-fno-lto"].contains(&flag.split('=').next().unwrap_or("")));
    let why =
        "payoff links with lld, which cannot run GCC's link-time optimizer; leave out -flto on GCC's side";
    anyhow::ensure!(lto.is_none_or(|flag| flag == "-fno-lto"), Fault::unsupported(why));
    // A modelled target tunes for its core by LLVM's name, which this GCC may not know.
    if let Some(tuning) = job.target.method.modelled_core().map(|core| format!("-mtune={core}"))
        && !own.contains(&tuning)
        && gcc.program().args([&tuning, "-fsyntax-only", "-x", "c", "/dev/null"]).run().is_err()
    {
        flags.retain(|flag| *flag != tuning);
    }
    if language == Language::C && gcc.is_named_for_cpp() {
        flags.insert(0, "-xc".into());
    }
    Ok(flags)
}

/// The flags that say what a file of Rust is, where `own` does not.
pub fn rust_crate(own: &[String], is_program: bool) -> Vec<String> {
    let usual = [
        RUST_EDITION,
        "--crate-name=kernel",
        if is_program { "--crate-type=bin" } else { "--crate-type=lib" },
    ];
    let is_given = |flag: &str| own.iter().any(|own| own.split('=').next() == flag.split('=').next());
    usual.into_iter().filter(|flag| !is_given(flag)).map(str::to_owned).collect()
}

/// The target's flags and then `own`, for compiling one source.
pub fn for_compiling(
    job: &BuildJob,
    own: &[String],
    language: Language,
    toolchain: &Toolchain,
    cache: &Cache,
) -> Result<Vec<String>> {
    let kind = toolchain.kind;
    Ok(match kind {
        CompilerKind::Clang | CompilerKind::Flang => native::flags(job, own, toolchain),
        CompilerKind::Gcc => for_gcc(job, own, language, toolchain)?,
        CompilerKind::Rustc => {
            let own = after_the_targets_core(job, own, kind, cache)?;
            // More units would make more objects.
            [rust_crate(&own, job.workload.program().is_some()), own, vec!["-Ccodegen-units=1".into()]]
                .concat()
        }
        CompilerKind::Opt | CompilerKind::Llc => {
            // Their RISC-V has no floats, and could not be linked with Linux's C library.
            let linux =
                (job.target.arch == Arch::Riscv64).then_some(["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"]);
            let linux = linux.into_iter().flatten().map(str::to_owned);
            linux.chain(after_the_targets_core(job, own, kind, cache)?).collect()
        }
    })
}

/// The llc that follows an opt with these flags. It gets those that it knows, but for the pipeline.
pub fn llc_after(
    opt: &Toolchain,
    arch: Arch,
    flags: &[String],
    folder: &Path,
    cache: &Cache,
) -> Result<Tool> {
    let llc = Toolchain::resolve(opt.companion("llc")?.to_str(), folder, cache)?;
    let help = llc.program().arg("--help-list-hidden").stdout_text()?;
    let name =
        |option: &str| option.trim_start_matches([' ', '-']).split(['=', ' ', '[']).next().map(str::to_owned);
    let known = Vec::from_iter(help.lines().filter(|line| line.starts_with("  -")).filter_map(name));
    let is_shared = |flag: &&String| {
        let is_opts = |name: &str| ["p", "passes", "load-pass-plugin", "opt-bisect-limit"].contains(&name);
        name(flag).is_some_and(|name| known.contains(&name) && !is_opts(&name))
    };
    // Its own level is 2, as clang's is for all but -O3.
    let is_o3 = flags.iter().any(|flag| flag == "-O3" || flag.ends_with("default<O3>"));
    Ok(llc.for_arch(arch).within(folder).args(flags.iter().filter(is_shared)).args(is_o3.then_some("-O3")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_and_its_value_become_one_word() {
        for (kind, line, expected) in [
            (CompilerKind::Rustc, "-C opt-level=3 --edition 2018 -O", "-Copt-level=3 --edition=2018 -O"),
            (CompilerKind::Opt, "--mcpu znver3 -p licm --passes=gvn", "-mcpu=znver3 -p=licm -passes=gvn"),
            (CompilerKind::Gcc, "--param a=1 -I dir", "--param a=1 -I dir"),
        ] {
            assert_eq!(joined(kind, &shlex::split(line).unwrap()).join(" "), expected);
        }
    }
}
