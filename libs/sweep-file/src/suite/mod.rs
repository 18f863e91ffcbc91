//! Makes a program of each lit test in a `CMake` project.

mod cmake;
mod lit_test;
mod stand_ins;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use payoff_host::{cache, home};
use payoff_model::problem::Problem;
use payoff_model::program::{Program, Script};
use payoff_model::text::count;
use payoff_model::workload::{Workload, WorkloadKind};
use payoff_toolchain::compiler::Toolchain;
use walkdir::WalkDir;

use self::cmake::{Project, Target};
use self::lit_test::Place;
use crate::narrowing::Narrowing;
use crate::patterns::Patterns;
use crate::surroundings::Surroundings;
use crate::syntax::SuiteSection;

/// Left in a test's folder by the build, or meant for another test.
const NOT_DATA: [&str; 9] = [
    ".test",
    ".cmake",
    ".cfg",
    "Makefile",
    "CMakeCache.txt",
    "payoff.log",
    ".size",
    ".time",
    ".reference_output",
];

/// lit's `traditional_output`, from the nearest configuration that sets it. The sources' are read too, since a build of
/// a nested folder skips the step that copies those above it.
fn has_transcript(test: &Path, project: &Project) -> bool {
    let folders = test.strip_prefix(&project.build).unwrap_or(test).ancestors().skip(1);
    let folders = folders.flat_map(|folder| [project.build.join(folder), project.source.join(folder)]);
    let mut texts = folders.flat_map(|folder| {
        ["lit.local.cfg", "lit.cfg"].map(|name| fs::read_to_string(folder.join(name)).unwrap_or_default())
    });
    let setting = |line: &str| Some(line.trim().strip_prefix("config.traditional_output")?.contains("True"));
    texts.find_map(|text| text.lines().rev().find_map(setting)).unwrap_or(false)
}

fn is_machine_code(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && [b"\x7fELF", b"!<ar"].contains(&&start)
}

/// A program may open any file beside it, without naming it.
fn data_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let is_own = name == "CMakeFiles" || name == ".cmake" || path.join("CMakeFiles").exists();
        let is_clutter = NOT_DATA.iter().any(|ending| name.to_string_lossy().ends_with(ending));
        if path.exists() && !is_own && !is_clutter && !is_machine_code(&path) {
            files.push(name.into());
        }
    }
    files.sort();
    Ok(files)
}

/// Settles what only the built folder shows: which files exist, and so which are references.
fn settle(mut script: Script) -> Result<Script> {
    let folder = script.folder.clone();
    let exists = |file: &PathBuf| folder.join(file).exists();
    let mut files = data_files(&folder)?;
    files.extend(script.files.iter().filter(|file| exists(file) && **file != Path::new(".")).cloned());
    for check in &mut script.checks {
        if check.output.as_ref().is_some_and(exists) && !check.expected.as_ref().is_some_and(exists) {
            std::mem::swap(&mut check.output, &mut check.expected);
        }
        if let Some(missing) = check.expected.as_ref().filter(|file| !exists(file)) {
            bail!("its reference {} does not exist", folder.join(missing).display());
        }
        files.retain(|file| Some(file) != check.output.as_ref());
        files.extend(check.expected.clone());
    }
    Ok(Script { files, ..script })
}

fn read_test<'a>(test: &Path, project: &'a Project) -> Result<(&'a Target, Script)> {
    let place = Place { test, build: &project.build, transcript: has_transcript(test, project) };
    let text =
        payoff_host::user_file::read(test).with_context(|| format!("cannot read {}", test.display()))?;
    let (executable, script) =
        lit_test::parse(&text, &place).map_err(|(line, why)| anyhow!("{}:{line}: {why}", test.display()))?;
    let target = project.target_that_makes(&executable);
    Ok((
        target.with_context(|| {
            format!("{}: the project does not build {}", test.display(), executable.display())
        })?,
        script,
    ))
}

/// Each test's name and path.
fn tests(build: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut tests = Vec::new();
    for entry in WalkDir::new(build).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.strip_prefix(build)?.to_str().and_then(|name| name.strip_suffix(".test"));
        if let Some(name) = name.filter(|_| path.is_file()) {
            tests.push((name.to_owned(), path.clone()));
        }
    }
    ensure!(!tests.is_empty(), "its build folder, {}, has no .test file", build.display());
    Ok(tests)
}

/// The lock keeps other runs out of the build folder.
fn configure(
    section: &SuiteSection,
    toolchain: Option<&str>,
    surroundings: &Surroundings<'_>,
) -> Result<(Project, File)> {
    let source = surroundings.folder.join(&section.cmake);
    let source = source.canonicalize().with_context(|| format!("cannot read {}", source.display()))?;
    let cache = home::cache()?;
    let toolchain = Toolchain::clang_for(toolchain, surroundings.folder, &cache)?;
    let build = cache
        .shelf(&format!("suites/{}", cache::key(&(&source, &section.options, &toolchain.identity.path))))?;
    let lock = File::open(&build)?;
    lock.lock()?;
    (surroundings.note)(&format!("configuring {}", source.display()));
    Ok((Project::configure(&source, &build, &section.options, &toolchain)?, lock))
}

pub fn workloads(
    index: usize,
    section: &SuiteSection,
    toolchain: Option<&str>,
    narrowing: &mut Narrowing<'_>,
    surroundings: &Surroundings<'_>,
) -> Result<Vec<Workload>, Problem> {
    let at = |key: &str, why: String| Problem::new(&[&"suite", &index, &key], why);
    let of_project = |error: anyhow::Error| at("cmake", format!("{error:#}"));
    let (project, _lock) = configure(section, toolchain, surroundings).map_err(of_project)?;
    let mut tests = tests(&project.build).map_err(of_project)?;
    let names = Vec::from_iter(tests.iter().map(|(name, _)| name.as_str()));
    let patterns = |key: &str, texts| {
        Patterns::among(texts, "test", &names)
            .map_err(|(place, why)| Problem::new(&[&"suite", &index, &key, &place], why))
    };
    let (include, exclude) = (patterns("include", &section.include)?, patterns("exclude", &section.exclude)?);
    tests.retain(|(name, _)| {
        (section.include.is_empty() || include.match_name(name)) && !exclude.match_name(name)
    });
    if tests.is_empty() {
        return Err(at("exclude", "this leaves no test".into()));
    }
    tests.retain(|(name, _)| narrowing.keeps(name));
    programs(tests, section, &project, surroundings.note).map_err(of_project)
}

fn programs(
    tests: Vec<(String, PathBuf)>,
    section: &SuiteSection,
    project: &Project,
    note: &dyn Fn(&str),
) -> Result<Vec<Workload>> {
    let (mut runnable, mut refused) = (Vec::new(), Vec::new());
    for (name, path) in tests {
        match read_test(&path, project) {
            Ok((target, script)) => runnable.push((name, target, script)),
            Err(why) => refused.push(format!("{name}: {why:#}")),
        }
    }
    ensure!(
        refused.is_empty(),
        "payoff cannot run {}; list each in `exclude`\n{}",
        count(refused.len(), "test"),
        refused.join("\n")
    );
    project.prepare(&Vec::from_iter(runnable.iter().map(|(_, target, _)| *target)), note)?;
    let workload = |(name, target, script): (String, &Target, Script)| {
        let (units, flags) = project.parts(target);
        let script = settle(script).with_context(|| name.clone())?;
        let times_itself = units.iter().any(|unit| unit.source.ends_with("benchmark_register.cc"))
            || flags.iter().any(|flag| flag.starts_with("-lbenchmark") || flag.contains("/libbenchmark"));
        let program = Program { units, script };
        let kind = if times_itself {
            WorkloadKind::GoogleBenchmark(program)
        } else {
            WorkloadKind::Program(program)
        };
        Ok(Workload {
            flags,
            outputs: section.outputs,
            timeout_seconds: section.timeout_seconds,
            memory_mb: section.memory_mb,
            ..Workload::new(&name, kind)
        })
    };
    runnable.into_iter().map(workload).collect()
}
