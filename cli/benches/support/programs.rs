//! Three real programs, each of which runs for about a quarter of a second and always prints the same bytes.
//!
//! Their sources are the corpus's. Their workloads are not, because each is meant to stress one part of a core.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_corpus::CorpusProgram;
use payoff_host::cache::Cache;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/support/programs");

pub struct Program {
    pub name: &'static str,
    /// Absolute paths. No two have the same file name.
    pub sources: Vec<PathBuf>,
    /// For compiling and for linking. They hold no optimization level.
    pub flags: Vec<String>,
    /// For a run that starts in the folder given to [`all`].
    pub args: Vec<&'static str>,
    /// The files that a run reads, relative to that folder. The last is a [`text`].
    pub inputs: Vec<&'static str>,
}

/// Writes the programs' inputs into `folder`.
pub fn all(folder: &Path) -> Result<Vec<Program>> {
    let cache = Cache::open(&folder.join("sources"))?;
    let code = |name| CorpusProgram::named(name)?.unpack(&cache, &|line| eprintln!("{line}"));
    let ours = Path::new(HERE);
    Ok(vec![
        bzip2(&code("bzip2")?, folder)?,
        lua(&code("lua")?, ours, folder)?,
        zstd(&code("zstd")?, ours, folder)?,
    ])
}

/// Sorting, with branches that are hard to predict. It prints the compressed bytes.
fn bzip2(code: &Path, folder: &Path) -> Result<Program> {
    fs::write(folder.join("bzip2.txt"), text(3_200_000))?;
    let names = ["blocksort", "bzip2", "bzlib", "compress", "crctable", "decompress", "huffman", "randtable"];
    Ok(Program {
        name: "bzip2",
        sources: names.iter().map(|name| code.join(format!("{name}.c"))).collect(),
        flags: vec![],
        args: vec!["-9", "-c", "bzip2.txt"],
        inputs: vec!["bzip2.txt"],
    })
}

/// An interpreter, with indirect jumps and much allocation.
fn lua(code: &Path, ours: &Path, folder: &Path) -> Result<Program> {
    fs::write(folder.join("lua.txt"), text(2_800_000))?;
    fs::copy(ours.join("words.lua"), folder.join("words.lua"))?;
    Ok(Program {
        name: "lua",
        sources: [c_files(code)?, vec![ours.join("lua.c")]].concat(),
        flags: vec![
            format!("-I{}", code.display()),
            "-DLUA_USE_POSIX".into(),
            // Lua would seed its hashes and its sort from the clock, and no two runs would do the same work.
            "-Dluai_makeseed(L)=0".into(),
            "-Dl_randomizePivot()=0".into(),
            "-lm".into(),
        ],
        args: vec!["words.lua", "lua.txt"],
        inputs: vec!["words.lua", "lua.txt"],
    })
}

/// A search of binary trees that do not fit in a core's caches.
fn zstd(code: &Path, ours: &Path, folder: &Path) -> Result<Program> {
    fs::write(folder.join("zstd.txt"), text(1_400_000))?;
    Ok(Program {
        name: "zstd",
        sources: [
            c_files(&code.join("common"))?,
            c_files(&code.join("compress"))?,
            vec![ours.join("zstd.c")],
        ]
        .concat(),
        flags: vec![format!("-I{}", code.display())],
        args: vec!["zstd.txt"],
        inputs: vec!["zstd.txt"],
    })
}

fn c_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "c") && !file.ends_with("workload.c")
    });
    files.sort();
    Ok(files)
}

/// Lines of made-up words. As in a real language, a few words are common and most are rare.
pub fn text(bytes: usize) -> Vec<u8> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let words: Vec<Vec<u8>> = (0..1 << 14)
        .map(|_| (0..random.random_range(2..10)).map(|_| random.random_range(b'a'..=b'z')).collect())
        .collect();
    let mut text = Vec::new();
    while text.len() < bytes {
        let among = words.len() >> random.random_range(0..12);
        text.extend(&words[random.random_range(0..among)]);
        text.push(if random.random_ratio(1, 12) { b'\n' } else { b' ' });
    }
    text
}
