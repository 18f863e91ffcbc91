//! Follows, stops and restarts a sweep.

use std::process::ExitCode;

use anyhow::Result;
use payoff_client::client::{Detail, Until};
use payoff_client::farm;
use payoff_model::report::SweepRef;
use payoff_model::text::count;

use crate::args::farm::{ChangeArgs, WatchArgs};
use crate::progress::Terminal;
use crate::{output, render};

pub async fn watch(args: WatchArgs) -> Result<ExitCode> {
    let source = args.source.open().await?;
    let id = source.resolve(args.sweep).await?;
    farm::wait(&source, id, Until::Ended, &Terminal).await?;
    let report = source.patient().report(SweepRef::Id(id), args.output.detail()).await?;
    output::print(render::report(&report, &args.output)?)?;
    Ok(super::run::exit_code(&report))
}

pub async fn cancel(args: ChangeArgs) -> Result<()> {
    let source = args.source.open().await?;
    let id = source.resolve(args.sweep).await?;
    source.cancel(id).await?;
    eprintln!("Sweep {id} is not running. Its results so far are kept.");
    Ok(())
}

pub async fn retry(args: ChangeArgs) -> Result<()> {
    let source = args.source.open().await?;
    let id = source.resolve(args.sweep).await?;
    let open = source.retry(id).await?;
    let report = source.report(SweepRef::Id(id), Detail::Findings).await?;
    match open {
        0 => match report.comparisons.iter().filter(|each| each.finding.shows_a_miscompile()).count() {
            0 => eprintln!("Sweep {id} has nothing failed or unfinished."),
            broken => eprintln!(
                "Sweep {id} has nothing to retry: at {}, a variant crashed or was wrong, and that stands.",
                count(broken, "point")
            ),
        },
        open => eprintln!(
            "Sweep {id} has {} to do; `payoff watch {id}` follows it.",
            count(open as usize, if report.options.no_run { "build" } else { "comparison" })
        ),
    }
    Ok(())
}
