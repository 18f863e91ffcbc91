//! Names the instruction that raised a SIGILL, and its extension.

use std::fmt;

use payoff_model::arch::Arch;

use super::disassembly;

/// How the harness's handler, and the QEMU plugin's report of a program, begin the line that has its bytes in hex.
const INTRODUCTIONS: [&str; 2] = ["illegal instruction: ", "last "];
const TRAPS: [&str; 5] = ["ud1", "ud2", "udf", "unimp", "c.unimp"];
/// The first byte of every AVX-512 instruction on vectors.
const EVEX: u8 = 0x62;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Illegal {
    /// The compiler put it there to stop the program.
    Trap(String),
    /// Its text, or its bytes where llvm-mc is missing or cannot read them.
    Instruction { text: String, extension: Option<String> },
    /// The process did not say.
    Unknown,
}

impl Illegal {
    /// `last_words` are a kernel's stderr, or the plugin's report of a program.
    pub fn identify(arch: Arch, last_words: &[u8]) -> Self {
        let last_words = String::from_utf8_lossy(last_words);
        let hex = last_words.lines().rev().find_map(|line| {
            let hex = INTRODUCTIONS.iter().find_map(|start| line.strip_prefix(start))?;
            let bytes = hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).ok());
            Some((hex, bytes.collect::<Option<Vec<_>>>()?))
        });
        let Some((hex, bytes)) = hex else { return Self::Unknown };
        let text = disassembly::first_instruction(arch, &bytes);
        let extension = match arch {
            Arch::X86_64 => (bytes[0] == EVEX).then(|| "AVX-512".to_owned()),
            Arch::Aarch64 | Arch::Riscv64 => {
                text.as_ref().and_then(|text| disassembly::extension(arch, text))
            }
        };
        match text {
            Some(text) if TRAPS.iter().any(|trap| text.starts_with(trap)) => Self::Trap(text),
            text => Self::Instruction { text: text.unwrap_or_else(|| format!("bytes {hex}")), extension },
        }
    }
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trap(text) => write!(f, "the trap `{text}`"),
            Self::Instruction { text, extension: Some(extension) } => {
                write!(f, "`{text}`, an instruction of {extension}")
            }
            Self::Instruction { text, extension: None } => write!(f, "`{text}`"),
            Self::Unknown => write!(f, "a trap, or an instruction that the processor lacks"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_is_named_with_its_extension() {
        for (arch, bytes, expected) in [
            (Arch::Riscv64, "33 55 b5 0e", "`czero.eqz a0, a0, a1`, an instruction of Zicond"),
            (Arch::Riscv64, "61 9d", "`c.zext.b a0`, an instruction of Zcb"),
            (Arch::Riscv64, "57 24 85 4a", "`vbrev.v v8, v8`, an instruction of Zvbb"),
            (Arch::Riscv64, "00 00", "the trap `c.unimp`"),
            (Arch::Riscv64, "ff ff ff ff", "`bytes ff ff ff ff`"),
            (Arch::Aarch64, "00 80 21 45", "`match p0.b, p0/z, z0.b, z1.b`, an instruction of SVE2"),
            (Arch::Aarch64, "00 00 00 00", "the trap `udf #0`"),
            (Arch::X86_64, "62 f1 7c 48 58 c0 c3", "`vaddps %zmm0, %zmm0, %zmm0`, an instruction of AVX-512"),
            (Arch::X86_64, "0f 0b 90", "the trap `ud2`"),
        ] {
            let log = format!("printed\nillegal instruction: {bytes}\nqemu: uncaught target signal 4\n");
            assert_eq!(Illegal::identify(arch, log.as_bytes()).to_string(), expected);
        }
        assert_eq!(Illegal::identify(Arch::X86_64, b"last of the output"), Illegal::Unknown);
    }
}
