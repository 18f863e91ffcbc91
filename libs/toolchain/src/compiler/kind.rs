//! The kinds of compiler that a variant may name, and what each can do.

use std::fmt;
use std::path::Path;

use payoff_model::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompilerKind {
    Clang,
    Flang,
    /// gcc, g++ or gfortran. Each drives all three languages.
    Gcc,
    Rustc,
    /// The llc beside it generates its code.
    Opt,
    Llc,
}

impl CompilerKind {
    /// What a program's name suggests, with any version or triple. One that says nothing is taken for a clang.
    pub fn by_name(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let mut words = name.split(['-', '.', '_']);
        let known = words.find_map(|word| match word {
            "clang" | "clang++" => Some(Self::Clang),
            "gcc" | "g++" | "gfortran" => Some(Self::Gcc),
            "rustc" => Some(Self::Rustc),
            "opt" => Some(Self::Opt),
            "llc" => Some(Self::Llc),
            _ => word.contains("flang").then_some(Self::Flang),
        });
        known.unwrap_or(Self::Clang)
    }

    /// The kind that a variant gets when it names none.
    pub fn usual_for(language: Language) -> Self {
        match language {
            Language::Fortran => Self::Flang,
            Language::Rust => Self::Rustc,
            _ => Self::Clang,
        }
    }

    pub fn compiles(self, language: Language) -> bool {
        match language {
            Language::C | Language::Cpp | Language::Assembly | Language::PreprocessedAssembly => {
                matches!(self, Self::Clang | Self::Gcc)
            }
            Language::Fortran => matches!(self, Self::Flang | Self::Gcc),
            Language::Ir => matches!(self, Self::Clang | Self::Opt | Self::Llc),
            Language::Rust => self == Self::Rustc,
            Language::Object => true,
        }
    }

    /// Whether it spells `-march=`, `-D`, `-l` and their like as clang does.
    pub fn takes_driver_flags(self) -> bool {
        match self {
            Self::Clang | Self::Flang | Self::Gcc => true,
            Self::Rustc | Self::Opt | Self::Llc => false,
        }
    }
}

impl fmt::Display for CompilerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Clang => "clang",
            Self::Flang => "flang",
            Self::Gcc => "GCC",
            Self::Rustc => "rustc",
            Self::Opt => "opt",
            Self::Llc => "llc",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::CompilerKind::{self, Clang, Flang, Gcc, Llc, Opt, Rustc};

    #[test]
    fn a_name_gives_its_kind_whatever_its_folder_version_or_triple() {
        for (name, kind) in [
            ("/opt/gcc/bin/clang++-19", Clang),
            ("clang-opt", Clang),
            ("build/bin/opt", Opt),
            ("llc-22", Llc),
            ("flang-new-19", Flang),
            ("x86_64-linux-gnu-g++-12", Gcc),
            ("stage1/bin/rustc", Rustc),
            ("wrapper.sh", Clang),
        ] {
            assert_eq!(CompilerKind::by_name(name.as_ref()), kind, "{name}");
        }
    }
}
