//! Where code runs and how it is judged there, and the targets that have a name of their own.

use crate::arch::{Arch, RecordedArch};
use crate::cores::{self, Isa};
use crate::evidence::{Hardware, Method};
use crate::text::{nearest, unknown};

#[derive(Clone, Debug, PartialEq)]
pub struct Target<A = Arch> {
    pub name: String,
    pub arch: A,
    pub flags: Vec<String>,
    pub vector_bits: Option<u32>,
    pub method: Method,
    /// Only an agent that has them all may run it.
    pub labels: Vec<String>,
}

/// A target of a recorded sweep, which may have been imported.
pub type RecordedTarget = Target<RecordedArch>;

const NATIVE: &str = "native";
/// The length of emulated vectors, unless one is asked for.
const USUAL_BITS: u32 = 128;

/// Counted targets, by name. A scalable one takes its length as a suffix, as in `rvv-256`.
const COUNTED: &[(&str, Isa)] = &[
    ("neon", cores::ARM_V8_2),
    ("sve", cores::sve(USUAL_BITS)),
    ("rvv", cores::rvv(USUAL_BITS)),
    ("rv64gc", cores::RV64GC),
    ("x86-64", cores::X86_V3),
];

impl<A> Target<A> {
    pub fn new(name: &str, arch: A, method: Method) -> Self {
        Self { name: name.to_owned(), arch, flags: Vec::new(), vector_bits: None, method, labels: Vec::new() }
    }

    pub fn with_arch<B>(self, arch: B) -> Target<B> {
        let Self { name, arch: _, flags, vector_bits, method, labels } = self;
        Target { name, arch, flags, vector_bits, method, labels }
    }

    fn modelled_isa(&self) -> Option<Isa> {
        cores::isa_of(self.method.modelled_core()?)
    }

    /// The length that the target states, or else that of the core it models.
    pub fn vector_length(&self) -> Option<u32> {
        self.vector_bits.or_else(|| self.modelled_isa()?.vector_bits)
    }
}

impl From<Target> for RecordedTarget {
    fn from(target: Target) -> Self {
        let arch = RecordedArch::Known(target.arch);
        target.with_arch(arch)
    }
}

impl TryFrom<RecordedTarget> for Target {
    type Error = &'static str;

    fn try_from(target: RecordedTarget) -> Result<Self, Self::Error> {
        match target.arch {
            RecordedArch::Known(arch) => Ok(target.with_arch(arch)),
            RecordedArch::Unknown => Err("only an imported target's architecture can be unknown"),
        }
    }
}

impl Target {
    /// Timed on any machine of this architecture.
    pub fn native(arch: Arch) -> Self {
        Self::new(NATIVE, arch, Method::Timed(Hardware::default()))
    }

    /// `native`, a counted target, or a core to model. Sweep files and `payoff compare` share these names.
    pub fn named(name: &str, host: Arch) -> Result<Self, String> {
        let name = name.to_lowercase();
        if name == NATIVE {
            return Ok(Self::native(host));
        }
        if let Some(isa) = cores::isa_of(&name) {
            let modelled = Self::new(&name, isa.arch, Method::Modelled { core: name.clone() });
            return Ok(Self { flags: vec![format!("-mtune={name}")], ..modelled });
        }
        let counted = |(family, isa): &(&str, Isa)| {
            let vector_bits = match name.strip_prefix(family)? {
                "" => isa.vector_bits,
                suffix => Some(isa.vector_bits.and(suffix.strip_prefix('-')?.parse().ok())?),
            };
            Some(Self { vector_bits, ..Self::new(&name, isa.arch, Method::PluginCount) })
        };
        COUNTED.iter().find_map(counted).ok_or_else(|| {
            let spelled =
                |(family, isa): &(&str, Isa)| format!("{family}{}", isa.vector_bits.map_or("", |_| "-BITS"));
            let counted: Vec<_> = COUNTED.iter().map(spelled).collect();
            let core = nearest(&name, cores::names()).unwrap_or("spacemit-x60");
            let valid = [NATIVE].into_iter().chain(counted.iter().map(String::as_str)).chain([core]);
            unknown("target", &name, &Vec::from_iter(valid)) + "; other cores go by their -mcpu names too"
        })
    }

    /// The vector length that an emulator gives this target.
    pub fn emulated_vector_bits(&self) -> u32 {
        self.vector_length().unwrap_or(USUAL_BITS)
    }

    /// What the code is built for, when the flags do not say.
    pub fn default_isa(&self) -> Isa {
        self.modelled_isa().unwrap_or(match (self.arch, self.vector_length()) {
            (Arch::X86_64, _) => cores::X86_V3,
            (Arch::Aarch64, None) => cores::ARM_V8_2,
            (Arch::Aarch64, Some(bits)) => cores::sve(bits),
            (Arch::Riscv64, None) if self.method.modelled_core().is_some() => cores::RV64GC,
            (Arch::Riscv64, _) => cores::rvv(self.emulated_vector_bits()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_architecture_evidence_and_vector_length() {
        for (name, expected) in [
            ("native", "x86_64 measured None"),
            ("NEON", "aarch64 counted None"),
            ("rv64gc", "riscv64 counted None"),
            ("x86-64", "x86_64 counted None"),
            ("sve", "aarch64 counted Some(128)"),
            ("rvv-256", "riscv64 counted Some(256)"),
            ("spacemit-x60", "riscv64 modelled Some(256)"),
        ] {
            let target = Target::named(name, Arch::X86_64).unwrap();
            assert_eq!(
                format!("{} {} {:?}", target.arch, target.method.evidence(), target.vector_length()),
                expected
            );
        }
        for name in ["neon-256", "rvv256", "rvv-", "spacemit"] {
            assert!(Target::named(name, Arch::X86_64).unwrap_err().starts_with("unknown target"), "{name}");
        }
    }
}
