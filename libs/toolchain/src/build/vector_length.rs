//! The lengths of scalable vectors that a command, or a module of IR, takes for granted.

use std::ops::RangeInclusive;

use payoff_model::arch::Arch;
use payoff_model::cores;
use payoff_model::failure::Fault;
use payoff_model::target::Target;

/// The words of a module's text that say what its functions assume.
pub fn words_of_ir(ir: &str) -> Vec<String> {
    let attributed = ir.lines().filter(|line| line.starts_with("attributes ") || line.starts_with("define "));
    let assumptions = attributed.flat_map(|line| {
        let features = line.split_once("\"target-features\"=\"").and_then(|(_, rest)| rest.split('"').next());
        let range = line.split_once("vscale_range(").and_then(|(_, rest)| rest.split(')').next());
        let scales =
            range.map(|range| range.split_once(',').unwrap_or((range, range))).map(|(least, most)| {
                [format!("-mvscale-min={}", least.trim()), format!("-mvscale-max={}", most.trim())]
            });
        features.map(|list| format!("-mattr={list}")).into_iter().chain(scales.into_iter().flatten())
    });
    assumptions.collect()
}

/// In bits, as any kind of compiler spells them.
pub fn assumed(arch: Arch, words: &[String]) -> RangeInclusive<u32> {
    let after = |marks: &[&str]| {
        let options = words.iter().filter(|word| word.starts_with(['-', '+']));
        let rests = options.flat_map(|word| marks.iter().flat_map(|mark| word.split(mark).skip(1)));
        Vec::from_iter(rests)
    };
    // Zero means that there is no limit.
    let largest = |marks: &[&str], ending: &str| {
        let number = |rest: &str| {
            let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            digits.parse::<u32>().ok().filter(|&number| number > 0 && rest.starts_with(ending))
        };
        after(marks).into_iter().filter_map(number).max()
    };
    let scale_bits = if arch == Arch::Riscv64 { 64 } else { 128 };
    let scaled = |mark: &str| largest(&[mark], "").map(|scale| scale.saturating_mul(scale_bits));
    // An Arm core's name promises no length to the compiler.
    let of_core = after(&["-mcpu=", "target-cpu="]).pop().and_then(cores::isa_of);
    let of_core = of_core.filter(|isa| isa.arch == Arch::Riscv64).and_then(|isa| isa.vector_bits);
    let stated = largest(&["-vector-bits=", "-vector-bits-min="], "");
    let least = [largest(&["+zvl", "_zvl"], "b"), scaled("-mvscale-min="), stated, of_core];
    let least = least.into_iter().flatten().max().unwrap_or(0);

    let exact = after(&["-vector-bits="]).pop().and_then(|value| match value {
        "zvl" => Some(least.max(128)),
        _ => value.parse().ok(),
    });
    let most = [scaled("-mvscale-max="), largest(&["-vector-bits-max="], ""), exact];
    least..=most.into_iter().flatten().min().unwrap_or(u32::MAX)
}

/// Code built for longer vectors than it runs on computes nonsense, which would pass for a miscompile.
pub fn check(target: &Target, words: &[String]) -> Result<(), Fault> {
    let Some(bits) =
        target.vector_bits.or((!target.method.has_real_core()).then(|| target.emulated_vector_bits()))
    else {
        return Ok(());
    };
    let range = assumed(target.arch, words);
    if range.contains(&bits) {
        return Ok(());
    }
    let assumed = bits.clamp(*range.start(), *range.end().max(range.start()));
    Err(Fault::unsupported(format!(
        "the flags assume vectors of {assumed} bits, but target `{}` has {bits}; set its `vector_bits`",
        target.name
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_spelling_gives_the_lengths() {
        const ANY: u32 = u32::MAX;
        for (arch, line, lengths) in [
            (Arch::Riscv64, "-target-feature +zvl128b -target-feature -zvl512b", 128..=ANY),
            (Arch::Riscv64, "-mvscale-min=4 -mvscale-max=0", 256..=ANY),
            (Arch::Riscv64, "-march=rv64gcv_zvl256b -mrvv-vector-bits=zvl", 256..=256),
            (Arch::Riscv64, "-Ctarget-feature=+v,+zvl512b", 512..=ANY),
            (Arch::Riscv64, "-mcpu=sifive-x280", 512..=ANY),
            (Arch::Riscv64, "-riscv-v-vector-bits-min=256 -riscv-v-vector-bits-max=512", 256..=512),
            (Arch::Aarch64, "-msve-vector-bits=512", 512..=512),
            (Arch::Aarch64, "-msve-vector-bits=256+", 256..=ANY),
            (Arch::Aarch64, "-mcpu=a64fx -msve-vector-bits=scalable dir_zvl512b/a.c", 0..=ANY),
        ] {
            assert_eq!(assumed(arch, &shlex::split(line).unwrap()), lengths, "{line}");
        }
        let ir = "attributes #0 = { vscale_range(2,2) \"target-features\"=\"+sve\" }";
        assert_eq!(assumed(Arch::Aarch64, &words_of_ir(ir)), 256..=256);
    }
}
