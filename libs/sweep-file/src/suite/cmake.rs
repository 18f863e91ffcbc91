//! Learns from `CMake`'s file API what each executable of a project is made of.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use payoff_model::program::{Unit, tidy};
use payoff_model::text::{count, shell_line};
use payoff_toolchain::compiler::Toolchain;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::stand_ins::Launcher;

const API: &str = ".cmake/api/v1";
/// The outer one would build the targets one at a time, and check all that they share again for each.
const INNER_MAKEFILE: &str = "CMakeFiles/Makefile2";
/// Is there once a build has failed with stand-ins for its programs.
const NEEDS_PROGRAMS: &str = "CMakeFiles/payoff-needs-programs";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub name: String,
    id: String,
    #[serde(rename = "type")]
    kind: String,
    paths: Paths,
    #[serde(default)]
    artifacts: Vec<Located>,
    #[serde(default)]
    dependencies: Vec<Dependency>,
    #[serde(default)]
    sources: Vec<Located>,
    #[serde(default)]
    compile_groups: Vec<CompileGroup>,
    link: Option<Link>,
}

#[derive(Deserialize)]
struct Paths {
    build: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Located {
    path: PathBuf,
    compile_group_index: Option<usize>,
    #[serde(default)]
    is_system: bool,
}

#[derive(Deserialize)]
struct Dependency {
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CompileGroup {
    compile_command_fragments: Vec<Fragment>,
    includes: Vec<Located>,
    defines: Vec<Define>,
}

#[derive(Deserialize)]
struct Define {
    define: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Link {
    command_fragments: Vec<Fragment>,
}

#[derive(Deserialize)]
struct Fragment {
    fragment: String,
}

fn words(fragments: &[Fragment]) -> impl Iterator<Item = String> {
    fragments.iter().flat_map(|each| shlex::split(&each.fragment).unwrap_or_default())
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path)?)
        .with_context(|| format!("cannot read CMake's {}", path.display()))
}

pub struct Project {
    pub source: PathBuf,
    pub build: PathBuf,
    targets: Vec<Target>,
}

impl Project {
    fn cmake(&self, what: &str, command: &mut Command) -> Result<()> {
        let path = self.build.join("payoff.log");
        let log = File::create(&path)?;
        let name = command.get_program().display().to_string();
        let status = command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .status()
            .with_context(|| format!("cannot start {name}; install it"))?;
        let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        let lines: Vec<_> = text.lines().collect();
        let end = lines[lines.len().saturating_sub(20)..].join("\n");
        ensure!(status.success(), "CMake could not {what} it; {} ends:\n{end}", path.display());
        Ok(())
    }

    pub fn configure(source: &Path, build: &Path, options: &[String], toolchain: &Toolchain) -> Result<Self> {
        let mut project = Self { source: source.to_owned(), build: build.to_owned(), targets: Vec::new() };
        let (query, reply) = (build.join(API).join("query"), build.join(API).join("reply"));
        fs::create_dir_all(&query)?;
        fs::write(query.join("codemodel-v2"), "")?;
        let (launcher, cxx) = (Launcher::new(build), toolchain.companion("clang++")?);
        launcher.build_everything()?;
        let mut cmake = Command::new("cmake");
        cmake.env("CC", &toolchain.identity.path).env("CXX", &cxx);
        // The project finds llvm-size and its like there. The system's linker may know nothing of LTO.
        cmake.env("CMAKE_PROGRAM_PATH", cxx.parent().unwrap_or(&cxx));
        cmake.env(
            "LDFLAGS",
            shell_line([&format!("--ld-path={}", toolchain.linker()?.display()), &"-fuse-ld=lld".into()]),
        );
        cmake.arg("-S").arg(source).arg("-B").arg(build).args(options).args(launcher.cmake_options());
        project.cmake("configure", cmake.current_dir(source))?;

        let files = fs::read_dir(&reply)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
        let index = files.iter().filter(|name| name.to_string_lossy().starts_with("index-")).max();
        let index: Value = read(&reply.join(index.context("CMake 3.14 or later is needed")?))?;
        let file = |entry: &Value| {
            entry["jsonFile"].as_str().map(|name| reply.join(name)).context("CMake's reply names no file")
        };
        let model: Value = read(&file(&index["reply"]["codemodel-v2"])?)?;
        for entry in model["configurations"][0]["targets"].as_array().into_iter().flatten() {
            project.targets.push(read(&file(entry)?)?);
        }
        Ok(project)
    }

    fn build_command(&self) -> Command {
        let mut cmake = Command::new("cmake");
        cmake.arg("--build").arg(&self.build);
        cmake
    }

    fn make(&self, targets: &[&Target]) -> Result<()> {
        let jobs = format!("-j{}", std::thread::available_parallelism()?);
        if !self.build.join(INNER_MAKEFILE).exists() {
            let names = targets.iter().map(|target| &target.name);
            return self.cmake("build", self.build_command().args([&jobs, "--target"]).args(names));
        }
        let rule = |target: &&Target| {
            let folder = target.paths.build.strip_prefix(".").unwrap_or(&target.paths.build);
            folder.join(format!("CMakeFiles/{}.dir/all", target.name))
        };
        let mut make = Command::new("make");
        make.current_dir(&self.build).args([&jobs, "-f", INNER_MAKEFILE]);
        self.cmake("build", make.args(targets.iter().map(rule)))
    }

    /// Everything that these targets depend on, however indirectly.
    fn dependencies<'a>(&'a self, targets: &[&'a Target]) -> Vec<&'a Target> {
        let mut unseen: HashMap<_, _> = self.targets.iter().map(|target| (&target.id, target)).collect();
        let (mut found, mut open) = (Vec::new(), targets.to_vec());
        while let Some(target) = open.pop() {
            for next in target.dependencies.iter().filter_map(|each| unseen.remove(&each.id)) {
                found.push(next);
                open.push(next);
            }
        }
        found
    }

    /// The executables that building these targets may run, with their libraries.
    fn tools<'a>(&'a self, targets: &[&'a Target]) -> Vec<&'a Target> {
        let mut tools = self.dependencies(targets);
        tools.retain(|target| target.kind == "EXECUTABLE");
        [self.dependencies(&tools), tools].concat()
    }

    /// Has the build put the targets' data files and generated sources in place.
    pub fn prepare(&self, targets: &[&Target], note: &dyn Fn(&str)) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        let (launcher, marker) = (Launcher::new(&self.build), self.build.join(NEEDS_PROGRAMS));
        note(&format!("gathering the data files of {}", count(targets.len(), "program")));
        if marker.exists() {
            return self.make(targets);
        }
        launcher.build_only(self.tools(targets).iter().map(|tool| tool.name.as_str()))?;
        self.make(targets).or_else(|_| {
            note("that needs the programs themselves, so building them once");
            launcher.build_everything()?;
            self.cmake("clean", self.build_command().args(["--target", "clean"]))?;
            self.make(targets)?;
            Ok(fs::write(marker, "")?)
        })
    }

    pub fn target_that_makes(&self, file: &Path) -> Option<&Target> {
        let makes = |target: &&Target| {
            target.artifacts.iter().any(|artifact| self.build.join(&artifact.path) == file)
        };
        self.targets.iter().find(makes)
    }

    fn units(&self, target: &Target, in_library: bool) -> Vec<Unit> {
        let unit = |source: &Located| {
            let group = target.compile_groups.get(source.compile_group_index?)?;
            let defines = group.defines.iter().map(|each| format!("-D{}", each.define));
            let includes = group.includes.iter().map(|each| {
                format!("{}{}", if each.is_system { "-isystem" } else { "-I" }, each.path.display())
            });
            let flags = defines.chain(includes).chain(words(&group.compile_command_fragments)).collect();
            Some(Unit { source: self.source.join(&source.path), flags, in_library })
        };
        // An object library's objects are listed among the sources of whatever uses them.
        let is_used = |other: &&Target| {
            other.kind == "OBJECT_LIBRARY"
                && target.dependencies.iter().any(|each| each.id == other.id)
                && other
                    .artifacts
                    .iter()
                    .any(|object| target.sources.iter().any(|source| source.path.ends_with(&object.path)))
        };
        let borrowed = self.targets.iter().filter(is_used).flat_map(|other| self.units(other, in_library));
        target.sources.iter().filter_map(unit).chain(borrowed).collect()
    }

    /// Its sources with those of the project's libraries, and the flags that link the other libraries.
    pub fn parts(&self, target: &Target) -> (Vec<Unit>, Vec<String>) {
        let (mut units, mut flags) = (self.units(target, false), Vec::new());
        for word in target.link.iter().flat_map(|link| words(&link.command_fragments)) {
            // Make links in the target's folder, and Ninja at the top.
            let places = [self.build.join(&target.paths.build), self.build.clone()];
            if let Some(library) =
                places.iter().find_map(|place| self.target_that_makes(&tidy(&place.join(&word))))
            {
                let new = Vec::from_iter(
                    self.units(library, true).into_iter().filter(|unit| !units.contains(unit)),
                );
                units.extend(new);
            } else if Path::new(&word).is_absolute() && Path::new(&word).is_file() {
                flags.push(format!("-Wl,{word}"));
            } else if ["-l", "-L", "-Wl,", "-pthread", "-fopenmp", "-ffast-math", "-stdlib="]
                .iter()
                .any(|start| word.starts_with(start))
                && !word.starts_with("-Wl,-rpath")
            {
                flags.push(word);
            }
        }
        (units, flags)
    }
}
