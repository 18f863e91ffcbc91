//! The rules for a target.

use super::common::{Checked, check_events, check_flags, check_name, require};
use crate::arch::Arch;
use crate::cores;
use crate::problem::Problem;
use crate::target::Target;

const MOST_SELECTORS: usize = 32;

fn check_model(index: usize, target: &Target) -> Checked {
    let Some(model) = target.method.modelled_core() else { return Ok(()) };
    let path: &[&dyn ToString] = &[&"target", &index, &"model"];
    let is_name = model.starts_with(|c: char| c.is_ascii_alphabetic())
        && model.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    require(
        is_name && !["native", "help"].contains(&model),
        path,
        "`model` names one core, as -mcpu does, such as \"znver3\"",
    )?;
    let Some(core) = cores::isa_of(model) else { return Ok(()) };
    require(
        core.arch == target.arch,
        path,
        &format!("{model} is a core for {}, not {}", core.arch, target.arch),
    )?;
    let own =
        core.vector_bits.map_or("no scalable vectors".to_owned(), |bits| format!("vectors of {bits} bits"));
    require(
        target.vector_bits.is_none() || target.vector_bits == core.vector_bits,
        &[&"target", &index, &"vector_bits"],
        &format!("{model} has {own}, and its model holds for no other length; leave `vector_bits` out"),
    )
}

fn check_selectors(index: usize, target: &Target) -> Checked {
    let hardware = target.method.hardware().cloned().unwrap_or_default();
    for (key, words) in hardware.selectors().into_iter().chain([("labels", &target.labels[..])]) {
        let path: &[&dyn ToString] = &[&"target", &index, &key];
        require(words.len() <= MOST_SELECTORS, path, &format!("list at most {MOST_SELECTORS}"))?;
        words.iter().try_for_each(|word| check_name(word, path))?;
    }
    check_events(&hardware.counters, &[&"target", &index, &"counters"])
}

pub fn check(index: usize, target: &Target) -> Checked {
    require(
        target.method.evidence().is_paired(),
        &[&"target", &index, &"evidence"],
        "only `payoff import` makes imported evidence",
    )?;
    check_selectors(index, target)?;
    check_flags(&target.flags, &[&"target", &index, &"flags"])?;
    check_model(index, target)?;
    let Some(bits) = target.vector_bits else { return Ok(()) };
    let path: &[&dyn ToString] = &[&"target", &index, &"vector_bits"];
    let most = match target.arch {
        Arch::X86_64 => {
            return Err(Problem::new(
                path,
                "x86_64 has no scalable vectors; choose a width with -mprefer-vector-width=",
            ));
        }
        Arch::Aarch64 => 2048,
        Arch::Riscv64 => 1024,
    };
    require(
        bits.is_power_of_two() && (128..=most).contains(&bits),
        path,
        &format!("`vector_bits` on {} is a power of two from 128 to {most}", target.arch),
    )
}
