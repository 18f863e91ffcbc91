//! What each source of a project defines and needs, which says how they link together.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};
use payoff_host::cache::{self, Cache};
use payoff_toolchain::build::as_argument;
use payoff_toolchain::compiler::Toolchain;
use serde::{Deserialize, Serialize};

use super::database::Compilation;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Symbols {
    /// No other object of the program may define these.
    pub strong: BTreeSet<String>,
    pub weak: BTreeSet<String>,
    pub needed: BTreeSet<String>,
    /// It runs code before `main`, so it matters even if nothing refers to it.
    pub has_constructor: bool,
}

/// The files that a Makefile rule depends on.
fn prerequisites(rule: &str, folder: &Path) -> Vec<PathBuf> {
    let words = rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let paths = words.split_whitespace().skip(1).map(|word| folder.join(word.replace('\0', " ")));
    paths.filter(|path| path.is_file()).collect()
}

impl Symbols {
    fn read(object: &Path) -> Result<Self> {
        let bytes = fs::read(object)?;
        let (file, mut symbols) = (object::File::parse(&*bytes)?, Self::default());
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let set = match (symbol.is_undefined(), symbol.is_weak() || symbol.is_common()) {
                (true, true) => continue,
                (true, false) => &mut symbols.needed,
                (false, true) => &mut symbols.weak,
                (false, false) => &mut symbols.strong,
            };
            set.insert(symbol.name()?.to_owned());
        }
        symbols.has_constructor =
            file.sections().any(|section| section.name().is_ok_and(|name| name.starts_with(".init_array")));
        Ok(symbols)
    }

    /// From the project's own object, if that is up to date and holds machine code.
    pub fn of_own_object(compilation: &Compilation) -> Option<Self> {
        let (object, written) =
            (compilation.object.as_ref()?, |path| fs::metadata(path).ok()?.modified().ok());
        let symbols =
            (written(object)? >= written(&compilation.source)?).then(|| Self::read(object).ok())??;
        (!symbols.defines("__gnu_lto_slim")).then_some(symbols)
    }

    /// From the quickest compilation there is, which is kept in the cache.
    pub fn by_compiling(
        source: &Path,
        flags: &[String],
        toolchain: &Toolchain,
        folder: &Path,
        cache: &Cache,
    ) -> Result<Self> {
        let clang = toolchain.clang().within(folder).args(flags);
        let clang = clang.args(["-Qunused-arguments", "-O0", "-fno-lto", "-c"]).arg(as_argument(source));
        let key = cache::key(&(&toolchain.identity.fingerprint, clang.line()));
        let entry = cache.entry_with_inputs("symbols", &key, |_| {
            let scratch = tempfile::tempdir()?;
            let (object, rule) = (scratch.path().join("o"), scratch.path().join("d"));
            clang.args(["-MD", "-MT", "o", "-MF"]).arg(&rule).arg("-o").arg(&object).run()?;
            // Plain assembly has no rule.
            let mut read = prerequisites(&fs::read_to_string(rule).unwrap_or_default(), folder);
            read.push(folder.join(source));
            Ok((Self::read(&object).context("cannot read its object")?, read))
        })?;
        Ok(entry.value)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.strong.contains(name) || self.weak.contains(name)
    }
}
