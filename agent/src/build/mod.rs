//! A build job: optimize and compile the kernel, then link it once for each layout.

mod compile;
pub mod flags;
mod inputs;
mod link;
mod native;
mod object_file;
pub mod plugin;
mod remarks;
pub mod support;
pub mod uploaded;

use std::fs;

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::build::{BuildJob, BuildOutcome, Built, Executables, Failure};

use crate::cache::{self, Cache};
use crate::toolchain::Toolchain;

/// An error here is the machine's; the user's mistakes are outcomes.
pub fn build(job: &BuildJob, cache: &Cache) -> Result<BuildOutcome> {
    match try_build(job, cache) {
        Ok(built) => Ok(BuildOutcome::Built(Box::new(built))),
        Err(error) => error.downcast::<Failure>().map(BuildOutcome::Failed),
    }
}

fn try_build(job: &BuildJob, cache: &Cache) -> Result<Built> {
    let toolchain = Toolchain::resolve(job.toolchain.as_deref(), &job.folder, cache)?;
    let driver_toolchain = if job.driver_toolchain == job.toolchain {
        toolchain.clone()
    } else {
        Toolchain::resolve(job.driver_toolchain.as_deref(), &job.folder, cache)?
    };
    let kernel = compile::kernel(job, &toolchain, cache)?;
    let driver = support::driver(job, &driver_toolchain, cache)?;
    let harness = support::harness(&job.target, &driver_toolchain, cache)?;

    let link = link::Link {
        toolchain: &driver_toolchain,
        target: &job.target,
        folder: &job.folder,
        kernel: kernel.folder.join(compile::OBJECT),
        support: harness.objects().chain(driver.objects()).collect(),
        flags: flags::for_linking(&job.target, &job.flags),
    };
    let linked = link.run(cache)?;

    let mut artifacts =
        IndexMap::from([("source".to_owned(), cache.put(&fs::read(job.folder.join(&job.source))?)?)]);
    artifacts.insert("driver".to_owned(), cache.put(&fs::read(job.folder.join(&job.driver))?)?);
    for (kind, name) in [("ir", compile::IR), ("asm", compile::ASSEMBLY), ("remarks", compile::REMARKS)] {
        let path = kernel.folder.join(name);
        if path.exists() {
            artifacts.insert(kind.to_owned(), cache.put(&fs::read(path)?)?);
        }
    }
    let code = object_file::Code::read(&link.kernel)?;
    let support = link.support.iter().map(|object| Ok(object_file::Code::read(object)?.hash));
    Ok(Built {
        toolchain: toolchain.identity,
        commands: [kernel.value.commands, driver.value.commands, vec![linked.value.command]].concat(),
        code_hash: cache::key(&(&code.hash, &link.flags)),
        driver_hash: cache::key(&support.collect::<Result<Vec<_>>>()?),
        libraries: linked.value.libraries,
        recipe_hash: cache::key(&(
            [kernel.value.sources, driver.value.sources],
            [&job.target.flags, &job.flags, &job.transforms],
            &job.passes,
        )),
        code_bytes: code.bytes,
        compile_ns: kernel.value.compile_ns,
        compile_repeats_ns: kernel.value.repeats_ns,
        cached: kernel.reused && linked.reused,
        executables: Executables {
            bundle: cache.put(&fs::read(linked.folder.join(link::BUNDLE))?)?,
            sizes: linked.value.sizes,
            placements: code.placements,
        },
        artifacts,
        transforms: kernel.value.transforms,
    })
}
