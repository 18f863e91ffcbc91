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
use crate::compiler::{CompilerKind, Toolchain};

pub static HARNESS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/harness");

/// The clang that compiles the driver and links: the baseline's, if that is one.
pub fn linking_toolchain(job: &BuildJob, own: &Toolchain, cache: &Cache) -> Result<Toolchain> {
    if job.driver_toolchain == job.toolchain && own.kind == CompilerKind::Clang {
        return Ok(own.clone());
    }
    Toolchain::clang_for(job.driver_toolchain.as_deref(), &job.folder, cache)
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
    let flags = [
        ["-O2", "-fPIE", "-falign-functions=64"].map(str::to_owned).into(),
        flags::without_lto(native::flags(job, &job.driver_flags, toolchain)),
        vec!["-I".into(), cache.unpack(&HARNESS)?.display().to_string()],
    ];
    let invocation = Invocation::new(toolchain, job, flags.concat(), &source)?;
    let entry = invocation.cached(&source, name, cache, |out, last_flags| {
        let tool = invocation.command.clone().arg("-c").arg(&source).arg("-o").arg(out.join(name));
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
    let clang = toolchain.for_arch(target.arch).args(["-O2", "-fPIE", "-Qunused-arguments"]).args(system);
    let key = cache::key(&(&toolchain.identity.fingerprint, clang.line(), &sources));
    cache.entry("harnesses", &key, |out| compile_each(&clang, &sources, out))
}
