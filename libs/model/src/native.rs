//! Spells out `-march=native` for a core that is not the builder's, from what its kernel reports.

use crate::arch::Arch;
use crate::machine::Machine;

/// The flags that switch on `extensions`, and no others.
pub fn isa_flags(machine: &Machine, extensions: &[&str]) -> Vec<String> {
    let joined = |separator: char| {
        extensions.iter().flat_map(|name| [separator].into_iter().chain(name.chars())).collect::<String>()
    };
    match machine.arch {
        Arch::X86_64 => ["arch=x86-64"].iter().chain(extensions).map(|name| format!("-m{name}")).collect(),
        Arch::Aarch64 => vec![format!("-march=armv8-a{}", joined('+'))],
        Arch::Riscv64 => {
            let vectors = machine.vector_bits.map(|bits| format!("v_zvl{bits}b")).unwrap_or_default();
            vec![format!("-march=rv64gc{vectors}{}", joined('_'))]
        }
    }
}

pub fn is_native(flag: &str) -> bool {
    // rustc's `-C` may be a word of its own.
    matches!(flag, "-march=native" | "-mcpu=native" | "-mtune=native") || flag.ends_with("target-cpu=native")
}

/// Replaces `native` in `flags`. The replacements go first, where any other flag overrides them.
pub fn spell_out(flags: &[String], isa: Vec<String>, tuning: Option<String>) -> Vec<String> {
    let last = |prefix: &str| flags.iter().rfind(|flag| flag.starts_with(prefix)).map(|flag| is_native(flag));
    let (march, mcpu) = (last("-march="), last("-mcpu="));
    let wants_isa = march.or(mcpu) == Some(true);
    let wants_tuning = last("-mtune=").or(mcpu).or(march) == Some(true);
    // A flag that `native` overrode must not come back to life.
    let is_outdone = |flag: &str| {
        is_native(flag)
            || wants_isa && flag.starts_with("-march=")
            || mcpu == Some(true) && flag.starts_with("-mcpu=")
            || wants_tuning && flag.starts_with("-mtune=")
    };
    let kept: Vec<_> = flags.iter().filter(|flag| !is_outdone(flag)).cloned().collect();
    let isa = isa.into_iter().filter(|_| wants_isa);
    isa.chain(tuning.filter(|_| wants_tuning)).chain(kept).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn native_gives_way_exactly_where_clang_would_override_it() {
        let words = |line: &str| -> Vec<String> { line.split_whitespace().map(str::to_owned).collect() };
        for (flags, expected) in [
            ("-O2 -march=native", "-march=ISA -mtune=CORE -O2"),
            ("-mno-avx2 -march=native", "-march=ISA -mtune=CORE -mno-avx2"),
            ("-march=native -march=x86-64-v2", "-march=x86-64-v2"),
            ("-march=x86-64-v2 -march=native", "-march=ISA -mtune=CORE"),
            ("-march=native -mtune=generic", "-march=ISA -mtune=generic"),
            ("-mtune=generic -mtune=native", "-mtune=CORE"),
            ("-mcpu=native -march=armv8-a", "-mtune=CORE -march=armv8-a"),
            ("-mcpu=cortex-a53 -mcpu=native", "-march=ISA -mtune=CORE"),
        ] {
            let spelled = super::spell_out(&words(flags), words("-march=ISA"), Some("-mtune=CORE".into()));
            assert_eq!(spelled.join(" "), expected, "{flags}");
        }
    }
}
