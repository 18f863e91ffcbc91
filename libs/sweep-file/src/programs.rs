//! Turns a `[[program]]` section into a workload.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexSet;
use payoff_model::problem::Problem;
use payoff_model::program::{OutputCheck, Program, Script, Step, Unit};
use payoff_model::sweep::Sweep;
use payoff_model::tolerance::Tolerance;
use payoff_model::workload::{Workload, WorkloadKind};

use crate::project::command::RunCommand;
use crate::project::{self, Ingredients};
use crate::surroundings::Surroundings;
use crate::syntax::ProgramSection;

fn sources(patterns: &[String], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = IndexSet::new();
    for pattern in patterns {
        if folder.join(pattern).is_file() {
            sources.insert(PathBuf::from(pattern));
            continue;
        }
        let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        let found =
            glob::glob(&whole.to_string_lossy()).with_context(|| format!("`{pattern}` is malformed"))?;
        let found = found.collect::<Result<Vec<_>, _>>()?;
        ensure!(!found.is_empty(), "no file is or matches {}", folder.join(pattern).display());
        sources.extend(found.iter().map(|path| path.strip_prefix(folder).unwrap_or(path).to_owned()));
    }
    Ok(sources.into_iter().collect())
}

/// `step` is its one process, and `named` are the inputs that its command names.
fn script(section: &ProgramSection, step: Step, named: &[PathBuf], tolerance: Tolerance) -> Script {
    let (expected, output) = (section.expected.clone(), step.stdout.clone());
    let printed = OutputCheck { output, expected, tolerance, ..OutputCheck::default() };
    let written =
        |file: &PathBuf| OutputCheck { output: Some(file.clone()), tolerance, ..OutputCheck::default() };
    let checks_stdout = !section.ignore_stdout && !section.google_benchmark;
    // An earlier run may have left an output behind.
    let named = named.iter().filter(|file| !section.outputs.files().contains(file));
    Script {
        name: section.name.clone(),
        files: section.inputs.iter().chain(named).chain(&section.expected).cloned().collect(),
        steps: vec![step],
        checks: checks_stdout
            .then_some(printed)
            .into_iter()
            .chain(section.outputs.files().iter().map(written))
            .collect(),
        exit_status: section.exit_status,
        ..Script::default()
    }
}

/// The project's database and command, if the program comes from one. An error comes with its key.
fn project<'a>(
    section: &'a ProgramSection,
    folder: &Path,
) -> Result<Option<(&'a Path, RunCommand)>, (&'static str, anyhow::Error)> {
    match (&section.project, &section.run) {
        (None, None) if section.sources.is_empty() => {
            Err(("sources", anyhow!("a program needs `sources`, or `project` and `run`")))
        }
        (None, None) => Ok(None),
        (None, Some(_)) => Err(("run", anyhow!("`run` goes with `project`; with `sources`, give `args`"))),
        (Some(_), None) => Err(("project", anyhow!("missing key `run`, such as \"build/app input.txt\""))),
        (Some(_), Some(_)) if !section.args.is_empty() || section.stdin.is_some() => {
            Err(("run", anyhow!("`run` takes the place of `args` and `stdin`")))
        }
        (Some(database), Some(run)) => {
            Ok(Some((database, RunCommand::parse(run, folder).map_err(|error| ("run", error))?)))
        }
    }
}

/// `sweep` has its variants and targets.
pub fn workload(
    index: usize,
    section: &ProgramSection,
    sweep: &Sweep,
    surroundings: &Surroundings<'_>,
) -> Result<Workload, Problem> {
    let folder = surroundings.folder;
    let at =
        |key: &str, error: anyhow::Error| Problem::new(&[&"program", &index, &key], format!("{error:#}"));
    let sources = sources(&section.sources, folder).map_err(|error| at("sources", error))?;
    let project = project(section, folder).map_err(|(key, error)| at(key, error))?;
    let named = [
        ("inputs", &section.inputs[..]),
        ("stdin", section.stdin.as_slice()),
        ("run", project.as_ref().map_or(&[], |(_, command)| &command.inputs)),
        ("expected", section.expected.as_slice()),
    ];
    for (key, files) in named {
        // A name that holds a parameter is known only to the build.
        for path in
            files.iter().filter(|file| !file.to_string_lossy().contains('{')).map(|file| folder.join(file))
        {
            path.metadata()
                .with_context(|| format!("cannot read {}", path.display()))
                .map_err(|error| at(key, error))?;
        }
    }
    if section.expected.is_some() && (section.ignore_stdout || section.google_benchmark) {
        return Err(at(
            "expected",
            anyhow!("with `ignore_stdout` or `google_benchmark`, nothing is compared with this"),
        ));
    }
    let tolerance = Tolerance { relative: section.tolerance, absolute: section.absolute_tolerance };
    let (Ingredients { mut units, flags }, script) = if let Some((database, command)) = project {
        let found = project::ingredients(database, &command.executable, &section.flags, sweep, surroundings);
        (
            found.map_err(|error| at("project", error))?,
            script(section, command.step, &command.inputs, tolerance),
        )
    } else {
        let step = Step { args: section.args.clone(), stdin: section.stdin.clone(), ..Step::default() };
        (Ingredients::default(), script(section, step, section.stdin.as_slice(), tolerance))
    };
    units.extend(sources.into_iter().map(|source| Unit { source, flags: Vec::new(), in_library: false }));
    let program = Program { units, script };
    let kind = if section.google_benchmark {
        WorkloadKind::GoogleBenchmark(program)
    } else {
        WorkloadKind::Program(program)
    };
    Ok(Workload {
        params: section.params.clone(),
        flags: [flags, section.flags.clone()].concat(),
        outputs: section.outputs.declared(),
        tolerance,
        timeout_seconds: section.timeout_seconds,
        memory_mb: section.memory_mb,
        ..Workload::new(&section.name, kind)
    })
}
