//! On x86, how a wide vector is passed depends on the extensions that a function is compiled for.

use anyhow::{Result, ensure};
use payoff_model::arch::Arch;
use payoff_model::language::Language;

use crate::module::Module;
use crate::signature::{Prototype, Type};
use crate::subject::Subject;

const SSE_BYTES: usize = 16;

fn widest(prototype: &Prototype) -> usize {
    let types = || prototype.parameters.iter().map(|(_, of)| of).chain(&prototype.returns);
    let has = |bytes: &usize| {
        types().any(|of| of.holds(&|part| matches!(part, Type::Vector { .. }) && part.bytes() >= *bytes))
    };
    [128, 64, 32].into_iter().find(has).unwrap_or(SSE_BYTES)
}

/// The extension that the driver needs, to pass the vectors of the function `symbol` and its stubs as both sides do.
pub fn extension<'a>(
    subject: &Subject<'_>,
    module: &Module<'_>,
    language: Language,
    symbol: &str,
    prototypes: impl Iterator<Item = &'a Prototype>,
) -> Result<Option<&'static str>> {
    let bytes = prototypes.map(widest).max().unwrap_or(SSE_BYTES);
    if bytes <= SSE_BYTES || language == Language::Rust {
        return Ok(None);
    }
    // C puts a vector that fits no register in memory, and the IR splits it among several.
    let too_wide = "it takes or returns a vector that is wider than the registers; add -mavx2 or -mavx512f to both sides on x86";
    if subject.target.arch != Arch::X86_64 {
        ensure!(language != Language::Ir, too_wide);
        return Ok(None);
    }
    let width = |has: &dyn Fn(&str) -> bool| {
        [("avx512f", 64), ("avx", 32)].into_iter().find(|(name, own)| *own <= bytes && has(name))
    };
    let mut widths = Vec::new();
    for side in subject.sides() {
        let macros = subject.plain_clang(side)?.args(["-dM", "-E", "-x", "c", "/dev/null"]).stdout_text()?;
        widths.push(width(&|name| macros.contains(&format!("__{}__", name.to_uppercase()))));
    }
    let attributes =
        module.functions.get(symbol).map(|function| module.attributes(function)).unwrap_or_default();
    let own = width(&|name| {
        attributes.contains(&format!("+{name},")) || attributes.contains(&format!("+{name}\""))
    });
    let is_by_attribute = own.is_some() && own != widths[0];
    ensure!(
        is_by_attribute || widths[0] == widths[1],
        "the two sides pass its vectors in different registers; give both the same -mavx2 or -mavx512f, or pass pointers"
    );
    let chosen = own.or(widths[0]);
    ensure!(
        chosen.is_some_and(|(_, own)| own == bytes) || language != Language::Ir && !subject.has_gcc_side(),
        too_wide
    );
    Ok(chosen.map(|(name, _)| name))
}
