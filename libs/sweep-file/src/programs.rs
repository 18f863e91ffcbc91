//! Turns a `[[program]]` section into a workload.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use payoff_model::problem::Problem;
use payoff_model::program::{OutputCheck, Program, Script, Step, Unit};
use payoff_model::tolerance::Tolerance;
use payoff_model::workload::{Workload, WorkloadKind};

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

fn script(section: &ProgramSection, tolerance: Tolerance) -> Script {
    let printed = OutputCheck { expected: section.expected.clone(), tolerance, ..OutputCheck::default() };
    let written =
        |file: &PathBuf| OutputCheck { output: Some(file.clone()), tolerance, ..OutputCheck::default() };
    let checks_stdout = !section.ignore_stdout && !section.google_benchmark;
    Script {
        name: section.name.clone(),
        files: section.inputs.iter().chain(&section.stdin).chain(&section.expected).cloned().collect(),
        steps: vec![Step { args: section.args.clone(), stdin: section.stdin.clone(), ..Step::default() }],
        checks: checks_stdout
            .then_some(printed)
            .into_iter()
            .chain(section.outputs.files().iter().map(written))
            .collect(),
        exit_status: section.exit_status,
        ..Script::default()
    }
}

pub fn workload(index: usize, section: &ProgramSection, folder: &Path) -> Result<Workload, Problem> {
    let at =
        |key: &str, error: anyhow::Error| Problem::new(&[&"program", &index, &key], format!("{error:#}"));
    let sources = sources(&section.sources, folder).map_err(|error| at("sources", error))?;
    let named = [
        ("inputs", &section.inputs[..]),
        ("stdin", section.stdin.as_slice()),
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
            anyhow::anyhow!("with `ignore_stdout` or `google_benchmark`, nothing is compared with this"),
        ));
    }
    let tolerance = Tolerance { relative: section.tolerance, absolute: section.absolute_tolerance };
    let units = sources.into_iter().map(|source| Unit { source, flags: Vec::new(), in_library: false });
    let program = Program { units: units.collect(), script: script(section, tolerance) };
    let kind = if section.google_benchmark {
        WorkloadKind::GoogleBenchmark(program)
    } else {
        WorkloadKind::Program(program)
    };
    Ok(Workload {
        params: section.params.clone(),
        flags: section.flags.clone(),
        outputs: section.outputs.declared(),
        tolerance,
        timeout_seconds: section.timeout_seconds,
        memory_mb: section.memory_mb,
        ..Workload::new(&section.name, kind)
    })
}
