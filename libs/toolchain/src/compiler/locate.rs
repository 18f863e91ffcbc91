//! Finds a compiler by its name.

use std::path::{Path, PathBuf};

use payoff_host::command::Tool;
use payoff_model::failure::Fault;

/// Every `NAME-<version>` on the path, newest first, and then plain `NAME`.
pub fn installed(name: &str) -> Vec<PathBuf> {
    let versioned = (10..60).rev().map(|major| format!("{name}-{major}"));
    versioned.chain([name.to_owned()]).filter_map(|name| which::which(name).ok()).collect()
}

/// The compiler that a variant's `toolchain` means.
pub fn locate(name: Option<&str>, folder: &Path) -> Result<PathBuf, Fault> {
    let Some(name) = name else {
        return newest()
            .ok_or_else(|| Fault::tool("no clang is on PATH; `payoff doctor` says how to get one"));
    };
    let path = match (name.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => folder.join(name),
    };
    let on_path = (!name.contains('/')).then(|| which::which(name).ok()).flatten();
    let candidates = on_path.into_iter().chain([path.join("bin/clang"), path.join("clang"), path]);
    candidates.into_iter().find(|candidate| candidate.is_file()).ok_or_else(|| {
        let found: Vec<_> = installed("clang")
            .iter()
            .filter_map(|clang| Some(clang.file_name()?.display().to_string()))
            .collect();
        let found = if found.is_empty() { "none".to_owned() } else { found.join(", ") };
        Fault::tool(format!(
            "`{name}` is not a compiler on PATH, a path to one, or an LLVM build (clangs on PATH: {found})"
        ))
    })
}

fn newest() -> Option<PathBuf> {
    let clangs = installed("clang");
    // Only a plain `clang` has to be asked its version, and only against a numbered one.
    let (numbered, last) = (clangs.first()?, clangs.last()?);
    let major = |clang: &Path| {
        Tool::new(clang).arg("-dumpversion").stdout_text().ok().and_then(|text| leading_number(&text))
    };
    let plain_is_newer = numbered != last && last.ends_with("clang") && major(last) > major(numbered);
    Some(if plain_is_newer { last } else { numbered }.clone())
}

pub(super) fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
