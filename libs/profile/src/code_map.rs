//! What a runner must know of a program's code, and only its builder can find out.
//!
//! It follows the end of the first layout's ELF file, where no loader or tool looks. It cannot be linked in as a
//! section, since it is made from the linked executable.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indexmap::IndexSet;
use payoff_inventory::{FileNames, Function};
use payoff_model::build::BuildJob;
use serde::{Deserialize, Serialize};

use crate::frames::LineTables;
use crate::source::{self, SourceLoop};

#[derive(Serialize, Deserialize)]
pub struct SourceFile {
    /// As the line tables spell it.
    pub path: String,
    /// As results do.
    pub name: String,
    pub loops: Vec<SourceLoop>,
}

#[derive(Serialize, Deserialize)]
pub struct CodeMap {
    /// The hashes of the machine code of the program's own symbols. Static functions may share a name.
    pub(crate) hashes: BTreeMap<String, Vec<u64>>,
    pub(crate) files: Vec<SourceFile>,
    /// What llvm-objdump printed for that code.
    pub(crate) listing: String,
}

/// The real beginning of some paths, and what a flag makes line tables say in its place.
fn renaming(flag: &str) -> Option<(&str, &str)> {
    flag.strip_prefix("-ffile-prefix-map=")
        .or_else(|| flag.strip_prefix("-fdebug-prefix-map="))?
        .split_once('=')
}

/// Where the file is that line tables spell so.
fn locate(spelled: &Path, folder: &Path, renamings: &[(&str, &str)]) -> PathBuf {
    let spelled = spelled.strip_prefix(".").unwrap_or(spelled);
    let restored = renamings.iter().filter_map(|(real, said)| {
        let said = Path::new(said);
        Some(folder.join(real).join(spelled.strip_prefix(said.strip_prefix(".").unwrap_or(said)).ok()?))
    });
    let found = restored.chain([folder.join(spelled)]).find_map(|path| path.canonicalize().ok());
    found.unwrap_or_else(|| folder.join(spelled))
}

impl CodeMap {
    /// It follows the packed map and that one's length. A new form of the map needs a new mark.
    pub const MARK: &'static str = "payoff code map 1";

    /// Reads the sources that the executable's line tables name. The `job` compiled them to the `functions`.
    pub fn new(executable: &[u8], job: &BuildJob, functions: &[Function], listing: String) -> Result<Self> {
        let mut hashes = BTreeMap::<_, Vec<_>>::new();
        for function in functions {
            for symbol in function.aliases.iter().chain([&function.symbol]) {
                hashes.entry(symbol.clone()).or_default().push(function.hash);
            }
        }
        let tables = LineTables::new(&object::File::parse(executable)?)?;
        let spelled = tables.paths()?;
        let flags = IndexSet::<_>::from_iter(job.units().into_iter().flat_map(|unit| unit.flags));
        let (renamings, names) =
            (Vec::from_iter(flags.iter().filter_map(|flag| renaming(flag))), FileNames::of(job));
        let paths =
            Vec::from_iter(spelled.iter().map(|path| locate(Path::new(path), &job.folder, &renamings)));
        let loops = source::find_loops(&paths);
        let file = |(spelled, path): (&str, &PathBuf)| SourceFile {
            path: spelled.to_owned(),
            name: names.name(Path::new(spelled)),
            loops: loops.get(path).cloned().unwrap_or_default(),
        };
        Ok(Self { hashes, files: spelled.into_iter().zip(&paths).map(file).collect(), listing })
    }

    pub fn append_to(&self, executable: &mut Vec<u8>) -> Result<()> {
        let packed = zstd::encode_all(&*serde_json::to_vec(self)?, 1)?;
        executable
            .extend([&packed[..], &(packed.len() as u64).to_le_bytes(), Self::MARK.as_bytes()].concat());
        Ok(())
    }

    pub(crate) fn read(executable: &[u8]) -> Result<Self> {
        let packed = || {
            let (before, length) = executable.strip_suffix(Self::MARK.as_bytes())?.split_last_chunk()?;
            before.get(before.len().checked_sub(u64::from_le_bytes(*length) as usize)?..)
        };
        let packed = packed().context("its builder gave it no code map that this agent reads")?;
        Ok(serde_json::from_slice(&zstd::decode_all(packed)?)?)
    }
}
