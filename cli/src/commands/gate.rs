use std::path::Path;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use payoff_analysis::gate::rules::Rules;
use payoff_analysis::gate::{Judgement, Status, judge};
use payoff_client::client::Detail;
use payoff_host::user_file;
use payoff_model::param::Value;
use payoff_model::report::SweepRef;
use payoff_model::text::count;

use crate::args::deciding::GateArgs;
use crate::progress::Terminal;
use crate::{output, render};

pub const NOT_ENOUGH_EVIDENCE: u8 = 3;

fn rules(args: &GateArgs) -> Result<Rules> {
    let read = |path: &Path| {
        let parse = || anyhow::Ok(Rules::parse(&user_file::read(path)?)?);
        parse().with_context(|| format!("cannot read {}", path.display()))
    };
    let flags = Rules {
        max_slowdown: args.max_slowdown,
        min_gain: args.min_gain,
        max_code_growth: args.max_code_growth,
        max_compile_time_growth: args.max_compile_time_growth,
        targets: args.targets.clone(),
        variants: args.variants.clone(),
        choice: args.choice.iter().map(|(name, value)| (name.clone(), Value::parse(value))).collect(),
        evidence: args.evidence.clone(),
        max_age: args.max_age,
        waivers: Vec::new(),
    };
    Ok(flags.or(args.rules.as_deref().map(read).transpose()?.unwrap_or_default()))
}

/// "3 comparisons", if running those again could settle it.
fn to_run_again(judgement: &Judgement) -> Option<String> {
    let points = judgement.top_up.points.len();
    (judgement.status == Status::Undecided && points > 0).then(|| count(points, "comparison"))
}

pub async fn gate(args: GateArgs) -> Result<ExitCode> {
    let (rules, farm) = (rules(&args)?, args.source.farm()?);
    let session = farm.connect().await?;
    let report = session.whole_report(args.sweep).await?;
    ensure!(
        !report.options.no_run,
        "sweep {} has no results to judge; run it without --no-run",
        report.sweep
    );
    let mut judgement = judge(&report, &rules, SystemTime::now())?;
    if let Some(needed) = to_run_again(&judgement).filter(|_| args.top_up) {
        eprintln!("topping up {needed}");
        farm.run(&judgement.top_up.origin(&report, args.budget)?, Detail::Findings, &Terminal).await?;
        let topped_up = session.report(SweepRef::Id(report.sweep), Detail::Findings).await?;
        judgement = judge(&topped_up, &rules, SystemTime::now())?;
    }
    if let Some(needed) = to_run_again(&judgement) {
        judgement
            .notes
            .push(format!("to settle it, run this command with --top-up, which runs only {needed} again"));
    }
    drop(session);
    output::print(render::gate::judgement(&judgement, &report.name, args.format)?)?;
    Ok(ExitCode::from(match judgement.status {
        Status::Pass | Status::Waived => 0,
        Status::Fail => 1,
        Status::Undecided => NOT_ENOUGH_EVIDENCE,
    }))
}
