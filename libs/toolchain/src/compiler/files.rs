//! The files that a program is made of.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;

/// A static executable or a script has none.
fn loader(program: File) -> Option<PathBuf> {
    let bytes = &ReadCache::new(program);
    loader_in::<FileHeader64<Endianness>>(bytes).or_else(|| loader_in::<FileHeader32<Endianness>>(bytes))
}

fn loader_in<Header: FileHeader>(bytes: &ReadCache<File>) -> Option<PathBuf> {
    let header = Header::parse(bytes).ok()?;
    let order = header.endian().ok()?;
    let segments = header.program_headers(order, bytes).ok()?;
    let name = segments.iter().find_map(|segment| segment.interpreter(order, bytes).ok()?)?;
    Some(OsStr::from_bytes(name).into())
}

/// A program and the libraries that it loads.
pub(super) fn with_libraries(program: &Path) -> Result<Vec<PathBuf>> {
    let real = program.canonicalize()?;
    // `ldd` gives the same list, but starts a shell and three more loaders for it.
    let list = |loader| Tool::new(loader).arg("--list").arg(&real).stdout_text();
    let listing = loader(File::open(&real)?).map(list).transpose()?.unwrap_or_default();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::locate;

    #[test]
    fn a_program_has_the_libraries_that_ldd_lists_and_a_script_has_none() {
        let clang = locate(None, Path::new(".")).unwrap();
        let listing = Tool::new("ldd").arg(clang.canonicalize().unwrap()).stdout_text().unwrap();
        let libraries = listing.split_whitespace().filter(|word| word.starts_with('/')).map(PathBuf::from);
        let expected = Vec::from_iter([clang.clone()].into_iter().chain(libraries));
        assert!(expected.len() > 2);
        assert_eq!(with_libraries(&clang).unwrap(), expected);

        let script = which::which("ldd").unwrap();
        assert_eq!(with_libraries(&script).unwrap(), [script]);
    }

    #[test]
    fn a_program_of_32_bits_has_a_loader_too() {
        let folder = tempfile::tempdir().unwrap();
        let (source, program) = (folder.path().join("start.c"), folder.path().join("start"));
        std::fs::write(&source, "void _start(void) {}").unwrap();
        let flags =
            ["--target=i686-linux-gnu", "-nostdlib", "-fuse-ld=lld", "-Wl,--dynamic-linker=/its/loader"];
        let clang = Tool::new(locate(None, Path::new(".")).unwrap());
        clang.args(flags).arg(&source).arg("-o").arg(&program).run().unwrap();
        assert_eq!(loader(File::open(program).unwrap()), Some("/its/loader".into()));
    }
}
