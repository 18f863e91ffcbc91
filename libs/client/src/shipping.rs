//! Decides where a sweep for the farm is built, and sends its sources if that is there.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use payoff_host::home;
use payoff_model::artifact;
use payoff_model::build::Upload;
use payoff_model::fleet::{AgentRecord, AgentState};
use payoff_model::needs::why_no_builder;
use payoff_model::plan::Plan;
use payoff_sweep_file::load::LoadedSweep;
use payoff_toolchain::compiler::{self, Toolchain};
use payoff_toolchain::sources::{Archive, Sources};

use crate::client::Client;
use crate::observer::Observer;

#[derive(Clone, Copy)]
pub enum Builders {
    /// The farm's, if they have the same compilers and the sources can be sent. Otherwise this machine.
    Either,
    ThisMachine,
    /// The farm's compilers of the same names, whatever this machine has.
    TheFarms,
}

/// Each variant's compiler as it is here, so that a farm's namesake cannot stand in for a patched one.
fn own_fingerprints(plan: &Plan) -> Result<Vec<Option<String>>> {
    let (cache, mut known) = (home::cache()?, HashMap::new());
    let mut fingerprints = Vec::new();
    for name in plan.sweep.variants.iter().map(|variant| variant.toolchain.as_deref()) {
        if !known.contains_key(&name) && compiler::locate(name, &plan.folder).is_ok() {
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
    let Archive { tar, folder } = Sources::of(plan).archive()?;
    Ok((
        Plan { upload: Some(Upload { archive: artifact::hash(&tar), folder, fingerprints }), ..plan.clone() },
        tar,
    ))
}

fn why_none_builds(plan: &Plan, agents: &[AgentRecord]) -> String {
    let is_drained = |agent: &&AgentRecord| matches!(agent.state, AgentState::Draining | AgentState::Drained);
    let at_work = agents.iter().filter(|agent| agent.state.takes_jobs()).map(|agent| &agent.description);
    match agents.iter().filter(is_drained).find(|agent| agent.description.lacks_to_build(plan).is_empty()) {
        Some(agent) => format!("the agent `{}` is drained", agent.description.name),
        None => why_no_builder(plan, at_work),
    }
}

/// Returns the plan to submit, which has an upload if the farm is to build it.
pub async fn ship(
    sweep: &LoadedSweep,
    builders: Builders,
    client: &Client,
    observer: &dyn Observer,
) -> Result<Plan> {
    let agents = client.agents().await?;
    let shipment = match builders {
        Builders::ThisMachine => None,
        Builders::TheFarms => {
            Some(for_the_farm(&sweep.plan, Vec::new()).context("the farm cannot build this")?)
        }
        Builders::Either => {
            let mut at_work =
                agents.iter().filter(|agent| agent.state.takes_jobs()).map(|agent| &agent.description);
            let shipment =
                for_the_farm(&sweep.plan, own_fingerprints(&sweep.plan)?).and_then(|(plan, tar)| {
                    let must_wait = sweep.check_toolchains().is_err();
                    let is_buildable = at_work.any(|agent| agent.lacks_to_build(&plan).is_empty());
                    ensure!(is_buildable || must_wait, why_none_builds(&plan, &agents));
                    Ok((plan, tar))
                });
            shipment.inspect_err(|why| observer.note(&format!("building here, because {why:#}"))).ok()
        }
    };
    let Some((plan, tar)) = shipment else { return sweep.check_toolchains().map(|()| sweep.plan.clone()) };
    client.connection.upload(&tar).await?;
    Ok(plan)
}
