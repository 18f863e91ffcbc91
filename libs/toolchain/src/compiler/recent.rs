//! Remembers what a compiler has just said of itself, since each build of a sweep would start it to ask the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use payoff_host::cache::Cache;

use super::Toolchain;
use super::files::with_libraries;

/// A configuration file can change a clang's own triple, and nothing else would show that.
const LIFETIME: Duration = Duration::from_secs(10);

static RECENT: Mutex<BTreeMap<PathBuf, (Instant, Toolchain)>> = Mutex::new(BTreeMap::new());

pub(super) fn remember(toolchain: &Toolchain) {
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    recent.retain(|_, (asked, _)| asked.elapsed() < LIFETIME);
    recent.insert(toolchain.identity.path.clone(), (Instant::now(), toolchain.clone()));
}

/// Only a compiler that is unchanged. A wrapper may choose another at any time.
pub(super) fn recall(path: &Path, cache: &Cache) -> Option<Toolchain> {
    let (asked, known) = RECENT.lock().unwrap_or_else(PoisonError::into_inner).get(path)?.clone();
    let holds = asked.elapsed() < LIFETIME
        && path.canonicalize().ok()? == known.compiler
        && with_libraries(&known.compiler).ok()? == known.files
        && known.ensure_unchanged(cache).is_ok();
    holds.then_some(known)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use payoff_host::command::Tool;

    use super::*;
    use crate::compiler::locate;

    #[test]
    fn a_compiler_that_was_just_asked_is_asked_again_once_it_is_another() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, cache) = (scratch.path(), Cache::open(&scratch.path().join("cache")).unwrap());
        let clang = folder.join("clang");
        let major = || Toolchain::resolve(clang.to_str(), folder, &cache).unwrap().major;
        let install = |name: &str| {
            let _ = fs::remove_file(&clang);
            symlink(locate(Some(name), folder).unwrap(), &clang).unwrap();
        };
        install("clang-22");
        assert_eq!(major(), 22);
        install("clang-19");
        assert_eq!(major(), 19);

        fs::remove_file(&clang).unwrap();
        let script = r#"printf '#!/bin/sh\nexec $(cat "$0.choice") "$@"\n' >clang && chmod +x clang"#;
        Tool::new("sh").within(folder).args(["-c", script]).run().unwrap();
        for choice in [22, 19] {
            fs::write(folder.join("clang.choice"), format!("clang-{choice}")).unwrap();
            assert_eq!(major(), choice);
        }
    }
}
