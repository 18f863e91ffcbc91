//! Tells a runner, which may have neither sources nor LLVM, what a program's code is.

use std::path::{Path, PathBuf};

use anyhow::Result;
use object::{Object, ObjectSymbol};
use payoff_host::cache;
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_profile::{CodeMap, OWN_SECTION};

use super::layout::CODE_END;
use super::units::Units;
use crate::compiler::installed;

pub struct CodeMapper<'a> {
    job: &'a BuildJob,
    units: &'a Units,
    disassembler: Option<PathBuf>,
}

impl<'a> CodeMapper<'a> {
    /// The disassembler is not the variant's own, so that both sides' listings are spelled alike.
    pub fn new(job: &'a BuildJob, units: &'a Units) -> Self {
        Self { job, units, disassembler: installed("llvm-objdump").into_iter().next() }
    }

    /// What a map depends on, beside the link's own inputs.
    pub fn key(&self) -> String {
        let program_folder = self.job.workload.program().map(|program| &program.script.folder);
        cache::key(&(CodeMap::MARK, &self.disassembler, &self.job.folder, program_folder))
    }

    fn listing(&self, executable: &Path, bytes: &[u8]) -> Option<String> {
        let end = object::File::parse(bytes).ok()?.symbol_by_name(CODE_END)?.address();
        let objdump = Tool::new(self.disassembler.as_ref()?).args(["--disassemble", "--no-show-raw-insn"]);
        objdump
            .args([format!("--section={OWN_SECTION}"), format!("--stop-address={end}")])
            .arg(executable)
            .stdout_text()
            .ok()
    }

    /// To the `bytes` of the executable at this path. A program whose code cannot be read still gets its verdict, and
    /// the runner notes that it has no map.
    pub fn append_map(&self, executable: &Path, bytes: &mut Vec<u8>) -> Result<()> {
        let listing = self.listing(executable, bytes).unwrap_or_default();
        let map =
            self.units.functions().and_then(|functions| CodeMap::new(bytes, self.job, functions, listing));
        map.map_or(Ok(()), |map| map.append_to(bytes))
    }
}
