use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use payoff_analysis::gate::rules::Rules;
use payoff_analysis::gate::{Judgement, Status, TopUp, judge};
use payoff_model::fleet::Priority;
use payoff_model::plan::{Options, Plan};
use payoff_model::report::Report;
use payoff_model::text::count;

use crate::args::deciding::GateArgs;
use crate::client::Client;
use crate::local::LocalFarm;
use crate::local::agent::OwnAgent;
use crate::{render, sweep_input};

const DEFAULT_SLOWDOWN: f64 = 0.02;
const TOP_UP_SHARE: Duration = Duration::from_secs(20);
pub const NOT_ENOUGH_EVIDENCE: u8 = 3;

fn either<T: Clone>(flag: &[T], file: Vec<T>) -> Vec<T> {
    if flag.is_empty() { file } else { flag.to_vec() }
}

fn rules(args: &GateArgs) -> Result<Rules> {
    let mut rules = match &args.rules {
        Some(path) => {
            let parse = || anyhow::Ok(toml::from_str(&sweep_input::read(path)?)?);
            parse().with_context(|| format!("cannot read {}", path.display()))?
        }
        None => Rules::default(),
    };
    let limits = [
        (&mut rules.max_slowdown, args.max_slowdown),
        (&mut rules.min_gain, args.min_gain),
        (&mut rules.max_code_growth, args.max_code_growth),
        (&mut rules.max_compile_time_growth, args.max_compile_time_growth),
    ];
    if limits.map(|(limit, flag)| {
        *limit = flag.or(*limit);
        limit.is_none()
    }) == [true; 4]
    {
        rules.max_slowdown = Some(DEFAULT_SLOWDOWN);
    }
    Ok(Rules {
        targets: either(&args.targets, rules.targets),
        variants: either(&args.variants, rules.variants),
        evidence: either(&args.evidence, rules.evidence),
        max_age: args.max_age.or(rules.max_age),
        ..rules
    })
}

async fn judge_recorded(client: &Client, id: Option<i64>, rules: &Rules) -> Result<(Report, Judgement)> {
    let mut report = client.report(id, false).await?;
    // After a top-up, `latest` is the top-up, and means the sweep that it belongs to.
    if let Some(whole) = report.plan.tops_up {
        report = client.report(Some(whole), false).await?;
    }
    let mut top_ups = Vec::new();
    for &id in &report.top_ups {
        top_ups.push(client.report(Some(id), false).await?);
    }
    let judgement = judge(&report, &top_ups, rules, SystemTime::now());
    Ok((report, judgement))
}

fn top_up_plan(report: &Report, top_up: TopUp, budget: Option<Duration>) -> Plan {
    let mut plan = report.plan.clone();
    (plan.sweep.series, plan.sweep.revision, plan.tops_up) = (None, None, Some(report.sweep));
    plan.only = top_up.points.into_iter().map(|((cell, _), point)| (cell, point)).collect();
    let budget = budget.unwrap_or(TOP_UP_SHARE * plan.only.len() as u32);
    plan.options = Options {
        precision: top_up.precision,
        budget_ns: Some(budget.as_nanos().min(i64::MAX as u128) as u64),
        time_builds: top_up.times_builds,
        ..plan.options
    };
    plan
}

/// Where the sweep ran: on the farm, or here.
async fn run_top_up(plan: &Plan, args: &GateArgs, client: &Client) -> Result<()> {
    eprintln!("topping up {}", count(plan.only.len(), "comparison"));
    ensure!(
        plan.upload.is_some() || plan.folder.is_dir(),
        "the sweep's folder {} is not on this machine",
        plan.folder.display()
    );
    if !args.source.is_remote() {
        let agent = OwnAgent::survey(plan, None)?;
        let runs_here = plan
            .only
            .iter()
            .all(|(cell, _)| agent.profile.lacks(&plan.sweep.targets[cell.target]).is_empty());
        ensure!(runs_here && plan.upload.is_none(), "this sweep needs the farm; set PAYOFF_URL");
        LocalFarm::start().await?.run(plan, agent).await?;
    } else if plan.upload.is_some() {
        client.watch(client.submit(plan, None, Priority::Normal).await?, |_| false).await?;
    } else {
        super::submit::build_here(plan, Priority::Normal, true, client).await?;
    }
    Ok(())
}

pub async fn gate(args: GateArgs) -> Result<ExitCode> {
    let (rules, source) = (rules(&args)?, args.source.open().await?);
    let (report, mut judgement) = judge_recorded(&source.client, args.sweep.0, &rules).await?;
    if args.top_up && judgement.status == Status::Undecided && !judgement.top_up.points.is_empty() {
        run_top_up(&top_up_plan(&report, judgement.top_up, args.budget), &args, &source.client).await?;
        judgement = judge_recorded(&source.client, Some(report.sweep), &rules).await?.1;
    }
    if judgement.status == Status::Undecided && !judgement.top_up.points.is_empty() {
        let needed = count(judgement.top_up.points.len(), "comparison");
        judgement
            .notes
            .push(format!("to settle it, run this command with --top-up, which runs only {needed} again"));
    }
    drop(source);
    crate::print(render::gate::judgement(&judgement, &report.name, args.format)?)?;
    Ok(ExitCode::from(match judgement.status {
        Status::Pass | Status::Waived => 0,
        Status::Fail => 1,
        Status::Undecided => NOT_ENOUGH_EVIDENCE,
    }))
}
