//! Makes one source's object.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use payoff_inventory::RemarkFormat;
use payoff_model::artifact;
use payoff_model::failure::Fault;
use serde::{Deserialize, Serialize};

use super::inputs::{Kept, as_argument};
use super::recipe::{OBJECT, Recipe, Recording, Step};
use super::records::{self, RawFiles, Recorder};

#[derive(Default, Serialize, Deserialize)]
pub struct Steps {
    pub commands: Vec<String>,
    pub cpu_ns: u64,
}

impl Steps {
    /// `first_flags` are for the first command alone, and do not change what it makes.
    pub fn run(tools: impl IntoIterator<Item = Tool>, mut first_flags: &[String]) -> Result<Self> {
        let mut steps = Self::default();
        for tool in tools {
            steps.commands.push(tool.line());
            steps.cpu_ns += tool.args(std::mem::take(&mut first_flags)).run()?.cpu_time.as_nanos() as u64;
        }
        Ok(steps)
    }

    /// Also leaves their record in `out`.
    pub fn run_recorded(steps: Vec<Step>, first_flags: &[String], out: &Path) -> Result<Self> {
        let files = Vec::from_iter((0..steps.len()).map(|step| RawFiles::new(out, step)));
        let format = steps.iter().find_map(|step| step.recorder).map_or(RemarkFormat::Yaml, Recorder::format);
        let tools = steps
            .into_iter()
            .zip(&files)
            .map(|(step, raw)| step.tool.args(step.recorder.into_iter().flat_map(|kind| raw.flags(kind))));
        let steps = Self::run(tools, first_flags)?;
        records::gather(&files, format, out).map(|()| steps)
    }
}

pub struct Compiled {
    pub recipe: Arc<Recipe>,
    pub source: PathBuf,
    pub entry: Entry<Kept<Steps>>,
}

impl Compiled {
    pub fn new(recipe: Arc<Recipe>, source: &Path, cache: &Cache) -> Result<Self> {
        let source = as_argument(source);
        let is_recorded = recipe.recording == Recording::WithTheObject && recipe.recorder().is_some();
        let also = cache::key(&(&recipe.opt_key, recipe.recording, recipe.remark_format.name()));
        let entry = recipe.invocation.cached(&source, &also, cache, |out, first_flags| {
            let steps = recipe.steps(&source, out);
            if is_recorded {
                Steps::run_recorded(steps, first_flags, out)
            } else {
                Steps::run(steps.into_iter().map(|step| step.tool), first_flags)
            }
        })?;
        Ok(Self { recipe, source, entry })
    }

    pub fn object(&self) -> PathBuf {
        self.entry.folder.join(OBJECT)
    }

    /// Compiles the source again into `out`, with no record, and gives the CPU time.
    pub fn time_ns(&self, out: &Path) -> Result<u64> {
        let steps = self.recipe.steps(&self.source, out);
        Ok(Steps::run(steps.into_iter().map(|step| step.tool), &[])?.cpu_ns)
    }

    /// For whatever compiles the source again.
    pub fn ensure_unchanged(&self, cache: &Cache) -> Result<()> {
        self.recipe.invocation.ensure_unchanged(&self.source, &self.entry.value, cache)
    }
}

/// Files an object under its contents. The entry holds their hash.
pub fn adopt(object: &Path, cache: &Cache) -> Result<Entry<String>> {
    let content = fs::read(object)
        .map_err(|error| Fault::tool(format!("cannot read {}: {error}", object.display())))?;
    let hash = artifact::hash(&content);
    cache.entry("kernels", &cache::key(&hash), |out| Ok(fs::write(out.join(OBJECT), content).map(|()| hash)?))
}
