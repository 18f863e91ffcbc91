//! What a source file holds, by its name.

use std::fmt;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    Fortran,
    Rust,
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
            "rs" => Some(Self::Rust),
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

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::C => "C",
            Self::Cpp => "C++",
            Self::Fortran => "Fortran",
            Self::Rust => "Rust",
            Self::Ir => "LLVM IR",
            Self::Assembly | Self::PreprocessedAssembly => "assembly",
            Self::Object => "machine code",
        })
    }
}
