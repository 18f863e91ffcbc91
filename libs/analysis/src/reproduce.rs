//! The shell command that runs a sweep, or a part of it, again and judges it in the same way.

use std::time::Duration;

use payoff_model::origin::Origin;
use payoff_model::plan::{Options, Plan};
use payoff_model::report::Comparison;
use payoff_model::text::shell_line;

use crate::changes;

fn option_words(options: &Options) -> Vec<String> {
    let &Options {
        margin,
        precision,
        budget_ns,
        run_identical,
        time_builds,
        estimate_compile_time,
        no_run,
        loops,
    } = options;
    let has_usual_margin = margin.total_cmp(&Options::default().margin).is_eq();
    let flag = |is_set: bool, name: &str| is_set.then(|| format!("--{name}"));
    let sampling = [
        precision.map(|share| format!("--precision={}", changes::setting(share))),
        budget_ns.map(|ns| format!("--budget={}", humantime::format_duration(Duration::from_nanos(ns)))),
        flag(run_identical, "run-identical"),
    ];
    let others = [
        flag(time_builds, "time-builds"),
        flag(estimate_compile_time, "estimate-compile-time"),
        flag(no_run, "no-run"),
        flag(loops, "loops"),
    ];
    let margin = (!has_usual_margin).then(|| format!("--margin={}", changes::setting(margin)));
    // A series sets a precision even where nothing runs, and the flags conflict.
    let sampling = sampling.into_iter().filter(|_| !no_run);
    [margin].into_iter().chain(sampling).chain(others).flatten().collect()
}

/// The plan's own narrowing, less what `only` replaces and the parameters that its kernel lacks.
fn kept_narrowing<'a>(plan: &'a Plan, only: &[(&str, String)]) -> Vec<&'a String> {
    let kernel = only.iter().find(|(flag, _)| *flag == "kernel").map(|(_, name)| name);
    let has_param = |name: &str| {
        let mut chosen =
            plan.sweep.workloads.iter().filter(|each| kernel.is_none_or(|name| *name == each.name));
        chosen.any(|each| each.params.contains_key(name))
    };
    let is_kept = |word: &&String| {
        let param = word.strip_prefix("--param=").and_then(|setting| setting.split('=').next());
        param.is_none_or(has_param) && !only.iter().any(|(flag, _)| word.starts_with(&format!("--{flag}=")))
    };
    plan.narrowing.iter().filter(is_kept).collect()
}

/// `only` holds flags that narrow it, such as `("target", "neon")`. None if no command gave the sweep.
pub fn part(origin: &Origin, only: &[(&str, String)]) -> Option<String> {
    let plan = match origin {
        Origin::User(plan) | Origin::TopUp { plan, .. } => {
            Some(plan).filter(|plan| !plan.command.is_empty())?
        }
        // A step's compilers and passes are not those of its sweep's command.
        Origin::BisectionStep { .. } | Origin::Import(_) => return None,
    };
    let mut words = [plan.command.clone(), option_words(&plan.options)].concat();
    words.extend(kept_narrowing(plan, only).into_iter().cloned());
    words.extend(only.iter().map(|(flag, value)| format!("--{flag}={value}")));
    Some(shell_line(&words))
}

pub fn sweep(origin: &Origin) -> Option<String> {
    part(origin, &[])
}

pub fn comparison(origin: &Origin, comparison: &Comparison) -> Option<String> {
    let Comparison { kernel, variant, target, params, .. } = comparison;
    let names = [("kernel", kernel), ("variant", variant), ("target", target)];
    let names = names.into_iter().map(|(flag, name)| (flag, name.clone()));
    let point = params.iter().map(|(name, value)| ("param", format!("{name}={value}")));
    part(origin, &Vec::from_iter(names.chain(point)))
}
