//! Turns the bytes of executed instructions into text that llvm-mca reads back.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::execution::{Execution, Site};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::failure::Fault;
use payoff_toolchain::compiler;

const RISCV_EXTENSIONS: &str = "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs,+zbkb,+zbkx,+zk,+zks,+zfh,+zfa,+zcb,\
    +zicond,+zicbom,+zicbop,+zicboz,+zihintpause,+zvfh,+zvbb,+zvbc,+zvkn,+zvks,+zvkg,+zfbfmin,+zvfbfwma";

pub fn locate() -> Option<PathBuf> {
    compiler::installed("llvm-mc").into_iter().next()
}

/// Each encoding's text. An x86 prefix may stand on a line of its own.
pub struct Listing<'a>(HashMap<&'a [u8], String>);

/// A trap, which no finished call has run, to mark where each instruction's text ends.
fn separator(arch: Arch) -> (&'static [u8], &'static str) {
    match arch {
        Arch::X86_64 => (&[0x0f, 0x0b], "ud2"),
        Arch::Aarch64 => (&[0, 0, 0, 0], "udf #0"),
        Arch::Riscv64 => (&[0x73, 0x10, 0x00, 0xc0], "unimp"),
    }
}

/// Single spaces, with no comment or directive.
fn tidy(line: &str, arch: Arch) -> Option<String> {
    let code = line.split(if arch == Arch::Aarch64 { "//" } else { "#" }).next()?;
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    (!code.is_empty() && !code.starts_with('.')).then_some(code)
}

impl<'a> Listing<'a> {
    pub fn new(llvm_mc: &Path, arch: Arch, executions: &'a [Execution]) -> Result<Self> {
        let sites = executions.iter().flat_map(|execution| execution.sites.values());
        let encodings: BTreeSet<_> = sites.map(|site| site.bytes.as_slice()).collect();
        let (trap, trap_text) = separator(arch);
        let mut input = Vec::new();
        for bytes in encodings.iter().flat_map(|&bytes| [bytes, trap]) {
            writeln!(input, "{bytes:?}")?;
        }
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&input)?;
        let features = match arch {
            Arch::X86_64 => "",
            Arch::Aarch64 => "+all",
            Arch::Riscv64 => RISCV_EXTENSIONS,
        };
        let tool = Tool::new(llvm_mc).arg("--disassemble").arg(file.path());
        let output = tool.args([format!("-triple={arch}"), format!("-mattr={features}")]).stdout_text();
        let output = output.map_err(without_reproducer)?;
        let lines: Vec<_> = output.lines().filter_map(|line| tidy(line, arch)).collect();
        let texts = lines.split(|line| line == trap_text).filter(|text| !text.is_empty());
        let texts: Vec<_> = texts.map(|text| text.join("\n")).collect();
        if texts.len() != encodings.len() {
            return Err(Fault::no_figure("llvm-mc could not read every instruction that ran").into());
        }
        Ok(Self(encodings.into_iter().zip(texts).collect()))
    }

    pub fn text(&self, site: &Site) -> &str {
        &self.0[site.bytes.as_slice()]
    }
}

/// For a tool whose input was a temporary file, so that its command would not run again.
pub(super) fn without_reproducer(error: anyhow::Error) -> anyhow::Error {
    error.downcast::<Fault>().map_or_else(|error| error, |fault| Fault { reproduce: None, ..fault }.into())
}
