//! The architectures that generated loops run on.

use std::fmt;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// With AVX2.
    X86_64,
    /// With SVE of this many bits.
    Aarch64(u32),
    /// With V of this many bits.
    Riscv64(u32),
}

impl Machine {
    pub const ALL: &[Self] = &[Self::X86_64, Self::Aarch64(256), Self::Riscv64(256)];

    pub fn clang_flags(self) -> [&'static str; 2] {
        match self {
            Self::X86_64 => ["--target=x86_64-linux-gnu", "-march=x86-64-v3"],
            Self::Aarch64(_) => ["--target=aarch64-linux-gnu", "-march=armv8.2-a+sve+bf16"],
            Self::Riscv64(_) => ["--target=riscv64-linux-gnu", "-march=rv64gcv"],
        }
    }

    pub fn command(self, executable: &Path) -> Command {
        let (emulator, cpu) = match self {
            Self::X86_64 if cfg!(target_arch = "x86_64") => return Command::new(executable),
            Self::X86_64 => ("qemu-x86_64", "max".to_owned()),
            Self::Aarch64(bits) => ("qemu-aarch64", format!("max,sve{bits}=on")),
            // Agnostic lanes are filled with ones, so that code which relies on them goes wrong.
            Self::Riscv64(bits) => (
                "qemu-riscv64",
                format!("rv64,v=true,vlen={bits},vext_spec=v1.0,rvv_ta_all_1s=on,rvv_ma_all_1s=on"),
            ),
        };
        let mut command = Command::new(emulator);
        command.args(["-cpu", &cpu]).arg(executable);
        command
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::X86_64 => write!(formatter, "x86_64"),
            Self::Aarch64(bits) => write!(formatter, "aarch64-{bits}"),
            Self::Riscv64(bits) => write!(formatter, "riscv64-{bits}"),
        }
    }
}
