//! The architectures that payoff builds for.

use crate::keyword::keyword_enum;

keyword_enum!(Arch, "architecture", {
    X86_64 = "x86_64" | "x86-64" | "amd64",
    Aarch64 = "aarch64" | "arm64",
    Riscv64 = "riscv64",
});
