//! Finds a clang and its companions, and identifies them by content.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::build::ToolchainIdentity;
use payoff_model::failure::Fault;
use payoff_model::language::Language;

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub identity: ToolchainIdentity,
    pub major: u32,
    /// The compiler itself, which `identity.path` may only wrap.
    compiler: PathBuf,
    /// The compiler and the libraries that it loads.
    files: Vec<PathBuf>,
}

/// Every `NAME-<version>` on the path, newest first, and then plain `NAME`.
pub fn installed(name: &str) -> Vec<PathBuf> {
    let versioned = (10..60).rev().map(|major| format!("{name}-{major}"));
    versioned.chain([name.to_owned()]).filter_map(|name| which::which(name).ok()).collect()
}

/// The clang that a variant's `toolchain` means.
pub fn locate(name: Option<&str>, folder: &Path) -> Result<PathBuf, Fault> {
    let Some(name) = name else {
        return newest()
            .ok_or_else(|| Fault::tool("no clang is on PATH; `payoff doctor` says how to get one"));
    };
    let path = match (name.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => folder.join(name),
    };
    let on_path = (!name.contains('/')).then(|| which::which(name).ok()).flatten();
    let candidates = on_path.into_iter().chain([path.join("bin/clang"), path.join("clang"), path]);
    candidates.into_iter().find(|candidate| candidate.is_file()).ok_or_else(|| {
        let found: Vec<_> = installed("clang")
            .iter()
            .filter_map(|clang| Some(clang.file_name()?.display().to_string()))
            .collect();
        let found = if found.is_empty() { "none".to_owned() } else { found.join(", ") };
        Fault::tool(format!(
            "`{name}` is not a clang on PATH, a path to one, or an LLVM build (on PATH: {found})"
        ))
    })
}

fn newest() -> Option<PathBuf> {
    let clangs = installed("clang");
    // Only a plain `clang` has to be asked its version, and only against a numbered one.
    let (numbered, last) = (clangs.first()?, clangs.last()?);
    let major = |clang: &Path| {
        Tool::new(clang).arg("-dumpversion").stdout_text().ok().and_then(|text| leading_number(&text))
    };
    let plain_is_newer = numbered != last && last.ends_with("clang") && major(last) > major(numbered);
    Some(if plain_is_newer { last } else { numbered }.clone())
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The last command that clang would run, from the output of `-###`.
pub fn planned_command(clang: &Tool) -> Result<(String, Vec<String>)> {
    let report = String::from_utf8_lossy(&clang.clone().arg("-###").run()?.stderr).into_owned();
    let words = report.lines().rfind(|line| line.starts_with(" \"")).and_then(shlex::split);
    let words = words.ok_or_else(|| {
        Fault::tool(format!("clang plans no command\n{}", payoff_model::text::diagnostic(report.as_bytes())))
            .shown_by(clang.line())
    })?;
    Ok((report, words))
}

/// A program and the libraries that it loads.
fn with_libraries(program: &Path) -> Result<Vec<PathBuf>> {
    // `ldd` fails on a static executable or a script, and neither loads a library.
    let listing = match Tool::new("ldd").arg(program.canonicalize()?).stdout_text() {
        Err(error) if error.to_string().contains("not a dynamic executable") => String::new(),
        listing => listing?,
    };
    let libraries = listing.lines().filter_map(|line| {
        let (library, _address) = line.split(" => ").last()?.trim().rsplit_once(" (")?;
        library.contains('/').then(|| Path::new(library))
    });
    Ok([program].into_iter().chain(libraries).map(Path::to_owned).collect())
}

fn key_of(files: &[PathBuf], cache: &Cache) -> Result<String> {
    Ok(cache::key(&files.iter().map(|file| cache.hash_file(file)).collect::<Result<Vec<_>>>()?))
}

/// Identifies a program by its contents and those of the libraries that it loads.
pub fn fingerprint(program: &Path, cache: &Cache) -> Result<String> {
    key_of(&with_libraries(program)?, cache)
}

/// In an LLVM build folder, a part of the optimizer or of a back end that was built after `program` was linked.
fn library_newer_than(program: &Path) -> Option<PathBuf> {
    const PARTS: [&str; 13] = [
        "Core",
        "Analysis",
        "TransformUtils",
        "InstCombine",
        "ScalarOpts",
        "Vectorize",
        "ipo",
        "Passes",
        "LTO",
        "CodeGen",
        "SelectionDAG",
        "GlobalISel",
        "AsmPrinter",
    ];
    let build = program.parent()?.parent().filter(|folder| folder.join("CMakeCache.txt").exists())?;
    let modified = |path: &Path| path.metadata().and_then(|status| status.modified()).ok();
    let is_part = |path: &PathBuf| {
        let name =
            path.file_name().and_then(|name| name.to_str()?.strip_prefix("libLLVM")?.strip_suffix(".a"));
        name.is_some_and(|name| PARTS.iter().any(|part| name.ends_with(part)))
    };
    // Where LLVM is a shared library, the program is not linked again, and loads the new code all the same.
    let loads_llvm =
        with_libraries(program).ok()?.iter().any(|file| file.to_string_lossy().contains("libLLVM"));
    let libraries = build.join("lib").read_dir().ok().filter(|_| !loads_llvm)?.flatten();
    libraries.map(|entry| entry.path()).filter(is_part).find(|library| modified(library) > modified(program))
}

impl Toolchain {
    /// For Fortran, no name means the newest flang, and a clang or an LLVM build means the flang beside it.
    pub fn for_language(
        name: Option<&str>,
        language: Language,
        folder: &Path,
        cache: &Cache,
    ) -> Result<Self> {
        if language != Language::Fortran {
            return Self::resolve(name, folder, cache);
        }
        let Some(name) = name else {
            let newest = installed("flang").into_iter().next();
            return Self::at(
                newest.ok_or_else(|| Fault::tool("no flang is on PATH; install flang-22"))?,
                cache,
            );
        };
        let named = Self::resolve(Some(name), folder, cache)?;
        if named.is_flang() { Ok(named) } else { Self::at(named.companion("flang")?, cache) }
    }

    pub fn is_flang(&self) -> bool {
        self.identity.version.contains("flang")
    }

    pub fn resolve(name: Option<&str>, folder: &Path, cache: &Cache) -> Result<Self> {
        Self::at(locate(name, folder)?, cache)
    }

    fn at(path: PathBuf, cache: &Cache) -> Result<Self> {
        let is_flang = path.file_name().is_some_and(|name| name.to_string_lossy().contains("flang"));
        let language = if is_flang { "f95" } else { "c" };
        let (report, command) =
            planned_command(&Tool::new(&path).args(["-fsyntax-only", "-x", language, "/dev/null"]))?;
        let (version, major) = report
            .lines()
            .find_map(|line| {
                Some((
                    line,
                    leading_number(
                        line.split_once("lang version ").or(line.split_once("flang-new version "))?.1,
                    )?,
                ))
            })
            .ok_or_else(|| Fault::tool(format!("{} is not clang", path.display())))?;
        let compiler =
            Path::new(&command[0]).canonicalize().with_context(|| format!("cannot find {}", command[0]))?;
        let files = with_libraries(&compiler)?;
        let fingerprint = Self::fingerprint(&path, &files, cache)?;
        Ok(Self {
            identity: ToolchainIdentity { version: version.to_owned(), path, fingerprint },
            major,
            compiler,
            files,
        })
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

    pub fn clang(&self) -> Tool {
        Tool::new(&self.identity.path)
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
