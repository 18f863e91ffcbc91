//! A pasted file, and the two ways in which it is compiled.

use std::path::Path;

use anyhow::{Result, bail};
use payoff_host::command::Tool;
use payoff_host::home;
use payoff_model::language::Language;
use payoff_model::target::Target;
use payoff_toolchain::build::front_end;
use payoff_toolchain::compiler::CompilerKind;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub file: &'a Path,
    /// Without one, all that the sides compile differently are compared.
    pub function: Option<&'a str>,
    /// These two are the baseline's.
    pub toolchain: Option<&'a str>,
    pub flags: &'a [String],
    pub head_toolchain: Option<&'a str>,
    pub head_flags: &'a [String],
    /// The one that the file is read for, and its inputs tried on.
    pub target: &'a Target,
    pub other_targets: &'a [Target],
    pub trials: &'a Trials,
}

/// Whether the code is run here, to choose its inputs.
pub enum Trials {
    /// These words go before an executable of the target.
    Under(Vec<String>),
    /// It must not or cannot run here.
    Impossible,
    /// Its driver will be neither built nor saved.
    Needless,
}

impl Trials {
    pub fn launcher(&self) -> Result<&[String]> {
        match self {
            Self::Under(words) => Ok(words),
            Self::Impossible => bail!("it cannot run here"),
            Self::Needless => bail!("nothing is to run"),
        }
    }
}

impl<'a> Subject<'a> {
    /// Each side's toolchain and flags.
    pub fn sides(&self) -> [(Option<&'a str>, &'a [String]); 2] {
        [(self.toolchain, self.flags), (self.head_toolchain, self.head_flags)]
    }

    pub fn has_gcc_side(&self) -> bool {
        let names = self.sides().into_iter().filter_map(|(toolchain, _)| toolchain);
        names.map(|name| CompilerKind::by_name(name.as_ref())).any(|kind| kind == CompilerKind::Gcc)
    }

    /// A clang or a flang that reads a source as the baseline does.
    pub fn reader(&self, language: Language) -> Result<Tool> {
        front_end::reader(self.toolchain, self.flags, self.target, language, Path::new("."), &home::cache()?)
    }

    /// A clang for payoff's own C and for IR, with a side's choice of instructions and libraries and nothing else.
    pub fn plain_clang(&self, (toolchain, flags): (Option<&str>, &[String])) -> Result<Tool> {
        let starts = ["-m", "--sysroot=", "--gcc-", "-stdlib="];
        let is_kept = |(place, flag): &(usize, &String)| {
            let is_value = *place > 0 && ["-mllvm", "-Xclang"].contains(&flags[place - 1].as_str());
            !is_value && *flag != "-mllvm" && starts.iter().any(|start| flag.starts_with(start))
        };
        let kept = Vec::from_iter(flags.iter().enumerate().filter(is_kept).map(|(_, flag)| flag.clone()));
        let (toolchain, kept) = match toolchain.map(|name| CompilerKind::by_name(name.as_ref())) {
            None | Some(CompilerKind::Clang | CompilerKind::Gcc) => (toolchain, kept),
            Some(_) => (None, Vec::new()),
        };
        let clang =
            front_end::reader(toolchain, &kept, self.target, Language::C, Path::new("."), &home::cache()?)?;
        Ok(clang.args(["-w", "-Qunused-arguments"]))
    }

    /// The same, set to link a static executable of this IR.
    pub fn linker(&self, ir: &str) -> Result<Tool> {
        let mut clang = self.plain_clang(self.sides()[0])?.args(["-static", "-fuse-ld=lld"]);
        let lld = payoff_toolchain::compiler::Toolchain::resolve(None, Path::new("."), &home::cache()?)?
            .linker()?;
        clang = clang.arg(format!("--ld-path={}", lld.display()));
        clang = clang.args(payoff_toolchain::build::flags::for_linking(self.target, self.flags)).arg("-lm");
        if ["@_Z", "@__cxa_", "@__gxx_"].iter().any(|start| ir.contains(start)) {
            clang = clang.arg(if self.flags.iter().any(|flag| flag == "-stdlib=libc++") {
                "-lc++"
            } else {
                "-lstdc++"
            });
        }
        if ir.contains("@_Fortran") {
            clang = clang.args(front_end::flang_runtime(self.toolchain, self.target, &home::cache()?)?);
        }
        if Language::of(self.file) == Some(Language::Rust) {
            clang = clang.args(front_end::rust_runtime(self.toolchain, self.target, &home::cache()?)?);
        }
        Ok(clang)
    }
}
