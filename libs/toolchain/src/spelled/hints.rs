//! What a command or a source says of the machine that it is for.

use std::path::Path;

use anyhow::{Context, Result};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::cores;
use payoff_model::language::Language;

use super::command::{Command, arch_of};
use crate::build::flags::triple;
use crate::build::{dialect, vector_length};
use crate::compiler::locate;

/// Headers and intrinsics that only one architecture has, and whether they need its scalable vectors.
const SIGNS: [(&str, Arch, bool); 9] = [
    ("arm_sve.h", Arch::Aarch64, true),
    ("arm_neon.h", Arch::Aarch64, false),
    ("@llvm.aarch64.sve.", Arch::Aarch64, true),
    ("@llvm.aarch64.", Arch::Aarch64, false),
    ("riscv_vector.h", Arch::Riscv64, true),
    ("@llvm.riscv.v", Arch::Riscv64, true),
    ("@llvm.riscv.", Arch::Riscv64, false),
    ("mmintrin.h", Arch::X86_64, false),
    ("@llvm.x86.", Arch::X86_64, false),
];

#[derive(Default)]
pub(super) struct Hints {
    /// With the words that say so.
    pub arch: Option<(Arch, String)>,
    /// As `-mcpu` names it.
    pub core: Option<String>,
    /// It chooses its own instructions, so a target adds none.
    pub has_own_isa: bool,
    /// It uses SVE or RISC-V V.
    pub is_scalable: bool,
    /// The length of its core's vectors.
    pub core_bits: Option<u32>,
    /// Those that may say how long its vectors are.
    pub words: Vec<String>,
}

/// A core's architecture, whether it has scalable vectors, and their length if that is known.
pub(super) fn facts_of_core(core: &str) -> Option<(Arch, bool, Option<u32>)> {
    if let Some(isa) = cores::isa_of(core) {
        return Some((isa.arch, isa.vector_bits.is_some(), isa.vector_bits));
    }
    // Every architecture has these.
    if ["native", "generic", "help"].contains(&core) {
        return None;
    }
    let clang = Tool::new(locate(None, Path::new(".")).ok()?);
    Arch::ALL.iter().find_map(|&arch| {
        let option = if arch == Arch::X86_64 { "-march" } else { "-mcpu" };
        let asked = clang.clone().args([triple(arch), format!("{option}={core}")]);
        let asked = asked.args((arch == Arch::Riscv64).then_some("-menable-experimental-extensions"));
        let macros = asked.args(["-dM", "-E", "-x", "c", "/dev/null"]).stdout_text().ok()?;
        let value = |name: &str| macros.lines().find_map(|line| line.strip_prefix(name)?.parse::<u32>().ok());
        let bits = value("#define __riscv_v_min_vlen ");
        Some((arch, bits.or(value("#define __ARM_FEATURE_SVE ")).is_some(), bits))
    })
}

fn tests_for_an_architecture(line: &str) -> bool {
    let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
    (directive.starts_with("if") || directive.starts_with("elif"))
        && ["__aarch64__", "__ARM_", "__riscv", "__x86_64__"].iter().any(|name| directive.contains(name))
}

fn has_scalable_feature(list: &str) -> bool {
    list.split(',').any(|name| name == "+v" || name.starts_with("+sve") || name.starts_with("+zve"))
}

/// The architecture of a value of `-march`, and whether it has scalable vectors.
fn facts_of_isa(isa: &str) -> Option<(Arch, bool)> {
    if isa.starts_with("armv8") || isa.starts_with("armv9") {
        let has_sve = isa.starts_with("armv9") || isa.contains("+sve");
        return Some((Arch::Aarch64, has_sve && !isa.split('+').any(|name| name == "nosve")));
    }
    let mut parts = isa.strip_prefix("rv")?.split('_');
    let first = parts.next().filter(|first| first.contains("64"))?;
    let has_v = first.contains('v') || first.starts_with("a23");
    Some((Arch::Riscv64, has_v || parts.any(|name| name == "v" || name.starts_with("zve"))))
}

fn arch_for(triple: &str) -> Result<(Arch, String)> {
    let arch =
        arch_of(triple).with_context(|| format!("`{triple}` is not for x86_64, aarch64 or riscv64"))?;
    Ok((arch, triple.to_owned()))
}

impl Hints {
    pub fn of_command(command: &Command) -> Result<Self> {
        let last = |start: &str| command.flags.iter().rev().find_map(|flag| flag.strip_prefix(start));
        let [core_option, features_option] = dialect::core_options(command.kind);
        let (cpu, features) = (last(core_option), last(features_option));
        let mut hints = Self {
            has_own_isa: cpu.or(features).is_some(),
            words: command.flags.clone(),
            arch: command.triple.as_deref().map(arch_for).transpose()?,
            ..Self::default()
        };
        let mut core = cpu.and_then(|cpu| cpu.split('+').next());
        let mut is_scalable = None;
        match features {
            Some(isa) if command.kind.takes_driver_flags() => match facts_of_isa(isa) {
                Some((arch, has_vectors)) => {
                    hints.arch.get_or_insert((arch, format!("-march={isa}")));
                    is_scalable = Some(has_vectors);
                }
                None if isa.starts_with("rv32") || isa.starts_with("armv") => drop(arch_for(isa)?),
                // x86 names its cores there.
                None => core = core.or(Some(isa)),
            },
            Some(list) if has_scalable_feature(list) => {
                let arch = if list.contains("+sve") { Arch::Aarch64 } else { Arch::Riscv64 };
                hints.arch.get_or_insert((arch, format!("{features_option}{list}")));
                is_scalable = Some(true);
            }
            _ => {}
        }
        let tuned = last("-mtune=").filter(|name| cores::isa_of(name).is_some());
        if let Some((name, (arch, has_vectors, bits))) =
            core.or(tuned).and_then(|name| Some((name, facts_of_core(name)?)))
        {
            hints.arch.get_or_insert((arch, name.to_owned()));
            let modifiers = cpu.unwrap_or_default();
            let has_vectors = core.is_some() && (has_vectors || modifiers.contains("+sve"));
            is_scalable.get_or_insert(has_vectors && !modifiers.contains("+nosve"));
            (hints.core, hints.core_bits) = (Some(name.to_owned()), bits);
        }
        Ok(Self { is_scalable: is_scalable.unwrap_or(false), ..hints })
    }

    pub fn of_source(text: &str, language: Language) -> Result<Self> {
        // A portable source tests for its architecture, or has the headers of several.
        let is_portable = text.lines().any(tests_for_an_architecture);
        let signs = Vec::from_iter(SIGNS.iter().filter(|(sign, ..)| !is_portable && text.contains(sign)));
        let sign = signs.first().filter(|(_, arch, _)| signs.iter().all(|(_, other, _)| other == arch));
        let mut hints = Self {
            arch: sign.map(|(sign, arch, _)| (*arch, (*sign).to_owned())),
            is_scalable: sign.is_some_and(|(.., is_scalable)| *is_scalable),
            ..Self::default()
        };
        if language == Language::Ir {
            let triple =
                text.lines().find_map(|line| line.trim().strip_prefix("target triple")?.split('"').nth(1));
            hints.arch = triple.filter(|triple| !triple.is_empty()).map(arch_for).transpose()?.or(hints.arch);
            hints.words = vector_length::words_of_ir(text);
            let mut lists = hints.words.iter().filter_map(|word| word.strip_prefix("-mattr="));
            hints.is_scalable |= text.contains("<vscale x ") || lists.any(has_scalable_feature);
        }
        Ok(hints)
    }
}
