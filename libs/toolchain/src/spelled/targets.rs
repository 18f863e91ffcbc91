//! Chooses the targets for two commands.

use anyhow::{Result, bail};
use indexmap::IndexSet;
use payoff_model::arch::Arch;
use payoff_model::cores;
use payoff_model::evidence::Method;
use payoff_model::language::Language;
use payoff_model::target::Target;

use super::command::{Command, arch_of};
use super::hints::{Hints, facts_of_core};
use super::riscv;
use crate::build::{dialect, vector_length};

/// The counted target of an architecture that can run all of these.
fn counted(arch: Arch, all: &[Hints], host: Arch) -> Result<Target> {
    let least = all.iter().map(|hints| *vector_length::assumed(arch, &hints.words).start()).max();
    // Vectors of 128 bits are the shortest, and so tell nothing of the length that was meant.
    let bits = least.filter(|&bits| bits > 128).or_else(|| all.iter().find_map(|hints| hints.core_bits));
    let most = all.iter().map(|hints| *vector_length::assumed(arch, &hints.words).end()).min();
    let bits = bits.unwrap_or(0).min(most.unwrap_or(u32::MAX)).max(128);
    let name = match (arch, all.iter().any(|hints| hints.is_scalable)) {
        (Arch::X86_64, _) => "x86-64".into(),
        (Arch::Aarch64, false) => "neon".into(),
        (Arch::Aarch64, true) => format!("sve-{bits}"),
        (Arch::Riscv64, false) => "rv64gc".into(),
        (Arch::Riscv64, true) => format!("rvv-{bits}"),
    };
    Target::named(&name, host).map_err(anyhow::Error::msg)
}

/// Beside the names that a sweep knows: an architecture or triple, and any core that clang knows.
fn named(name: &str, all: &[Hints], host: Arch) -> Result<Target> {
    Target::named(name, host).or_else(|why| {
        let core = name.to_lowercase();
        if let Some((arch, _, vector_bits)) = facts_of_core(&core).filter(|_| arch_of(&core).is_none()) {
            let target = Target::new(&core, arch, Method::Modelled { core: core.clone() });
            return Ok(Target { flags: vec![format!("-mtune={core}")], vector_bits, ..target });
        }
        arch_of(&core).map_or_else(|| Err(anyhow::Error::msg(why)), |arch| counted(arch, all, host))
    })
}

/// A target's vectors would otherwise be switched on for a side that was written without them.
fn keep_scalar(command: &mut Command, arch: Arch) {
    let [core, isa] = dialect::core_options(command.kind);
    let is_riscv = arch == Arch::Riscv64;
    command.flags.push(if command.kind.takes_driver_flags() {
        format!("{isa}{}", if is_riscv { "rv64gc" } else { "armv8-a" })
    } else {
        format!("{core}{}", if is_riscv { "generic-rv64" } else { "generic" })
    });
}

/// The targets with these `names`, or without any, those that the commands and the `source` ask for.
/// A modelled one is then never the first. The commands get what they need to run there.
pub fn targets(
    names: &[String],
    commands: &mut [Command; 2],
    source: Option<(&str, Language)>,
    host: Arch,
    note: &dyn Fn(&str),
) -> Result<Vec<Target>> {
    let targets = chosen(names, commands, source, host, note)?;
    let mut notes = IndexSet::new();
    for command in commands.iter_mut().filter(|_| targets.iter().all(|target| target.arch == Arch::Riscv64)) {
        notes.extend(riscv::complete(command, source.map(|(text, _)| text))?);
    }
    for line in &notes {
        note(line);
    }
    Ok(targets)
}

fn chosen(
    names: &[String],
    commands: &mut [Command; 2],
    source: Option<(&str, Language)>,
    host: Arch,
    note: &dyn Fn(&str),
) -> Result<Vec<Target>> {
    let mut all = commands.iter().map(Hints::of_command).collect::<Result<Vec<_>>>()?;
    let asked = all.iter().find_map(|hints| hints.arch.clone());
    if let [Some((first, why)), Some((second, why_not))] = [&all[0].arch, &all[1].arch]
        && first != second
    {
        bail!("`{why}` is for {first} and `{why_not}` for {second}, but both sides run on one machine");
    }
    for triple in commands.iter().filter_map(|command| command.triple.as_ref()) {
        if ["apple", "darwin", "windows"].iter().any(|system| triple.contains(system)) {
            note(&format!("building for Linux in place of {triple}"));
        }
    }
    // A command or a target overrides a source's triple.
    match source.map(|(text, language)| Hints::of_source(text, language)).transpose() {
        Err(error) if asked.is_none() && names.is_empty() => return Err(error),
        hints => all.extend(hints.ok().flatten()),
    }

    if !names.is_empty() {
        let targets = names.iter().map(|name| named(name, &all, host)).collect::<Result<Vec<_>>>()?;
        if let Some((arch, why)) = asked
            && let Some(other) = targets.iter().find(|target| target.arch != arch)
        {
            bail!(
                "`{why}` is for {arch}, but target `{}` is {}; leave out one of them",
                other.name,
                other.arch
            );
        }
        return Ok(targets);
    }
    let Some((arch, why)) = all.iter().find_map(|hints| hints.arch.clone()).filter(|(arch, _)| *arch != host)
    else {
        return Ok(vec![Target::native(host)]);
    };
    let mut targets = vec![counted(arch, &all, host)?];
    note(&format!("`{why}` is for {arch}, so the target is {}; --target chooses another", targets[0].name));
    let source_needs_vectors = all.get(2).is_some_and(|hints| hints.is_scalable);
    if targets[0].vector_bits.is_some() && !source_needs_vectors {
        let plain = commands.iter_mut().zip(&all).filter(|(_, hints)| !hints.has_own_isa);
        plain.for_each(|(command, _)| keep_scalar(command, arch));
    }
    // Tuning for a core seldom shows in a count.
    let core = all[0]
        .core
        .as_ref()
        .filter(|core| all[1].core.as_ref() == Some(core) && all[0].has_own_isa && all[1].has_own_isa);
    if let Some(core) = core.filter(|core| cores::isa_of(core).is_some()) {
        let modelled = named(core, &all, host)?;
        targets.extend(
            (modelled.emulated_vector_bits() == targets[0].emulated_vector_bits()).then_some(modelled),
        );
    }
    Ok(targets)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The targets' names and then the head's flags, or the error.
    fn choose(lines: [&str; 2], source: &str, names: &[&str]) -> String {
        let mut commands = lines.map(|line| Command::parse(line, None).unwrap());
        let language = if source.starts_with('#') { Language::C } else { Language::Ir };
        let names = Vec::from_iter(names.iter().map(ToString::to_string));
        match targets(&names, &mut commands, Some((source, language)), Arch::X86_64, &|_| ()) {
            Ok(targets) => {
                let names = Vec::from_iter(targets.into_iter().map(|target| target.name));
                format!("{}: {}", names.join(" "), commands[1].flags.join(" "))
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_command_chooses_the_target_that_can_run_it() {
        for (line, expected) in [
            ("clang -O2", "native"),
            ("clang -march=znver3 -target x86_64-pc-linux-gnu", "native"),
            ("clang -mcpu=native", "native"),
            ("clang -target aarch64-linux-gnu", "neon"),
            ("clang --target=arm64-apple-macos -mcpu=apple-m1", "neon apple-m1"),
            ("clang -march=armv9-a", "sve-128"),
            ("clang -march=armv9-a+nosve", "neon"),
            ("gcc -march=armv8.2-a+sve -msve-vector-bits=512", "sve-512"),
            ("clang -mcpu=neoverse-v1", "sve-256 neoverse-v1"),
            ("clang -mcpu=neoverse-v2 -msve-vector-bits=256", "sve-256"),
            ("riscv64-linux-gnu-gcc", "rv64gc"),
            ("clang -march=rva22u64", "rv64gc"),
            ("clang -march=rva22u64_v", "rvv-128"),
            ("clang -march=rva23u64", "rvv-128"),
            ("clang -march=rv64gcv_zvl512b", "rvv-512"),
            ("clang -mcpu=spacemit-x60", "rvv-256 spacemit-x60"),
            ("clang -mcpu=sifive-x390", "rvv-1024"),
            ("llc -mtriple=riscv64 -mattr=+v,+zvl256b", "rvv-256"),
            ("rustc --target aarch64-unknown-linux-gnu -C target-feature=+sve", "sve-128"),
        ] {
            assert_eq!(choose([line; 2], "", &[]).split(':').next(), Some(expected), "{line}");
        }
    }

    #[test]
    fn sides_sources_and_names_must_agree() {
        let arm_ir = "target triple = \"aarch64-unknown-linux-gnu\"";
        for (lines, source, names, expected) in [
            (["clang -march=rv64gcv", "clang -O2"], "", &[][..], "rvv-128: -O2 -march=rv64gc"),
            (["clang", "clang -O2"], "#include <riscv_vector.h>", &[], "rvv-128: -O2"),
            (["clang", "clang -O2"], "#include <arm_neon.h>\n#include <immintrin.h>", &[], "native: -O2"),
            (["clang", "clang -O2"], "#ifdef __ARM_NEON\n#include <arm_neon.h>\n#endif", &[], "native: -O2"),
            (["opt -O1", "opt -O2"], arm_ir, &[], "neon: -O2"),
            (["opt -O1", "opt -O2"], arm_ir, &["native"], "native: -O2"),
            (["clang", "clang -O2"], "", &["arm64", "apple-m1"], "neon apple-m1: -O2"),
            (["clang", "clang"], "", &["neon-256"], "unknown target"),
            (["clang -mcpu=a64fx", "clang"], "", &["native"], "`a64fx` is for aarch64, but target `native`"),
            (["clang -target aarch64", "clang -march=rv64gc"], "", &[], "`aarch64` is for aarch64 and"),
            (["clang -target wasm32", "clang"], "", &[], "`wasm32` is not for"),
            (["clang -march=rv32imac", "clang"], "", &[], "`rv32imac` is not for"),
        ] {
            let chosen = choose(lines, source, names);
            assert!(chosen.starts_with(expected), "{lines:?} {source} {names:?}: {chosen}");
        }
    }
}
