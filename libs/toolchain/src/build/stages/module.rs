//! The files that a bisection passes from stage to stage, and their merging into one object.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;

use crate::build::object_file::Code;
use crate::compiler::Toolchain;

/// One file of a workload's code.
#[derive(Clone)]
pub struct Module {
    pub path: PathBuf,
    pub form: Form,
    /// It is linked only if something needs it.
    pub in_library: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Bitcode,
    MachineCode,
}

impl Module {
    #[must_use]
    pub fn moved(&self, path: PathBuf, form: Form) -> Self {
        Self { path, form, in_library: self.in_library }
    }

    fn for_linker(&self) -> Vec<&Path> {
        if self.in_library {
            vec!["--start-lib".as_ref(), &self.path, "--end-lib".as_ref()]
        } else {
            vec![&self.path]
        }
    }
}

/// Equal for objects that differ only in their names and debug info.
pub fn code_hash(object: &Path) -> Result<String> {
    Ok(Code::read(object)?.hash)
}

/// Makes one object of a job's, with their line tables. Their sections stay apart, so each keeps its own alignment.
pub fn merge(job: &BuildJob, objects: &[Module], out: &Path, cache: &Cache) -> Result<()> {
    if let [only] = objects {
        return Ok(fs::copy(&only.path, out).map(drop)?);
    }
    let lld =
        Tool::new(Toolchain::resolve(None, &job.folder, cache)?.linker()?).args(["-r", "--unique", "-o"]);
    lld.arg(out).args(objects.iter().flat_map(Module::for_linker)).run().map(drop)
}
