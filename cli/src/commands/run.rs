use std::process::ExitCode;

use anyhow::Result;
use payoff_client::farm;
use payoff_client::local::agent::OwnAgent;
use payoff_client::local::resuming::IfInterrupted;
use payoff_host::home;
use payoff_host::trim::DEFAULT_CACHE_SIZE;
use payoff_model::origin::Origin;
use payoff_model::plan::Plan;
use payoff_model::report::{Report, State};
use payoff_model::text::count;
use payoff_startup::COULD_NOT_RUN;
use payoff_sweep_file::load::LoadedSweep;
use payoff_toolchain::compiler;

use crate::args::common::Format;
use crate::args::running::{RunArgs, RunningArgs};
use crate::progress::Terminal;
use crate::render::document::{Block, Document, Table, Text};
use crate::{output, render};

pub fn exit_code(report: &Report) -> ExitCode {
    match report.state {
        State::Finished => ExitCode::from(u8::from(report.has_broken())),
        State::Running | State::Interrupted => ExitCode::from(COULD_NOT_RUN),
    }
}

pub async fn run(args: RunArgs) -> Result<ExitCode> {
    Ok(execute(args.sweep.load(&["run"])?, &args.running)
        .await?
        .as_ref()
        .map_or(ExitCode::SUCCESS, exit_code))
}

/// Runs a sweep here, and prints its report. A dry run has none.
pub async fn execute(sweep: LoadedSweep, args: &RunningArgs) -> Result<Option<Report>> {
    OwnAgent::survey(&sweep.plan, args.cpu)?.check(&sweep)?;
    if args.dry_run {
        output::print(dry_run(&sweep.plan, args.output.format)?)?;
        return Ok(None);
    }
    let if_interrupted = if args.restart { IfInterrupted::Restart } else { IfInterrupted::Resume };
    let origin = Origin::User(sweep.plan);
    let report = farm::run_here(&origin, args.cpu, if_interrupted, args.output.detail(), &Terminal).await?;
    output::print(render::report(&report, &args.output)?)?;
    if report.state == State::Finished {
        home::cache()?.trim(DEFAULT_CACHE_SIZE.0)?;
    } else {
        eprintln!(
            "sweep {} was interrupted; the same command{} resumes it",
            report.sweep,
            if args.restart { ", without --restart," } else { "" }
        );
    }
    Ok(Some(report))
}

fn dry_run(plan: &Plan, format: Format) -> Result<String> {
    let (sweep, cells) = (&plan.sweep, plan.cells());
    let (first, most) = (plan.first_comparisons().len(), sweep.most_comparisons(|_| !plan.options.no_run));
    let mut table =
        Table::new(&["target", "evidence", "kernel", "variant", "points", "toolchain", "flags"], &[4]);
    for &cell in cells.iter().filter(|cell| cell.point == 0) {
        let (job, kernel) = (plan.build_job(cell), &sweep.workloads[cell.kernel]);
        let mut flags = payoff_toolchain::build::flags::for_compiling(&job.target, &job.flags);
        flags.extend(job.passes.iter().map(|passes| format!("passes={passes}")));
        flags.extend(job.transforms.iter().map(|transform| format!("transform={transform}")));
        flags.extend(sweep.pgo.then(|| "pgo".to_owned()));
        let bound = if kernel.searched().is_some() { "at most " } else { "" };
        table.push([
            Text::code(&job.target.name),
            Text::from(job.target.method.evidence().as_str()),
            Text::code(&kernel.name),
            Text::code(&sweep.variants[cell.variant].name),
            Text::from(format!("{bound}{}", kernel.most_points())),
            Text::code(compiler::locate(job.toolchain.as_deref(), &plan.folder)?.display()),
            Text::code(flags.join(" ")),
        ]);
    }
    if format == Format::Json {
        let (name, builds) = (&sweep.name, table.records());
        return output::json(
            &serde_json::json!({ "name": name, "comparisons": first, "most_comparisons": most, "builds": builds }),
        );
    }
    let searching = if most > first {
        format!(", and up to {} more while searching", most - first)
    } else {
        String::new()
    };
    let totals = format!(": {}, {}{searching}", count(cells.len(), "build"), count(first, "comparison"));
    Document(vec![Block::Title(Text::code(&sweep.name) + totals), Block::Table(table)]).render(format)
}
