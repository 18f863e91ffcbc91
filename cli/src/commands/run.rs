use std::process::ExitCode;

use anyhow::Result;
use payoff_agent::service::COULD_NOT_RUN;
use payoff_agent::trim::DEFAULT_CACHE_SIZE;
use payoff_agent::{home, toolchain};
use payoff_model::plan::Plan;
use payoff_model::report::{Report, State};
use payoff_model::text::count;

use crate::args::{Format, RunArgs, RunningArgs};
use crate::local::LocalFarm;
use crate::local::agent::OwnAgent;
use crate::render;
use crate::render::document::{Block, Document, Table, Text};
use crate::sweep_input::SweepInput;

pub fn exit_code(report: &Report) -> ExitCode {
    match report.state {
        State::Finished => ExitCode::from(u8::from(report.has_broken())),
        State::Running | State::Interrupted => ExitCode::from(COULD_NOT_RUN),
    }
}

pub async fn run(args: RunArgs) -> Result<ExitCode> {
    let input = SweepInput::load(&args.sweep, &["run"])?;
    Ok(execute(&input, &args.running).await?.as_ref().map_or(ExitCode::SUCCESS, exit_code))
}

/// Runs a sweep here, and prints its report. A dry run has none.
pub async fn execute(input: &SweepInput, args: &RunningArgs) -> Result<Option<Report>> {
    let agent = OwnAgent::survey(&input.plan, args.cpu)?;
    input.check_targets(&agent.profile)?;
    input.check_toolchains()?;
    if args.dry_run {
        crate::print(dry_run(&input.plan, args.output.format)?)?;
        return Ok(None);
    }
    let mut farm = LocalFarm::start().await?;
    let id = farm.run(&input.plan, agent).await?;
    let report = farm.client.report(Some(id), args.output.samples).await?;
    // Before printing, so that a pager does not keep Postgres up.
    drop(farm);
    crate::print(render::report(&report, &args.output)?)?;
    if report.state == State::Finished {
        home::cache()?.trim(DEFAULT_CACHE_SIZE.0)?;
    }
    Ok(Some(report))
}

fn dry_run(plan: &Plan, format: Format) -> Result<String> {
    let (sweep, cells) = (&plan.sweep, plan.sweep.cells());
    let (first, most) = (sweep.first_comparisons().len(), sweep.most_comparisons(|_| true));
    let mut table =
        Table::new(&["target", "evidence", "kernel", "variant", "points", "toolchain", "flags"], &[4]);
    for &cell in cells.iter().filter(|cell| cell.point == 0) {
        let (job, kernel) = (plan.build_job(cell), &sweep.kernels[cell.kernel]);
        let mut flags = payoff_agent::build::flags::for_compiling(&job.target, &job.flags);
        flags.extend(job.passes.iter().map(|passes| format!("passes={passes}")));
        flags.extend(job.transforms.iter().map(|transform| format!("transform={transform}")));
        flags.extend(sweep.pgo.then(|| "pgo".to_owned()));
        let bound = if kernel.searched().is_some() { "at most " } else { "" };
        table.push([
            Text::code(&job.target.name),
            Text::from(job.target.evidence.as_str()),
            Text::code(&kernel.name),
            Text::code(&sweep.variants[cell.variant].name),
            Text::from(format!("{bound}{}", kernel.most_points())),
            Text::code(toolchain::locate(job.toolchain.as_deref(), &plan.folder)?.display()),
            Text::code(flags.join(" ")),
        ]);
    }
    if format == Format::Json {
        let (name, builds) = (&sweep.name, table.records());
        return render::json(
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
