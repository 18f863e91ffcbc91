//! Compiles what surrounds a kernel, the same for every variant: its driver and the harness.

use std::path::{Path, PathBuf};

use anyhow::Result;
use include_dir::{Dir, include_dir};
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::target::Target;
use serde::{Deserialize, Serialize};

use super::inputs::{as_argument, inputs};
use super::{flags, native};
use crate::compiler::Toolchain;

pub static HARNESS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/harness");

#[derive(Default, Serialize, Deserialize)]
pub struct Objects {
    names: Vec<PathBuf>,
    pub commands: Vec<String>,
    #[serde(skip)]
    pub sources: String,
}

pub fn objects(entry: &Entry<Objects>) -> impl Iterator<Item = PathBuf> {
    entry.value.names.iter().map(|name| entry.folder.join(name))
}

fn compile_each(clang: &Tool, sources: &[PathBuf], out: &Path) -> Result<Objects> {
    let mut objects = Objects::default();
    for (index, source) in sources.iter().enumerate() {
        let name = PathBuf::from(format!("support{index}.o"));
        let tool = clang.clone().arg("-c").arg(source).arg("-o").arg(out.join(&name));
        tool.run()?;
        objects.names.push(name);
        objects.commands.push(tool.line());
    }
    Ok(objects)
}

pub fn driver(job: &BuildJob, driver: &Path, toolchain: &Toolchain, cache: &Cache) -> Result<Entry<Objects>> {
    let source = as_argument(driver);
    let clang = toolchain.clang().within(&job.folder).args(["-O2", "-fPIE", "-falign-functions=64"]);
    let clang =
        clang.args(native::flags(job, &job.driver_flags, toolchain)).arg("-I").arg(cache.unpack(&HARNESS)?);
    let read_inputs = || inputs(toolchain, &clang, &job.folder, &source, cache);
    let inputs = read_inputs()?;
    let mut entry = cache.entry("drivers", &inputs.key, |out| {
        let objects = compile_each(&clang, std::slice::from_ref(&source), out)?;
        inputs.ensure_unchanged(&read_inputs()?)?;
        toolchain.ensure_unchanged(cache)?;
        Ok(objects)
    })?;
    entry.value.sources = inputs.sources;
    Ok(entry)
}

pub fn harness(target: &Target, toolchain: &Toolchain, cache: &Cache) -> Result<Entry<Objects>> {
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
