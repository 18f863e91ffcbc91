//! Asks a compiler what it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_host::command::Tool;
use payoff_model::failure::Fault;

use super::kind::CompilerKind;
use super::locate::leading_number;

pub(super) struct Probed {
    pub kind: CompilerKind,
    /// The line in which it says so.
    pub version: String,
    pub major: u32,
    /// What it compiles for, unless it is told otherwise.
    pub triple: String,
    /// The programs that do its work, which the command may only wrap. The main one is first.
    pub programs: Vec<PathBuf>,
}

/// What a driver of clang's or GCC's says under `-###`, and the words of the last command that it would run.
pub fn planned_command(driver: &Tool) -> Result<(String, Vec<String>)> {
    let report = String::from_utf8_lossy(&driver.clone().arg("-###").run()?.stderr).into_owned();
    let is_command = |line: &&str| line.starts_with(" \"") || line.starts_with(" /");
    let words = report.lines().rfind(is_command).and_then(shlex::split).ok_or_else(|| {
        let said = payoff_model::text::diagnostic(report.as_bytes());
        Fault::tool(format!("the compiler plans no command\n{said}")).shown_by(driver.line())
    })?;
    Ok((report, words))
}

fn unknown(path: &Path) -> Fault {
    Fault::tool(format!("{} is not clang, flang, GCC, rustc, opt or llc", path.display()))
}

/// The line that has one of `marks`, and the number after it.
fn version(report: &str, marks: &[&str]) -> Option<(String, u32)> {
    let number = |line: &str| marks.iter().find_map(|mark| leading_number(line.split_once(mark)?.1));
    report.lines().find_map(|line| Some((line.trim().to_owned(), number(line)?)))
}

fn field(report: &str, name: &str) -> String {
    report.lines().find_map(|line| line.trim().strip_prefix(name)).unwrap_or_default().to_owned()
}

fn real(program: &Path) -> Result<PathBuf> {
    program.canonicalize().with_context(|| format!("cannot find {}", program.display()))
}

/// Clang's driver or GCC's. `cc` may be either, so only its answer tells.
fn driver(path: &Path, language: &str) -> Result<Probed> {
    let asked = Tool::new(path).args(["-fsyntax-only", "-x", language, "/dev/null"]);
    let (report, command) = planned_command(&asked)?;
    let mut programs = vec![real(Path::new(&command[0]))?];
    let (kind, (version, major)) = match version(&report, &["lang version ", "flang-new version "]) {
        Some(found) if found.0.contains("flang") => (CompilerKind::Flang, found),
        Some(found) => (CompilerKind::Clang, found),
        None => {
            let others = ["cc1plus", "f951"].map(|name| programs[0].with_file_name(name));
            let assembler = Tool::new(path).arg("-print-prog-name=as").stdout_text()?;
            programs.extend(others.into_iter().filter(|program| program.is_file()));
            programs.extend(which::which(assembler.trim()));
            (CompilerKind::Gcc, version(&report, &["gcc version "]).ok_or_else(|| unknown(path))?)
        }
    };
    Ok(Probed { kind, version, major, triple: field(&report, "Target: "), programs })
}

/// The rustc itself, where `command` may be rustup's stand-in.
pub fn real_rustc(command: &Tool) -> Result<PathBuf> {
    let sysroot = command.clone().args(["--print", "sysroot"]).stdout_text()?;
    Ok(Path::new(sysroot.trim()).join("bin/rustc"))
}

fn rustc(path: &Path) -> Result<Probed> {
    let report = Tool::new(path).arg("-vV").stdout_text()?;
    let (version, major) = version(&report, &["rustc "]).ok_or_else(|| unknown(path))?;
    let version = format!("{version}, LLVM {}", field(&report, "LLVM version: "));
    let (triple, programs) = (field(&report, "host: "), vec![real(path)?]);
    Ok(Probed { kind: CompilerKind::Rustc, version, major, triple, programs })
}

fn llvm_tool(path: &Path, kind: CompilerKind) -> Result<Probed> {
    let report = Tool::new(path).arg("--version").stdout_text()?;
    let (version, major) = version(&report, &["LLVM version "]).ok_or_else(|| unknown(path))?;
    let mut programs = vec![real(path)?];
    if kind == CompilerKind::Opt {
        programs.extend(Some(programs[0].with_file_name("llc")).filter(|llc| llc.is_file()));
    }
    let triple = field(&report, "Default target: ");
    Ok(Probed { kind, version: format!("{kind} of {version}"), major, triple, programs })
}

pub(super) fn probe(path: &Path) -> Result<Probed> {
    match CompilerKind::by_name(path) {
        CompilerKind::Clang | CompilerKind::Gcc => driver(path, "c"),
        CompilerKind::Flang => driver(path, "f95"),
        CompilerKind::Rustc => rustc(path),
        kind @ (CompilerKind::Opt | CompilerKind::Llc) => llvm_tool(path, kind),
    }
}
