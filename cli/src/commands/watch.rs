//! Follows, stops and restarts a sweep.

use std::process::ExitCode;

use anyhow::{Result, bail};
use payoff_agent::service::StopSignals;
use payoff_model::text::count;

use crate::args::OutputArgs;
use crate::args::farm::{ChangeArgs, WatchArgs};
use crate::client::Client;
use crate::render;

pub fn goes_on(id: i64) -> String {
    format!("sweep {id} goes on; `payoff watch {id}` follows it, and `payoff cancel {id}` stops it")
}

/// Waits for a sweep to end, and prints what `run` prints.
pub async fn follow(client: &Client, id: i64, output: &OutputArgs) -> Result<ExitCode> {
    let mut signals = StopSignals::catch()?;
    let finished = async {
        client.watch(id, |_| false).await?;
        client.patient().report(Some(id), output.samples).await
    };
    let report = tokio::select! {
        report = finished => report?,
        () = signals.next() => bail!(goes_on(id)),
    };
    crate::print(render::report(&report, output)?)?;
    Ok(super::run::exit_code(&report))
}

pub async fn watch(args: WatchArgs) -> Result<ExitCode> {
    let source = args.source.open().await?;
    follow(&source.client, source.client.resolve(args.sweep).await?, &args.output).await
}

pub async fn cancel(args: ChangeArgs) -> Result<()> {
    let source = args.source.open().await?;
    let id = source.client.resolve(args.sweep).await?;
    source.client.cancel(id).await?;
    eprintln!("Sweep {id} is not running. Its results so far are kept.");
    Ok(())
}

pub async fn retry(args: ChangeArgs) -> Result<()> {
    let source = args.source.open().await?;
    let id = source.client.resolve(args.sweep).await?;
    match source.client.retry(id).await? {
        0 => eprintln!("Sweep {id} has nothing failed or unfinished."),
        open => eprintln!(
            "Sweep {id} has {} to do; `payoff watch {id}` follows it.",
            count(open as usize, "comparison")
        ),
    }
    Ok(())
}
