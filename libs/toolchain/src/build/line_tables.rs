//! Asks for a program's line tables in a way that leaves its machine code as it was.

use std::path::Path;

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_model::language::Language;

use super::inputs::Invocation;
use crate::compiler::{CompilerKind, Toolchain};

const WITH_SYMBOLS: &str = "-fdebug-info-for-profiling";
/// LLVM takes the flag above for the use of a profile, under which it inlines by another rule.
const OTHER_RULE: &str = "-enable-npm-pgo-inline-deferral";

/// They go before the user's flags, which may ask for more. Files are named from `folder`, wherever that is.
pub fn flags(kind: CompilerKind, language: Language, folder: &Path) -> Vec<String> {
    // A compiler would split the flag at an `=` in the folder's name.
    let folder = folder.to_str().filter(|name| !name.contains('='));
    let (flags, map): (&[&str], _) = match (kind, language) {
        (CompilerKind::Clang, Language::C | Language::Cpp) => (
            &["-gline-tables-only", "-fdebug-compilation-dir=."],
            folder.map(|name| format!("-fdebug-prefix-map={name}/=")),
        ),
        (CompilerKind::Flang, Language::Fortran) => (&["-gline-tables-only"], None),
        (CompilerKind::Gcc, Language::C | Language::Cpp | Language::Fortran) => {
            (&["-g1"], folder.map(|name| format!("-fdebug-prefix-map={name}=.")))
        }
        (CompilerKind::Rustc, _) => {
            (&["-Cdebuginfo=line-tables-only"], folder.map(|name| format!("--remap-path-prefix={name}=.")))
        }
        _ => (&[], None),
    };
    flags.iter().map(|&flag| flag.to_owned()).chain(map).collect()
}

/// Whether these words of clang's front end already make LLVM inline as under a profile.
fn is_guided(front_end: &[String]) -> bool {
    const SIGNS: [&str; 7] = [
        "-fprofile-instrument=llvm",
        "-fprofile-instrument=csllvm",
        "-fprofile-instrument-use-path=",
        "-fprofile-sample-use=",
        "-fmemory-profile-use=",
        "-fpseudo-probe-for-profiling",
        WITH_SYMBOLS,
    ];
    let has = |start: &str| front_end.iter().any(|word| word.starts_with(start));
    // Such a profile is applied before LLVM sees the code.
    SIGNS.into_iter().any(has) && !has("-fprofile-instrument-use=clang")
}

fn knows_the_other_rule(clang: &Toolchain, cache: &Cache) -> Result<bool> {
    let help =
        clang.program().args(["-mllvm", "--help-list-hidden", "-fsyntax-only", "-x", "c", "/dev/null"]);
    let key = cache::key(&(&clang.identity.fingerprint, OTHER_RULE));
    Ok(cache.entry("listings", &key, |_| Ok(help.stdout_text()?.contains(OTHER_RULE)))?.value)
}

/// The further flags that give inlined functions their symbols. Clang's line tables hold only a bare name, which is not enough in C++.
pub fn symbol_flags(invocation: &Invocation, cache: &Cache) -> Result<Vec<String>> {
    let Invocation { toolchain, language, front_end, .. } = invocation;
    let has_bare_names = front_end.iter().any(|word| word == "-debug-info-kind=line-tables-only");
    if toolchain.kind != CompilerKind::Clang || *language != Language::Cpp || !has_bare_names {
        return Ok(Vec::new());
    }
    let mut flags = vec![WITH_SYMBOLS.to_owned()];
    if !is_guided(front_end) && knows_the_other_rule(toolchain, cache)? {
        flags.extend(["-mllvm".to_owned(), format!("{OTHER_RULE}=false")]);
    }
    Ok(flags)
}
