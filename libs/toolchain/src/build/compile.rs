//! Makes one source's object.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use payoff_host::cache::{self, Cache, Entry};
use payoff_model::artifact;
use payoff_model::failure::Fault;
use serde::{Deserialize, Serialize};

use super::inputs::{Kept, as_argument};
use super::recipe::{OBJECT, Recipe};

#[derive(Default, Serialize, Deserialize)]
pub struct Steps {
    pub commands: Vec<String>,
    pub cpu_ns: u64,
}

pub struct Compiled {
    pub recipe: Arc<Recipe>,
    pub source: PathBuf,
    pub entry: Entry<Kept<Steps>>,
}

impl Compiled {
    pub fn new(recipe: Arc<Recipe>, source: &Path, cache: &Cache) -> Result<Self> {
        let source = as_argument(source);
        let entry = recipe.invocation.cached(&source, &recipe.opt_key, cache, |out, mut last_flags| {
            let mut steps = Steps::default();
            for tool in recipe.steps(&source, out) {
                steps.commands.push(tool.line());
                steps.cpu_ns += tool.args(std::mem::take(&mut last_flags)).run()?.cpu_time.as_nanos() as u64;
            }
            Ok(steps)
        })?;
        Ok(Self { recipe, source, entry })
    }

    pub fn object(&self) -> PathBuf {
        self.entry.folder.join(OBJECT)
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
