//! Finds a compiler and its companions, and identifies them by content.

mod files;
mod kind;
mod locate;
mod probe;
mod recent;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexSet;
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::build::ToolchainIdentity;
use payoff_model::failure::Fault;
use payoff_model::language::Language;

pub use self::files::fingerprint;
use self::files::{key_of, library_newer_than, with_libraries};
pub use self::kind::CompilerKind;
pub use self::locate::{installed, locate};
use self::probe::Probed;
pub use self::probe::{planned_command, real_rustc};

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub identity: ToolchainIdentity,
    pub kind: CompilerKind,
    /// Of its own version, which is LLVM's except for GCC and rustc.
    pub major: u32,
    /// What it compiles for, unless it is told otherwise.
    own_triple: String,
    /// The compiler itself, which `identity.path` may only wrap.
    compiler: PathBuf,
    /// The compiler and the libraries that it loads.
    files: Vec<PathBuf>,
}

/// The compiler that a variant's `toolchain` means for a language, before any choice of its companions.
pub fn locate_for(name: Option<&str>, language: Language, folder: &Path) -> Result<PathBuf, Fault> {
    let (program, advice) = match (name, CompilerKind::usual_for(language)) {
        (None, CompilerKind::Flang) => ("flang", "install flang-22, or name gfortran as the compiler"),
        (None, CompilerKind::Rustc) => ("rustc", "rustup installs it"),
        _ => return locate(name, folder),
    };
    let newest = installed(program).into_iter().next();
    newest.ok_or_else(|| Fault::tool(format!("no {program} is on PATH; {advice}")))
}

impl Toolchain {
    pub fn resolve(name: Option<&str>, folder: &Path, cache: &Cache) -> Result<Self> {
        Self::at(locate(name, folder)?, folder, cache)
    }

    /// The one that compiles a language for an architecture. A clang stands for the flang beside it and the reverse,
    /// and a GCC for its cross compilers.
    pub fn for_source(
        name: Option<&str>,
        language: Language,
        arch: Arch,
        folder: &Path,
        cache: &Cache,
    ) -> Result<Self> {
        let named = Self::at(locate_for(name, language, folder)?, folder, cache)?;
        let (kind, usual) = (named.kind, CompilerKind::usual_for(language));
        let path = match (kind, usual) {
            (CompilerKind::Gcc, _) if kind.compiles(language) => return named.gcc_for(language, arch, cache),
            _ if kind.compiles(language) => return Ok(named),
            (CompilerKind::Clang, CompilerKind::Flang) => named.companion("flang")?,
            (CompilerKind::Flang, CompilerKind::Clang) => named.companion("clang")?,
            _ => bail!(Fault::unsupported(format!("{kind} does not compile {language}; {usual} does"))),
        };
        Self::at(path, folder, cache)
    }

    /// The named compiler if it is a clang, and otherwise the newest clang.
    pub fn clang_for(name: Option<&str>, folder: &Path, cache: &Cache) -> Result<Self> {
        let named = Self::resolve(name, folder, cache)?;
        if named.kind == CompilerKind::Clang { Ok(named) } else { Self::resolve(None, folder, cache) }
    }

    /// Fails unless it is a clang. `what` is the subject of "needs clang".
    pub fn require_clang(&self, what: &str) -> Result<(), Fault> {
        if self.kind == CompilerKind::Clang {
            return Ok(());
        }
        let (path, kind) = (self.identity.path.display(), self.kind);
        Err(Fault::unsupported(format!("{what} needs clang, and {path} is {kind}")))
    }

    fn at(path: PathBuf, folder: &Path, cache: &Cache) -> Result<Self> {
        // rustup chooses a release by the folder, so its choice is kept.
        let is_rustc = CompilerKind::by_name(&path) == CompilerKind::Rustc;
        let real = is_rustc.then(|| real_rustc(&Tool::new(&path).within(folder))).transpose()?;
        let path = real.filter(|real| real.is_file()).unwrap_or(path);
        if let Some(known) = recent::recall(&path, cache) {
            return Ok(known);
        }
        let Probed { kind, version, major, triple, programs } = probe::probe(&path)?;
        let files = programs.iter().map(|program| with_libraries(program)).collect::<Result<Vec<_>>>()?;
        let files = Vec::from_iter(IndexSet::<PathBuf>::from_iter(files.concat()));
        let fingerprint = Self::fingerprint(&path, &files, cache)?;
        let toolchain = Self {
            identity: ToolchainIdentity { version, path, fingerprint },
            kind,
            major,
            own_triple: triple,
            compiler: programs[0].clone(),
            files,
        };
        recent::remember(&toolchain);
        Ok(toolchain)
    }

    fn is_made_for(&self, arch: Arch) -> bool {
        self.own_triple.starts_with(arch.as_str())
    }

    /// A GCC has one architecture. Its cross compilers have its name after a triple, as `aarch64-linux-gnu-gcc-12`.
    fn gcc_for(self, language: Language, arch: Arch, cache: &Cache) -> Result<Self> {
        let path = &self.identity.path;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let package = |program: &str, is_native: bool| {
            if is_native { program.to_owned() } else { format!("{program}-{arch}-linux-gnu") }
        };
        let is_native = arch == payoff_host::machine::host_arch()?;
        let gcc = if self.is_made_for(arch) {
            self
        } else {
            let cross = path.with_file_name(format!("{arch}-linux-gnu-{name}"));
            if !cross.is_file() {
                let (own, wanted, package) = (&self.own_triple, cross.display(), package("gcc", is_native));
                bail!(Fault::tool(format!(
                    "{name} compiles only for {own}, and there is no {wanted}; install {package}, or name a GCC for {arch}"
                )));
            }
            Self::at(cross, Path::new("."), cache)?
        };
        let (part, program) = match language {
            Language::Cpp => ("cc1plus", "g++"),
            Language::Fortran => ("f951", "gfortran"),
            _ => return Ok(gcc),
        };
        if gcc.compiler.with_file_name(part).is_file() {
            return Ok(gcc);
        }
        let (path, package) = (gcc.identity.path.display(), package(program, is_native));
        bail!(Fault::tool(format!("{path} was installed without {language}; install {package}")))
    }

    fn fingerprint(path: &Path, files: &[PathBuf], cache: &Cache) -> Result<String> {
        Ok(cache::key(&(cache.hash_file(path)?, key_of(files, cache)?)))
    }

    /// Fails if the compiler was rebuilt under us: its output would be filed under its old contents.
    pub fn ensure_unchanged(&self, cache: &Cache) -> Result<()> {
        let now = Self::fingerprint(&self.identity.path, &self.files, cache)?;
        anyhow::ensure!(
            now == self.identity.fingerprint,
            "{} changed during the build",
            self.compiler.display()
        );
        Ok(())
    }

    /// Whether it is named as `clang++` or `g++` is, which take every source for C++.
    pub fn is_named_for_cpp(&self) -> bool {
        self.identity.path.file_name().is_some_and(|name| name.to_string_lossy().contains("++"))
    }

    pub fn program(&self) -> Tool {
        Tool::new(&self.identity.path)
    }

    /// For a clang. Under any name, it then takes a source's language from its ending.
    pub fn clang(&self) -> Tool {
        self.program().args(self.is_named_for_cpp().then_some("--driver-mode=gcc"))
    }

    /// The command, told to compile for Linux on an architecture.
    pub fn for_arch(&self, arch: Arch) -> Tool {
        // A clang finds its configuration file, sysroot and runtimes by its own spelling of the triple.
        let is_own = self.is_made_for(arch) && self.own_triple.contains("-linux");
        let triple = if is_own { self.own_triple.clone() } else { format!("{arch}-linux-gnu") };
        let program = if self.kind == CompilerKind::Clang { self.clang() } else { self.program() };
        program.args(match self.kind {
            CompilerKind::Clang | CompilerKind::Flang => Some(format!("--target={triple}")),
            CompilerKind::Opt | CompilerKind::Llc => Some(format!("-mtriple={triple}")),
            CompilerKind::Gcc => None,
            CompilerKind::Rustc if is_own => None,
            CompilerKind::Rustc => {
                let extensions = if arch == Arch::Riscv64 { "gc" } else { "" };
                Some(format!("--target={arch}{extensions}-unknown-linux-gnu"))
            }
        })
    }

    /// A tool of the same LLVM, such as `opt`.
    pub fn companion(&self, name: &str) -> Result<PathBuf, Fault> {
        Some(self.compiler.with_file_name(name)).filter(|tool| tool.is_file()).ok_or_else(|| {
            let (compiler, major) = (self.compiler.display(), self.major);
            Fault::tool(format!("there is no {name} beside {compiler}; build it, or install llvm-{major}"))
        })
    }

    /// This LLVM's own lld. Under `-flto` it holds the optimizer and the code generator, so no other will do.
    pub fn link_time_optimizer(&self) -> Result<PathBuf, Fault> {
        let lld = self.companion("ld.lld").map_err(|_| {
            Fault::tool(format!(
                "-flto needs the lld of the same LLVM, and there is no ld.lld beside {}; \
                 add lld to LLVM_ENABLE_PROJECTS and build it, or install lld-{}",
                self.compiler.display(),
                self.major
            ))
        })?;
        match library_newer_than(&lld) {
            Some(library) => Err(Fault::tool(format!(
                "{} is older than {}, so -flto would not run your latest change; build lld too",
                lld.display(),
                library.display()
            ))),
            None => Ok(lld),
        }
    }

    /// Many LLVM builds leave lld out, and any lld will do.
    pub fn linker(&self) -> Result<PathBuf, Fault> {
        let linker = self.companion("ld.lld").ok().or_else(|| installed("ld.lld").into_iter().next());
        linker.ok_or_else(|| Fault::tool(format!("no ld.lld was found; install lld-{}", self.major)))
    }
}
