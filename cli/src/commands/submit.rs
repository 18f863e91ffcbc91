//! Sends a sweep to the farm: its sources, or what this machine's compilers make of them.

use std::collections::HashMap;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use payoff_agent::home;
use payoff_agent::service::StopSignals;
use payoff_agent::toolchain::{self, Toolchain};
use payoff_model::fleet::{Priority, why_no_builder};
use payoff_model::plan::{Plan, Upload};
use payoff_proto::artifact;
use payoff_proto::v1::Progress;

use crate::args::Format;
use crate::args::farm::{BuildPlace, SubmitArgs};
use crate::client::Client;
use crate::local::agent::OwnAgent;
use crate::sweep_input::SweepInput;
use crate::upload;

/// Each variant's compiler as it is here, so that a farm's namesake cannot stand in for a patched one.
fn own_fingerprints(plan: &Plan) -> Result<Vec<Option<String>>> {
    let (cache, mut known) = (home::cache()?, HashMap::new());
    let mut fingerprints = Vec::new();
    for name in plan.sweep.variants.iter().map(|variant| variant.toolchain.as_deref()) {
        if !known.contains_key(&name) && toolchain::locate(name, &plan.folder).is_ok() {
            known.insert(name, Toolchain::resolve(name, &plan.folder, &cache)?.identity.fingerprint);
        }
        fingerprints.push(known.get(&name).cloned());
    }
    Ok(fingerprints)
}

/// The plan for the farm's builders, and its sources.
fn for_the_farm(plan: &Plan, fingerprints: Vec<Option<String>>) -> Result<(Plan, Vec<u8>)> {
    let mut toolchains = plan.sweep.variants.iter().filter_map(|variant| variant.toolchain.as_ref());
    if let Some(path) = toolchains.find(|name| name.contains('/') || plan.folder.join(name).exists()) {
        bail!("the toolchain {path} is on this machine only");
    }
    let upload::Archive { tar, folder } = upload::gather(plan)?;
    Ok((
        Plan { upload: Some(Upload { archive: artifact::hash(&tar), folder, fingerprints }), ..plan.clone() },
        tar,
    ))
}

/// None if the builds are to be made here.
async fn choose_farm(
    input: &SweepInput,
    place: BuildPlace,
    client: &Client,
) -> Result<Option<(Plan, Vec<u8>)>> {
    let agents = client.agents().await?;
    let shipment = match place {
        BuildPlace::Here => return Ok(None),
        BuildPlace::Farm => {
            return for_the_farm(&input.plan, Vec::new()).map(Some).context("the farm cannot build this");
        }
        BuildPlace::Auto => for_the_farm(&input.plan, own_fingerprints(&input.plan)?),
    };
    let at_work = agents.iter().filter(|agent| ["idle", "busy"].contains(&agent.state.as_str()));
    let builders = at_work.map(|agent| &agent.profile.tools);
    let shipment = shipment.and_then(|(plan, tar)| {
        let can_wait = input.check_toolchains().is_err();
        let is_buildable = builders.clone().any(|tools| tools.lacks(&plan).is_empty());
        ensure!(is_buildable || can_wait, why_no_builder(&plan, builders));
        Ok((plan, tar))
    });
    Ok(shipment.inspect_err(|why| eprintln!("building here, because {why:#}")).ok())
}

/// With `--wait` it stays to the end, in case an executable has to be made again.
pub async fn build_here(plan: &Plan, priority: Priority, wait: bool, client: &Client) -> Result<i64> {
    let session = uuid::Uuid::new_v4().to_string();
    let worker = OwnAgent::survey(plan, None)?.join(&client.connection, session.clone()).await?;
    let mut signals = StopSignals::catch()?;
    let id = client.submit(plan, Some(&session), priority).await?;
    let work = worker.work(OwnAgent::slots(0)?);
    tokio::pin!(work);
    let is_built: fn(&Progress) -> bool = |progress| progress.builds_done == progress.builds;
    for enough in [is_built].into_iter().chain(wait.then_some::<fn(&Progress) -> bool>(|_| false)) {
        tokio::select! {
            watched = client.watch(id, enough) => watched?,
            worked = &mut work => return Err(worked.err().unwrap_or_else(|| anyhow!("the builder stopped"))),
            () = signals.next() => {
                let report = client.report(Some(id), false).await?;
                ensure!(report.builds.len() < plan.cells().len(), super::watch::goes_on(id));
                client.cancel(id).await?;
                bail!("sweep {id} is cancelled, since its builds needed this machine");
            }
        }
    }
    Ok(id)
}

pub async fn submit(args: SubmitArgs) -> Result<ExitCode> {
    let input = SweepInput::load(&args.sweep, &["submit", "--wait"])?;
    let client = Client { connection: args.remote.connection()? };
    let id = if let Some((plan, tar)) = choose_farm(&input, args.build, &client).await? {
        client.connection.upload(&tar).await?;
        client.submit(&plan, None, args.priority).await?
    } else {
        input.check_toolchains()?;
        build_here(&input.plan, args.priority, args.wait, &client).await?
    };
    if args.wait {
        return super::watch::follow(&client, id, &args.output).await;
    }
    // One look, which says what the sweep is waiting for.
    client.watch(id, |_| true).await?;
    crate::print(if args.output.format == Format::Json {
        format!("{{\"sweep\": {id}}}\n")
    } else {
        format!("{id}\n")
    })?;
    Ok(ExitCode::SUCCESS)
}
