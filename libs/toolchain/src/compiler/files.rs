//! The files that a program is made of.

use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;

/// A program and the libraries that it loads.
pub(super) fn with_libraries(program: &Path) -> Result<Vec<PathBuf>> {
    // `ldd` fails on a static executable or a script, and neither loads a library.
    let listing = match Tool::new("ldd").arg(program.canonicalize()?).stdout_text() {
        Err(error) if error.to_string().contains("not a dynamic executable") => String::new(),
        listing => listing?,
    };
    let libraries = listing.lines().filter_map(|line| {
        let (library, _address) = line.split(" => ").last()?.trim().rsplit_once(" (")?;
        library.contains('/').then(|| Path::new(library))
    });
    Ok([program].into_iter().chain(libraries).map(Path::to_owned).collect())
}

pub(super) fn key_of(files: &[PathBuf], cache: &Cache) -> Result<String> {
    Ok(cache::key(&files.iter().map(|file| cache.hash_file(file)).collect::<Result<Vec<_>>>()?))
}

/// Identifies a program by its contents and those of the libraries that it loads.
pub fn fingerprint(program: &Path, cache: &Cache) -> Result<String> {
    key_of(&with_libraries(program)?, cache)
}

/// In an LLVM build folder, a part of the optimizer or of a back end that was built after `program` was linked.
pub(super) fn library_newer_than(program: &Path) -> Option<PathBuf> {
    const PARTS: [&str; 13] = [
        "Core",
        "Analysis",
        "TransformUtils",
        "InstCombine",
        "ScalarOpts",
        "Vectorize",
        "ipo",
        "Passes",
        "LTO",
        "CodeGen",
        "SelectionDAG",
        "GlobalISel",
        "AsmPrinter",
    ];
    let build = program.parent()?.parent().filter(|folder| folder.join("CMakeCache.txt").exists())?;
    let modified = |path: &Path| path.metadata().and_then(|status| status.modified()).ok();
    let is_part = |path: &PathBuf| {
        let name =
            path.file_name().and_then(|name| name.to_str()?.strip_prefix("libLLVM")?.strip_suffix(".a"));
        name.is_some_and(|name| PARTS.iter().any(|part| name.ends_with(part)))
    };
    // Where LLVM is a shared library, the program is not linked again, and loads the new code all the same.
    let loads_llvm =
        with_libraries(program).ok()?.iter().any(|file| file.to_string_lossy().contains("libLLVM"));
    let libraries = build.join("lib").read_dir().ok().filter(|_| !loads_llvm)?.flatten();
    libraries.map(|entry| entry.path()).filter(is_part).find(|library| modified(library) > modified(program))
}
