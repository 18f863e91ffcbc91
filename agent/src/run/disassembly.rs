//! Turns the bytes of executed instructions into text.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::execution::{Execution, Site};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::failure::Fault;
use payoff_toolchain::compiler;

const RV64GC: &str = "+m,+a,+f,+d,+c";
const RISCV_EXTENSIONS: &str = "+v,+zba,+zbb,+zbc,+zbs,+zbkb,+zbkx,+zk,+zks,+zfh,+zfa,+zcb,\
    +zicond,+zicbom,+zicbop,+zicboz,+zihintpause,+zvfh,+zvbb,+zvbc,+zvkn,+zvks,+zvkg,+zfbfmin,+zvfbfwma,\
    +zawrs,+zimop,+zcmop,+zihintntl,+zabha,+zacas";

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

/// llvm-mc's output for a text.
fn convert(llvm_mc: Tool, arch: Arch, features: &str, input: &[u8]) -> Result<String> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(input)?;
    let llvm_mc = llvm_mc.arg(file.path()).args([format!("-triple={arch}"), format!("-mattr={features}")]);
    llvm_mc.stdout_text().map_err(without_reproducer)
}

fn disassemble(llvm_mc: Tool, arch: Arch, input: &[u8]) -> Result<Vec<String>> {
    let features = match arch {
        Arch::X86_64 => "",
        Arch::Aarch64 => "+all",
        Arch::Riscv64 => &format!("{RV64GC},{RISCV_EXTENSIONS}"),
    };
    let output = convert(llvm_mc.arg("--disassemble"), arch, features, input)?;
    Ok(output.lines().filter_map(|line| tidy(line, arch)).collect())
}

/// The text of the instruction that `bytes` begin with, if llvm-mc is there and knows it.
pub(super) fn first_instruction(arch: Arch, bytes: &[u8]) -> Option<String> {
    // An alias would hide that an instruction is a compressed one.
    let llvm_mc = Tool::new(locate()?).args((arch == Arch::Riscv64).then_some("-M=no-aliases"));
    // In brackets, bytes must be whole instructions. On x86, where the first one ends is not known.
    let lengths = if arch == Arch::X86_64 { 1 } else { bytes.len() }..=bytes.len();
    lengths.into_iter().find_map(|length| {
        let input = format!("{:?}", &bytes[..length]);
        disassemble(llvm_mc.clone(), arch, input.as_bytes()).ok()?.pop()
    })
}

/// The extension that an Arm or RISC-V instruction belongs to, unless it is of plain Armv8 or RV64GC.
pub(super) fn extension(arch: Arch, instruction: &str) -> Option<String> {
    let llvm_mc = locate()?;
    let assemble = |features: &str| convert(Tool::new(&llvm_mc), arch, features, instruction.as_bytes());
    if arch == Arch::Aarch64 {
        let refusal = assemble("").err()?.to_string();
        return Some(
            refusal.split_once("instruction requires: ")?.1.split_whitespace().next()?.to_uppercase(),
        );
    }
    // Here the assembler's refusal does not always have the name.
    assemble(RV64GC).err()?;
    let needed = RISCV_EXTENSIONS.split(',').find(|each| assemble(&format!("{RV64GC},{each}")).is_ok())?;
    Some(needed[1..2].to_uppercase() + &needed[2..])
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
        let lines = disassemble(Tool::new(llvm_mc), arch, &input)?;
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
