//! One command, less what payoff supplies itself: the source, the output and the triple.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::language::Language;

use crate::build::dialect;
use crate::build::flags::with_values;
use crate::compiler::{CompilerKind, locate, real_rustc};

pub struct Command {
    /// None if only flags were given.
    pub toolchain: Option<String>,
    /// By its name.
    pub kind: CompilerKind,
    pub flags: Vec<String>,
    /// As the command spelled it, or as the name of a cross compiler does.
    pub(super) triple: Option<String>,
}

/// These say what to write, and where. Each takes a value, as its next word or after `=`.
const OUTPUT_OPTIONS: [&str; 5] = ["-o", "--emit", "--crate-type", "-filetype", "--filetype"];
const OUTPUT_SWITCHES: [&str; 6] = ["-S", "-c", "-emit-llvm", "-disable-output", "-o-", "-fsyntax-only"];
const TRIPLE_OPTIONS: [&str; 5] = ["-target", "--target", "-mtriple", "--mtriple", "-arch"];
/// How a test's `RUN` line names its own file.
const SOURCE_WORDS: [&str; 3] = ["%s", "<", "-"];

pub(super) fn arch_of(triple: &str) -> Option<Arch> {
    let first = if triple.starts_with("x86-64") { "x86-64" } else { triple.split('-').next()? };
    // Rust's triples name the extensions too, as in `riscv64gc`.
    if first.starts_with("riscv64") { Some(Arch::Riscv64) } else { first.parse().ok() }
}

/// `rustc +nightly` is rustup's way to name another rustc.
fn chosen_rustc(name: &str, release: &str) -> Result<String> {
    let command = Tool::new(locate(Some(name), Path::new("."))?).arg(release);
    Ok(real_rustc(&command)?.display().to_string())
}

impl Command {
    /// `language` is that of the source, where there is one.
    pub fn parse(line: &str, language: Option<Language>) -> Result<Self> {
        let mut words = shlex::split(line).context("it has an unclosed quote")?;
        ensure!(
            !words.iter().any(|word| ["|", "&&", ";", ">"].contains(&word.as_str())),
            "give one command; an opt is followed by the llc beside it, which gets the options that it knows"
        );
        words.drain(..words.iter().take_while(|word| ["$", "ccache"].contains(&word.as_str())).count());
        let mut toolchain = words.first().is_some_and(|word| !word.starts_with('-')).then(|| words.remove(0));
        let kind = match &toolchain {
            Some(name) => CompilerKind::by_name(name.as_ref()),
            None => language.map_or(CompilerKind::Clang, CompilerKind::usual_for),
        };
        if let Some(name) = toolchain.as_mut().filter(|_| kind == CompilerKind::Rustc)
            && words.first().is_some_and(|word| word.starts_with('+'))
        {
            *name = chosen_rustc(name, &words.remove(0))?;
        }

        let file_name = toolchain.as_deref().and_then(|name| name.rsplit('/').next());
        let mut triple = file_name.filter(|name| arch_of(name).is_some()).map(str::to_owned);
        // To llc, `-march` names an architecture.
        let is_llvm_tool = matches!(kind, CompilerKind::Opt | CompilerKind::Llc);
        let names_a_triple = |name: &str| {
            TRIPLE_OPTIONS.contains(&name) || is_llvm_tool && name.trim_start_matches('-') == "march"
        };
        let is_source = |word: &str| {
            let language = Language::of(word.as_ref()).filter(|_| !word.starts_with(['-', '@']));
            SOURCE_WORDS.contains(&word) || language.is_some_and(|language| language != Language::Object)
        };
        let (mut flags, mut rest) = (Vec::new(), with_values(&words));
        while let Some(flag) = rest.next() {
            let (name, value) =
                flag[0].split_once('=').map_or((&*flag[0], None), |(name, value)| (name, Some(value)));
            if OUTPUT_OPTIONS.contains(&name) || names_a_triple(name) {
                let value = value.or_else(|| Some(&rest.next()?[0]));
                let value = value.with_context(|| format!("{name} lacks its value"))?;
                triple = names_a_triple(name).then(|| value.to_owned()).or(triple);
            } else if ["-m32", "-mx32", "-m16"].contains(&name) {
                bail!("{name} is not for a 64-bit architecture, and payoff runs no other");
            } else if !OUTPUT_SWITCHES.contains(&name) && !is_source(&flag[0]) {
                flags.extend_from_slice(flag);
            }
        }
        Ok(Self { toolchain, kind, flags: dialect::joined(kind, &flags), triple })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_payoff_supplies_is_taken_out() {
        for (line, flags, triple) in [
            ("$ clang++ -O2 -S -o - a.cpp -target aarch64-linux-gnu", "-O2", Some("aarch64-linux-gnu")),
            (
                "clang --target=riscv64 -include pre.c -mllvm -c -c",
                "-include pre.c -mllvm -c",
                Some("riscv64"),
            ),
            ("cross/aarch64-linux-gnu-gcc-12 -O3 extra.o", "-O3 extra.o", Some("aarch64-linux-gnu-gcc-12")),
            ("llc -march=arm64 -mattr +sve -filetype=asm < %s", "-mattr=+sve", Some("arm64")),
            ("opt -S -passes='default<O2>' in.ll -o out.ll", "-passes=default<O2>", None),
            ("rustc -C opt-level=3 --emit asm --crate-type=lib a.rs", "-Copt-level=3", None),
            ("-O2 -march=rv64gcv", "-O2 -march=rv64gcv", None),
        ] {
            let command = Command::parse(line, None).unwrap();
            assert_eq!(
                (command.flags.join(" "), command.triple.as_deref()),
                (flags.to_owned(), triple),
                "{line}"
            );
        }
    }

    #[test]
    fn what_cannot_be_run_is_refused() {
        for (line, why) in [
            ("opt -O2 | llc", "one command"),
            ("clang -m32", "64-bit"),
            ("clang -target", "lacks its value"),
            ("clang -DA='", "quote"),
        ] {
            assert!(Command::parse(line, None).is_err_and(|error| error.to_string().contains(why)), "{line}");
        }
    }
}
