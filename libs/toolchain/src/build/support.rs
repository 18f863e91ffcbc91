//! Compiles what surrounds a kernel, the same for every variant: its driver and the harness.

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::target::Target;

use super::inputs::{Invocation, as_argument};
use super::{flags, native};
use crate::compiler::Toolchain;

pub static HARNESS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/harness");

/// The baseline's clang, which compiles the driver and links.
pub fn linking_toolchain(job: &BuildJob, own: &Toolchain, cache: &Cache) -> Result<Toolchain> {
    let toolchain = if job.driver_toolchain == job.toolchain && !own.is_flang() {
        own.clone()
    } else {
        Toolchain::resolve(job.driver_toolchain.as_deref(), &job.folder, cache)?
    };
    if toolchain.is_flang() { Toolchain::resolve(None, &job.folder, cache) } else { Ok(toolchain) }
}

pub fn objects(entry: &Entry<Vec<PathBuf>>) -> impl Iterator<Item = PathBuf> {
    entry.value.iter().map(|name| entry.folder.join(name))
}

fn compile_each(clang: &Tool, sources: &[PathBuf], out: &Path) -> Result<Vec<PathBuf>> {
    let compile = |(index, source)| {
        let name = PathBuf::from(format!("support{index}.o"));
        clang.clone().arg("-c").arg(source).arg("-o").arg(out.join(&name)).run().map(|_| name)
    };
    sources.iter().enumerate().map(compile).collect()
}

pub struct Driver {
    pub object: PathBuf,
    pub command: String,
    /// The hash of its source and of the user's own headers.
    pub sources: String,
}

pub fn driver(job: &BuildJob, driver: &Path, toolchain: &Toolchain, cache: &Cache) -> Result<Driver> {
    let (source, name) = (as_argument(driver), "driver.o");
    let clang = toolchain.clang().within(&job.folder).args(["-O2", "-fPIE", "-falign-functions=64"]);
    let clang = clang
        .args(flags::without_lto(native::flags(job, &job.driver_flags, toolchain)))
        .arg("-I")
        .arg(cache.unpack(&HARNESS)?);
    let invocation = Invocation::new(toolchain, clang, &job.folder, &source)?;
    let entry = invocation.cached(&source, name, cache, |out, last_flags| {
        let tool = invocation.clang.clone().arg("-c").arg(&source).arg("-o").arg(out.join(name));
        tool.clone().args(last_flags).run().map(|_| tool.line())
    })?;
    Ok(Driver { object: entry.folder.join(name), sources: entry.value.sources(), command: entry.value.made })
}

pub fn harness(target: &Target, toolchain: &Toolchain, cache: &Cache) -> Result<Entry<Vec<PathBuf>>> {
    let folder = cache.unpack(&HARNESS)?;
    let sources: Vec<_> = HARNESS
        .files()
        .map(|file| folder.join(file.path()))
        .filter(|path| path.extension() == Some("c".as_ref()))
        .collect();
    let system = flags::for_linking(target, &[]);
    let clang = toolchain
        .clang()
        .arg(flags::triple(target.arch))
        .args(["-O2", "-fPIE", "-Qunused-arguments"])
        .args(system);
    let key = cache::key(&(&toolchain.identity.fingerprint, clang.line(), &sources));
    cache.entry("harnesses", &key, |out| compile_each(&clang, &sources, out))
}
