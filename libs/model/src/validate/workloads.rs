//! The rules for a workload.

use std::collections::HashSet;

use super::common::{Checked, check_flags, check_known, check_name, language, require};
use crate::evidence::Method;
use crate::language::Language;
use crate::param::{Axis, Value};
use crate::policy;
use crate::problem::Problem;
use crate::program::Program;
use crate::target::Target;
use crate::workload::{Workload, WorkloadKind};

const MOST_PARAMS: usize = 32;

pub fn check_axis(axis: &Axis, path: &[&dyn ToString]) -> Checked {
    if let Axis::Search(range) = axis {
        let ends = range.from.number().zip(range.to.number());
        let ordered = ends.is_some_and(|(from, to)| from < to && (to - from).is_finite());
        require(ordered, path, "a range needs two finite numbers, `from` below `to`")?;
        return require((2..=1000).contains(&range.steps), path, "`steps` is between 2 and 1000");
    }
    let values = axis.first_values();
    require(!values.is_empty(), path, "a parameter needs at least one value")?;
    let mut seen = HashSet::new();
    for (index, value) in values.iter().enumerate() {
        let path = [path, &[&index]].concat();
        require(value.number().is_none_or(f64::is_finite), &path, "a parameter's value must be finite")?;
        if let Value::Text(text) = value {
            require(!text.contains(char::is_control), &path, "a value cannot hold a control character")?;
        }
        require(seen.insert(value.to_string()), &path, &format!("the value {value} is listed twice"))?;
    }
    Ok(())
}

fn check_program(index: usize, Program { units, script }: &Program) -> Checked {
    let path: &[&dyn ToString] = &[&"kernel", &index, &"sources"];
    require(!units.is_empty(), path, "a program needs at least one source")?;
    for unit in units {
        language(&unit.source, path).map_err(|problem| {
            Problem::new(path, format!("{}: {}", unit.source.display(), problem.message))
        })?;
        check_flags(&unit.flags, path)?;
    }
    let args = script.steps.iter().flat_map(|step| &step.args);
    require(
        !args.chain([&script.name]).any(|word| word.contains('\0')),
        &[&"kernel", &index, &"args"],
        "an argument cannot hold a null character",
    )?;
    match script.paths().find(|file| file.is_absolute()) {
        Some(file) => Err(Problem::new(
            &[&"kernel", &index],
            format!("write {} as a relative path, so that each run can get its own copy", file.display()),
        )),
        None => Ok(()),
    }
}

pub fn check_runs_on(index: usize, kind: &WorkloadKind, target: &Target) -> Checked {
    let (counts_programs, is_timed) = match target.method {
        Method::Timed(_) => (false, true),
        Method::PluginCount | Method::Modelled { .. } => (true, false),
        Method::PmuCount(_) | Method::Imported => (false, false),
    };
    let (can_run, what) = match kind {
        WorkloadKind::Kernel { .. } => return Ok(()),
        WorkloadKind::Program(_) => (
            is_timed || counts_programs,
            "a whole program can be measured, or counted or modelled under qemu-user",
        ),
        WorkloadKind::GoogleBenchmark(_) => (is_timed, "a Google Benchmark program can only be measured"),
    };
    require(can_run, &[&"kernel", &index], &format!("{what}, which target `{}` does not do", target.name))
}

pub fn check(index: usize, workload: &Workload) -> Checked {
    match &workload.kind {
        WorkloadKind::Kernel { source, driver } => {
            language(source, &[&"kernel", &index, &"source"])?;
            require(
                matches!(Language::of(driver), Some(Language::C | Language::Cpp)),
                &[&"kernel", &index, &"driver"],
                "a driver is C (.c) or C++ (.cc, .cpp, .cxx)",
            )?;
        }
        WorkloadKind::Program(program) | WorkloadKind::GoogleBenchmark(program) => {
            check_program(index, program)?;
        }
    }
    check_flags(&workload.flags, &[&"kernel", &index, &"flags"])?;
    let params: &[&dyn ToString] = &[&"kernel", &index, &"params"];
    require(
        workload.params.len() <= MOST_PARAMS,
        params,
        &format!("a kernel has at most {MOST_PARAMS} parameters"),
    )?;
    for (name, axis) in &workload.params {
        let path = [params, &[name]].concat();
        check_name(name, &path)?;
        require(
            !name.contains('=') && !name.starts_with("--"),
            &path,
            "a parameter's name cannot hold `=` or start with `--`",
        )?;
        check_axis(axis, &path)?;
        let mut files = workload.kind.program().into_iter().flat_map(|program| program.script.paths());
        let is_plain =
            |value: &Value| !value.to_string().contains("..") && !value.to_string().starts_with('/');
        require(
            !files.any(|file| file.to_string_lossy().contains(&format!("{{{name}}}")))
                || !matches!(axis, Axis::Search(_)) && axis.first_values().iter().all(is_plain),
            &path,
            "a parameter in a file's name is a list, and no value holds `..` or starts with `/`",
        )?;
    }
    let point =
        workload.params.iter().map(|(name, axis)| (name.clone(), axis.first_values().remove(0))).collect();
    for (feature, formula) in &workload.features {
        let path: &[&dyn ToString] = &[&"kernel", &index, &"features", feature];
        check_known("feature", feature, &[policy::TRIP_COUNT, policy::BRANCH_PROBABILITY], path)?;
        require(
            policy::feature_at(formula, &point).is_some(),
            path,
            "write a numeric parameter, alone or as in \"n - 1\" or \"n / 2\"",
        )?;
    }
    let ranges = workload.params.values().filter(|axis| matches!(axis, Axis::Search(_)));
    require(ranges.count() <= 1, params, "only one parameter of a kernel can be a range")?;
    for (key, value, least, most) in [
        ("tolerance", workload.tolerance.relative, 0.0, 1.0),
        ("absolute_tolerance", workload.tolerance.absolute, 0.0, 1e30),
        ("timeout_seconds", workload.timeout_seconds, 0.01, 86_400.0),
        ("memory_mb", f64::from(workload.memory_mb), 16.0, 4_194_304.0),
    ] {
        let message = format!("`{key}` is between {least} and {most:?}");
        require((least..=most).contains(&value), &[&"kernel", &index, &key], &message)?;
    }
    Ok(())
}
