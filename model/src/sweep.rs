//! What a sweep file says.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::param::{Axis, Range};
use crate::program::{Program, ProgramSection, SuiteSection};

/// An enum that is written as one of a few words, and read in any case.
macro_rules! keyword_enum {
    ($(#[$doc:meta])* $name:ident, $what:literal, { $($case:ident = $word:literal $(| $alias:literal)*),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $name {
            $(#[serde(rename = $word)] $case),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$case => $word),+ }
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(word: String) -> Result<Self, String> {
                match word.trim().to_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$case),)+
                    _ => Err($crate::text::unknown($what, &word, &[$($word),+])),
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                word.to_owned().try_into()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use keyword_enum;

keyword_enum!(Arch, "architecture", {
    X86_64 = "x86_64" | "x86-64" | "amd64",
    Aarch64 = "aarch64" | "arm64",
    Riscv64 = "riscv64",
});

keyword_enum!(
    /// Where a number comes from. Kinds are never mixed in one figure.
    Evidence, "evidence", {
    Measured = "measured",
    Counted = "counted",
    Modelled = "modelled" | "modeled",
    Imported = "imported",
});

keyword_enum!(
    /// What counts a `counted` target's instructions.
    Counter, "counter", {
    Plugin = "plugin",
    Pmu = "pmu",
});

impl Evidence {
    pub fn metric(self) -> &'static str {
        match self {
            Self::Measured | Self::Imported => "time_ns",
            Self::Counted => "instructions",
            Self::Modelled => "cycles",
        }
    }

    /// Completes "speedup in ...".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Measured => "measured time per call",
            Self::Counted => "counted instructions per call, not time",
            Self::Modelled => "modelled cycles per call, not measured",
            Self::Imported => "another tool's figures, unpaired",
        }
    }

    pub fn is_emulated(self) -> bool {
        matches!(self, Self::Counted | Self::Modelled)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    pub name: String,
    /// The history that its results belong to, and their place in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Counter events to record beside the default ones.
    #[serde(default)]
    pub counters: Vec<String>,
    /// Each point gets builds of its own, guided by a profile of that point.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pgo: bool,
    #[serde(rename = "kernel", default)]
    pub kernels: Vec<Kernel>,
    /// This and the next become kernels, once their files have been read.
    #[serde(rename = "program", default, skip_serializing)]
    pub programs: Vec<ProgramSection>,
    #[serde(rename = "suite", default, skip_serializing)]
    pub suites: Vec<SuiteSection>,
    #[serde(rename = "variant", default)]
    pub variants: Vec<Variant>,
    #[serde(rename = "target", default)]
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub name: String,
    pub source: PathBuf,
    pub driver: PathBuf,
    #[serde(default)]
    pub params: IndexMap<String, Axis>,
    /// How a point gives its `trip_count` and `branch_probability`, for learning a policy.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub features: IndexMap<String, String>,
    /// For the kernel and its driver alike, such as `-DELEMENT=short`.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Relative difference allowed in float outputs.
    #[serde(default)]
    pub tolerance: f64,
    #[serde(default)]
    pub absolute_tolerance: f64,
    /// For the set-up, and for each block of calls.
    #[serde(default = "Kernel::default_timeout")]
    pub timeout_seconds: f64,
    #[serde(default = "Kernel::default_memory")]
    pub memory_mb: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
}

impl Kernel {
    pub fn new(name: &str, source: PathBuf, driver: PathBuf) -> Self {
        Self {
            name: name.to_owned(),
            source,
            driver,
            params: IndexMap::new(),
            features: IndexMap::new(),
            flags: Vec::new(),
            tolerance: 0.0,
            absolute_tolerance: 0.0,
            timeout_seconds: Self::default_timeout(),
            memory_mb: Self::default_memory(),
            program: None,
        }
    }

    fn default_timeout() -> f64 {
        10.0
    }

    pub(crate) fn default_memory() -> u32 {
        2048
    }

    /// The parameter given as a range, if there is one.
    pub fn searched(&self) -> Option<(&str, &Range)> {
        self.params.iter().find_map(|(name, axis)| match axis {
            Axis::Search(range) => Some((name.as_str(), range)),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub name: String,
    pub toolchain: Option<String>,
    #[serde(default)]
    pub flags: Vec<String>,
    pub passes: Option<String>,
    #[serde(default)]
    pub transforms: Vec<String>,
    pub policy: Option<PathBuf>,
    #[serde(default)]
    pub sources: IndexMap<String, PathBuf>,
    /// The targets that this variant applies to; all of them if absent.
    pub targets: Option<Vec<String>>,
    #[serde(default)]
    pub target_flags: IndexMap<String, Vec<String>>,
}

impl Variant {
    pub fn applies_to(&self, target: &Target) -> bool {
        self.targets.as_ref().is_none_or(|names| names.contains(&target.name))
    }

    pub fn source_of<'a>(&'a self, kernel: &'a Kernel) -> &'a Path {
        self.sources.get(&kernel.name).unwrap_or(&kernel.source)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    pub arch: Arch,
    #[serde(default)]
    pub flags: Vec<String>,
    pub vector_bits: Option<u32>,
    #[serde(default = "Target::default_evidence")]
    pub evidence: Evidence,
    /// The core whose llvm-mca scheduling model gives modelled evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "counted_by")]
    pub counter: Option<Counter>,
    /// This and the rest select the agents that may run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub core: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub governor: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}

impl Target {
    fn default_evidence() -> Evidence {
        Evidence::Measured
    }

    pub fn native(arch: Arch) -> Self {
        Self {
            name: "native".into(),
            arch,
            flags: Vec::new(),
            vector_bits: None,
            evidence: Evidence::Measured,
            model: None,
            counter: None,
            core: None,
            features: Vec::new(),
            governor: None,
            counters: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn uses_qemu_user(&self) -> bool {
        self.evidence.is_emulated() && self.counter != Some(Counter::Pmu)
    }

    /// The vector length that an emulator gives this target.
    pub fn emulated_vector_bits(&self) -> u32 {
        self.vector_length().unwrap_or(128)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Fortran,
    Ir,
    Assembly,
    PreprocessedAssembly,
    Object,
}

impl Language {
    pub fn of(source: &Path) -> Option<Self> {
        match source.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "C" | "CC" | "CPP" | "CXX" => Some(Self::Cpp),
            "f" | "F" | "for" | "f90" | "F90" | "f95" | "F95" | "f03" | "F03" | "f08" | "F08" => {
                Some(Self::Fortran)
            }
            "ll" | "bc" => Some(Self::Ir),
            "s" => Some(Self::Assembly),
            "S" => Some(Self::PreprocessedAssembly),
            "o" => Some(Self::Object),
            _ => None,
        }
    }

    pub fn is_machine_code(self) -> bool {
        matches!(self, Self::Assembly | Self::PreprocessedAssembly | Self::Object)
    }

    pub fn is_preprocessed(self) -> bool {
        matches!(self, Self::C | Self::Cpp | Self::PreprocessedAssembly)
    }
}
