//! Tells a runner, which may have neither sources nor LLVM, what a program's code is.

use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache;
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_profile::{CodeMap, OWN_SECTION};

use crate::compiler::installed;

pub struct CodeMapper<'a> {
    job: &'a BuildJob,
    objects: Vec<PathBuf>,
    disassembler: Option<PathBuf>,
}

impl<'a> CodeMapper<'a> {
    /// The disassembler is not the variant's own, so that both sides' listings are spelled alike.
    pub fn new(job: &'a BuildJob, objects: Vec<PathBuf>) -> Self {
        Self { job, objects, disassembler: installed("llvm-objdump").into_iter().next() }
    }

    /// What a map depends on, beside the link's own inputs.
    pub fn key(&self) -> String {
        let program_folder = self.job.workload.program().map(|program| &program.script.folder);
        cache::key(&(CodeMap::MARK, &self.disassembler, &self.job.folder, program_folder))
    }

    fn listing(&self, executable: &Path) -> Option<String> {
        let objdump = Tool::new(self.disassembler.as_ref()?).args(["--disassemble", "--no-show-raw-insn"]);
        objdump.arg(format!("--section={OWN_SECTION}")).arg(executable).stdout_text().ok()
    }

    /// To the `bytes` of the executable at this path. A program whose code cannot be read still gets its verdict, and
    /// the runner notes that it has no map.
    pub fn append_map(&self, executable: &Path, bytes: &mut Vec<u8>) -> Result<()> {
        let listing = self.listing(executable).unwrap_or_default();
        CodeMap::new(bytes, self.job, &self.objects, listing).map_or(Ok(()), |map| map.append_to(bytes))
    }
}
