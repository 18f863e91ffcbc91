//! Adds what a command for RISC-V needs to be accepted, and to be linked with Linux's C library.

use std::path::Path;

use anyhow::{Result, ensure};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;

use super::command::Command;
use crate::build::flags::triple;
use crate::compiler::{CompilerKind, locate};

const EXPERIMENTAL: &str = "-menable-experimental-extensions";
/// The order in which `-march` must list them.
const LETTERS: &str = "iemafdgqlcbkjtpvh";

/// The flag with the float registers that Linux passes arguments in, if it lacks them.
fn with_floats(flag: &str) -> Option<String> {
    if ["-mabi=lp64", "-mabi=lp64f"].contains(&flag) {
        return Some("-mabi=lp64d".into());
    }
    let isa = flag.strip_prefix("-march=rv64")?;
    let (letters, rest) = isa.split_at(isa.find(|c| !LETTERS.contains(c)).unwrap_or(isa.len()));
    let implies_them = letters.contains(['d', 'g', 'v']) || rest.split('_').any(|name| name == "d");
    let wider = String::from_iter(LETTERS.chars().filter(|&c| letters.contains(c) || "fd".contains(c)));
    (!implies_them && !rest.starts_with(char::is_numeric)).then(|| format!("-march=rv64{wider}{rest}"))
}

fn has_floats(source: &str) -> bool {
    let mut words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.any(|word| ["float", "double", "_Float16", "half", "real"].contains(&word))
}

/// What one release of clang takes as it stands, an earlier one may call experimental.
fn is_experimental(command: &Command, isa: &str) -> bool {
    let Ok(clang) = locate(command.toolchain.as_deref(), Path::new(".")) else { return false };
    let asked = Tool::new(clang).args([&triple(Arch::Riscv64), isa, "-fsyntax-only", "-x", "c", "/dev/null"]);
    asked.run().is_err_and(|error| error.to_string().contains(EXPERIMENTAL))
}

/// Gives a line for each thing that it changed. Without a `source`, nothing shows that floats do not matter.
pub fn complete(command: &mut Command, source: Option<&str>) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for flag in &mut command.flags {
        let Some(wider) = with_floats(flag) else { continue };
        ensure!(
            source.is_some_and(|source| !has_floats(source)),
            "{flag} keeps floats out of registers, and Linux's C library cannot be linked with such code; use {wider}"
        );
        notes.push(format!("using {wider} in place of {flag}, as Linux's C library needs"));
        *flag = wider;
    }
    let isa = command.flags.iter().rfind(|flag| flag.starts_with("-march=rv"));
    if let Some(isa) = isa.filter(|_| command.kind == CompilerKind::Clang)
        && !command.flags.iter().any(|flag| flag == EXPERIMENTAL)
        && is_experimental(command, isa)
    {
        let name = command.toolchain.as_deref().unwrap_or("clang");
        notes.push(format!("adding {EXPERIMENTAL}, which {name} needs for {isa}"));
        command.flags.push(EXPERIMENTAL.into());
    }
    Ok(notes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(line: &str, source: &str) -> String {
        let mut command = Command::parse(line, None).unwrap();
        complete(&mut command, Some(source))
            .map_or_else(|error| error.to_string(), |_| command.flags.join(" "))
    }

    #[test]
    fn a_command_gets_what_linux_and_its_release_need() {
        for (line, expected) in [
            ("gcc -march=rv64imac_zbb -mabi=lp64", "-march=rv64imafdc_zbb -mabi=lp64d"),
            ("gcc -march=rv64gc -mabi=lp64d", "-march=rv64gc -mabi=lp64d"),
            ("clang-19 -march=rva23u64", "-march=rva23u64 -menable-experimental-extensions"),
            ("clang-22 -march=rva23u64", "-march=rva23u64"),
        ] {
            assert_eq!(completed(line, "int floating;"), expected);
        }
    }

    #[test]
    fn code_with_floats_is_not_given_other_instructions() {
        assert!(completed("gcc -march=rv64im", "double x;").ends_with("use -march=rv64imfd"));
    }
}
