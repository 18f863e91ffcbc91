//! The architectures that payoff builds for.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyword::keyword_enum;

keyword_enum!(Arch, "architecture", {
    X86_64 = "x86_64" | "x86-64" | "amd64",
    Aarch64 = "aarch64" | "arm64",
    Riscv64 = "riscv64",
});

/// The architecture behind a recorded result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RecordedArch {
    /// It was imported from a file that does not say.
    #[serde(rename = "unknown")]
    Unknown,
    #[serde(untagged)]
    Known(Arch),
}

impl fmt::Display for RecordedArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.pad("unknown architecture"),
            Self::Known(arch) => arch.fmt(f),
        }
    }
}
