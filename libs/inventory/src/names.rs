//! Turns symbols and paths into the names that results give.

use std::path::{Path, PathBuf};

use cpp_demangle::{DemangleOptions, Symbol};
use payoff_model::build::BuildJob;
use payoff_model::program::tidy;
use serde::Serialize;

/// Templates give names of many kilobytes.
const MOST_NAME_CHARACTERS: usize = 300;

/// A symbol without the numbers that LLVM adds to keep names apart, which differ from build to build.
pub(crate) fn stable_name(symbol: &str) -> String {
    let symbol = symbol.trim_start_matches('\u{1}');
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if symbol.strip_prefix("OUTLINED_FUNCTION_").is_some_and(|rest| rest.split('_').all(is_number)) {
        return "OUTLINED_FUNCTION".into();
    }
    let mut parts = symbol.split('.');
    let first = parts.next();
    let suffixes = parts.filter(|part| !is_number(part) && !["llvm", "__uniq"].contains(part));
    Vec::from_iter(first.into_iter().chain(suffixes)).join(".")
}

fn demangled(symbol: &str) -> Option<String> {
    // The demangler also reads bare types, and would take a C function `f` for `float`.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    symbol.demangle_with_options(&DemangleOptions::new().no_return_type()).ok()
}

/// The name by which people know a function, in every result.
pub fn readable_name(symbol: &str) -> String {
    let stable = stable_name(symbol);
    let (stem, suffix) = stable.split_at(stable.find('.').unwrap_or(stable.len()));
    let name = demangled(stem).map_or_else(|| stable.clone(), |name| name + suffix);
    match name.char_indices().nth(MOST_NAME_CHARACTERS) {
        Some((end, _)) => format!("{}… #{}", &name[..end], &blake3::hash(name.as_bytes()).to_hex()[..6]),
        None => name,
    }
}

/// Names source files without any path of the machine.
#[derive(Serialize)]
pub struct FileNames {
    /// Where the compiler runs.
    sweep_folder: PathBuf,
    program_folder: PathBuf,
}

impl FileNames {
    pub fn of(job: &BuildJob) -> Self {
        let program_folder = job.workload.program().map_or(Path::new(""), |program| &program.script.folder);
        Self::new(&job.folder, program_folder)
    }

    pub fn new(sweep_folder: &Path, program_folder: &Path) -> Self {
        Self { sweep_folder: tidy(sweep_folder), program_folder: tidy(&sweep_folder.join(program_folder)) }
    }

    /// Relative to the program's folder or else the sweep's, and bare if it is in neither.
    pub fn name(&self, path: &Path) -> String {
        let path = tidy(&self.sweep_folder.join(path));
        let mut folders = [&self.program_folder, &self.sweep_folder].into_iter();
        let inside = folders.find_map(|folder| path.strip_prefix(folder.parent().and(Some(folder))?).ok());
        inside.map_or(path.file_name().unwrap_or_default(), Path::as_os_str).to_string_lossy().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_become_names() {
        let table = [
            ("f", "f"),
            ("\u{1}main", "main"),
            ("crc32", "crc32"),
            ("init.llvm.8312094412", "init"),
            ("init.412", "init"),
            ("init.__uniq.1234.llvm.56", "init"),
            ("parse.cold.1", "parse.cold"),
            ("OUTLINED_FUNCTION_12", "OUTLINED_FUNCTION"),
            ("_ZN3geo4areaEi", "geo::area(int)"),
            ("_ZL4stepPd.specialized.2.llvm.77", "step(double*).specialized"),
            ("_Z3maxIiET_S0_S0_", "max<int>(int, int)"),
            ("_Znot mangled", "_Znot mangled"),
        ];
        for (symbol, name) in table {
            assert_eq!(readable_name(symbol), name);
        }
    }

    #[test]
    fn a_file_is_named_without_the_machine() {
        let name =
            |sweep, program, path| FileNames::new(Path::new(sweep), Path::new(program)).name(Path::new(path));
        assert_eq!(name("/home/me", "", "./src/../lib/a.c"), "lib/a.c");
        assert_eq!(name("/home/me", "/home/me/cache/zip", "/home/me/cache/zip/lib/a.c"), "lib/a.c");
        assert_eq!(name("/home/me", "build", "src/a.c"), "src/a.c");
        assert_eq!(name("/home/me", "", "../you/a.c"), "a.c");
        assert_eq!(name("/", "", "/usr/include/c++/12/vector"), "vector");
    }

    #[test]
    fn long_names_are_cut_and_stay_distinct() {
        let [one, other] = ["a", "b"].map(|end| readable_name(&("é".repeat(5000) + end)));
        assert_ne!(one, other);
        assert!(one.chars().count() < MOST_NAME_CHARACTERS + 10);
    }
}
