//! Builds the pass plugin, once for each toolchain.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_model::policy::{self, Policy};
use payoff_passes::Transform;

use super::flags;
use crate::compiler::Toolchain;

const LIBRARY: &str = "payoff-passes.so";
const OLDEST_LLVM: u32 = 19;

/// The plugin's transforms that an `opt` pipeline names.
pub fn named_in(pipeline: &str) -> Vec<Transform> {
    pipeline.split([',', '(', ')']).filter_map(|pass| pass.trim().parse().ok()).collect()
}

/// The transforms that a policy may choose, and the options that make the plugin obey it for the core that runs the code.
pub fn read_policy(job: &BuildJob, file: &Path) -> Result<(Vec<Transform>, Vec<String>)> {
    let transforms = Policy::parse(&fs::read(job.folder.join(file))?).and_then(|policy| policy.transforms());
    let transforms =
        transforms.map_err(|why| Fault::tool(format!("cannot read {}: {why}", file.display())))?;
    let core = policy::core_name(&job.target, job.runs_on.as_ref().or(job.own_machine.as_ref()));
    Ok((transforms, payoff_passes::policy_options(&file.to_string_lossy(), core.as_deref())))
}

/// The folder of LLVM's headers, which the plugin is built against.
pub fn headers(toolchain: &Toolchain) -> Result<PathBuf> {
    let folder = PathBuf::from(
        Tool::new(toolchain.companion("llvm-config")?).arg("--includedir").stdout_text()?.trim(),
    );
    let advice = format!(
        "the pass plugin needs LLVM's headers in {}; install llvm-{}-dev",
        folder.display(),
        toolchain.major
    );
    anyhow::ensure!(folder.join("llvm/Passes/PassBuilder.h").exists(), Fault::tool(advice));
    Ok(folder)
}

pub fn build(toolchain: &Toolchain, transforms: &[Transform], cache: &Cache) -> Result<PathBuf> {
    let major = toolchain.major;
    if major < OLDEST_LLVM {
        return Err(Fault::unsupported(format!(
            "the pass plugin needs LLVM {OLDEST_LLVM} or later, not {major}"
        ))
        .into());
    }
    if let Some(transform) = transforms.iter().find(|transform| !transform.supports(major)) {
        return Err(
            Fault::unsupported(format!("`{transform}` does not work on the IR of LLVM {major}")).into()
        );
    }
    let sources = cache.unpack(&payoff_passes::SOURCES)?;
    let key = cache::key(&(&toolchain.identity.fingerprint, &sources, payoff_passes::compile_flags()));
    let entry = cache.entry("plugins", &key, |out| {
        let config = Tool::new(toolchain.companion("llvm-config")?);
        headers(toolchain)?;
        let unity = out.join("plugin.cpp");
        fs::write(&unity, payoff_passes::unity_source())?;
        let compiler = toolchain
            .clang()
            .arg("--driver-mode=g++")
            .args(config.arg("--cxxflags").stdout_text()?.split_whitespace());
        compiler
            .args(payoff_passes::compile_flags())
            .arg("-I")
            .arg(&sources)
            .arg(unity)
            .arg("-o")
            .arg(out.join(LIBRARY))
            .run()?;
        toolchain.ensure_unchanged(cache)
    })?;
    Ok(entry.folder.join(LIBRARY))
}

/// The flags for `compiling`, and what a user's own link needs to run the plugin under `-flto`.
/// An LLVM with no lld of its own cannot do that.
pub fn with_link_flags(toolchain: &Toolchain, compiling: Vec<String>) -> Vec<String> {
    if toolchain.link_time_optimizer().is_err() {
        return compiling;
    }
    let linking =
        flags::for_link_time(&compiling, &[]).into_iter().map(|word| format!("--for-linker={word}"));
    let mut all = vec!["--start-no-unused-arguments".to_owned()];
    all.extend(compiling.into_iter().chain(["-fuse-ld=lld".to_owned()]).chain(linking));
    all.push("--end-no-unused-arguments".to_owned());
    all
}

pub fn is_used_by(job: &BuildJob) -> bool {
    let is_named = job.passes.as_deref().is_some_and(|pipeline| !named_in(pipeline).is_empty());
    is_named || !job.transforms.is_empty() || job.policy.is_some()
}

/// Whether these flags load it, as those from `payoff plugin` do.
pub fn is_loaded_by(flags: &[String]) -> bool {
    flags.iter().any(|flag| flag.starts_with("-fpass-plugin=") && flag.ends_with(LIBRARY))
}
