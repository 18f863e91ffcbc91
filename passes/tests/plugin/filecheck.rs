//! Runs the `RUN:` lines of every `.ll` and `.c` file in `tests/filecheck/<folder>/` with bash.
//!
//! `%s` is the file, `%t` a scratch path, and `%opt` and `%clang` have the plugin loaded. LLVM's
//! other tools, such as `FileCheck`, `llc` and `not`, go by their bare names. A line that ends in a
//! backslash continues on the next. `REQUIRES: llvm-22` keeps a file from older versions.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use payoff_passes::{clang_flags, opt_flags};

use crate::llvm::{Llvm, attempt, run};

#[test]
fn chosen_llvm() {
    check_every_file(Llvm::chosen());
}

#[test]
fn oldest_llvm() {
    check_every_file(Llvm::OLDEST);
}

fn check_every_file(llvm: Llvm) {
    let plugin = llvm.plugin();
    let opt = format!("opt {}", opt_flags(&plugin, &[]).join(" "));
    let clang = format!("clang {}", clang_flags(&plugin, &[]).join(" "));
    let tools = run(llvm.tool("llvm-config").arg("--bindir"));
    let search_path = format!("{}:{}", tools.trim(), env::var("PATH").unwrap());
    let scratch = tempfile::tempdir().unwrap();

    let mut failures = Vec::new();
    for file in test_files() {
        let text = fs::read_to_string(&file).unwrap();
        if directives(&text, "REQUIRES: llvm-").any(|major| llvm.0 < major.parse().unwrap()) {
            continue;
        }
        let script = directives(&text, "RUN:").collect::<Vec<_>>().join("\n");
        assert!(!script.is_empty(), "{} has no RUN line", file.display());
        let script = script
            .replace("%opt", &opt)
            .replace("%clang", &clang)
            .replace("%s", file.to_str().unwrap())
            .replace("%t", scratch.path().join("t").to_str().unwrap());
        let output =
            attempt(Command::new("bash").env("PATH", &search_path).args(["-exo", "pipefail", "-c", &script]));
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            failures.push(format!("{}:\n{errors}", file.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn directives<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        let comment = line.trim_start_matches([';', '/', ' ']);
        comment.strip_prefix(keyword).map(str::trim)
    })
}

fn test_files() -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|e| e.unwrap().path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filecheck");
    let mut files: Vec<_> = entries(root).flat_map(entries).collect();
    assert!(!files.is_empty(), "no FileCheck tests were found");
    files.sort();
    files
}
