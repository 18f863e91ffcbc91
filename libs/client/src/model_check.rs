//! Measures the studies' kernels on a real core, models the same code, and scores the model.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use payoff_model::evidence::{Hardware, Method};
use payoff_model::machine::Machine;
use payoff_model::model_check::ModelCheck;
use payoff_model::origin::Origin;
use payoff_model::param::Axis;
use payoff_model::plan::Options;
use payoff_model::report::{Comparison, Report, State};
use payoff_model::sweep::Sweep;
use payoff_model::target::Target;
use payoff_stats::model_check::{Both, score};
use payoff_sweep_file::load::{Changes, LoadedSweep};
use payoff_sweep_file::shipped::ShippedSweep;

use crate::client::Detail;
use crate::farm::Farm;
use crate::local::agent::OwnAgent;
use crate::observer::Observer;
use crate::shipping::{self, Builders};

/// What to check. A list that is empty keeps everything.
pub struct Subject {
    /// By LLVM's name.
    pub core: String,
    pub studies: Vec<String>,
    pub kernels: Vec<String>,
}

/// A study, cut down for the check. Its one target is the modelled one.
struct Study {
    name: &'static str,
    sweep: LoadedSweep,
    held_out: BTreeSet<String>,
}

/// Two points for each kernel: the last value of its first parameter, and the next in turn of every other value.
fn thin_out(sweep: &mut Sweep) {
    for (turn, workload) in sweep.workloads.iter_mut().enumerate() {
        for (place, axis) in workload.params.values_mut().enumerate() {
            let mut values = axis.first_values();
            let last = values.pop_if(|_| place == 0);
            let in_turn = values.iter().cycle().nth(turn).cloned();
            *axis = Axis::List(in_turn.into_iter().chain(last).collect());
        }
    }
}

/// The kernels of every second source file, by name.
fn held_out(sweep: &Sweep) -> BTreeSet<String> {
    let sources = BTreeSet::from_iter(sweep.workloads.iter().map(|each| each.kind.first_source()));
    let held = BTreeSet::from_iter(sources.into_iter().skip(1).step_by(2));
    let kernels = sweep.workloads.iter().filter(|each| held.contains(each.kind.first_source()));
    kernels.map(|each| each.name.clone()).collect()
}

impl Study {
    /// None if it has none of the wanted kernels, or nothing to compare on this architecture.
    fn cut(shipped: ShippedSweep, modelled: &Target, kernels: &[String]) -> Result<Option<Self>> {
        let folder = shipped.unpack()?;
        let load =
            |file| LoadedSweep::load(&folder.join(file), &Changes::default(), Options::default(), &|_| {});
        let (quick, mut loaded) = (load("quick.toml")?.plan.sweep, load("sweep.toml")?);
        let sweep = &mut loaded.plan.sweep;
        let held_out = held_out(sweep);
        thin_out(sweep);
        sweep.workloads.retain(|each| kernels.is_empty() || kernels.contains(&each.name));
        sweep.variants.retain(|variant| quick.variants.iter().any(|each| each.name == variant.name));
        // The variants' lists and flags go by a target's name, so the most similar target lends its own.
        let has_vectors = |target: &Target| target.vector_length().is_some();
        let similar = sweep.targets.iter().filter(|target| target.arch == modelled.arch);
        let similar = similar.min_by_key(|target| has_vectors(target) != has_vectors(modelled));
        let Some(name) = similar.map(|target| target.name.clone()) else { return Ok(None) };
        if sweep.workloads.is_empty() || sweep.keep_targets(std::slice::from_ref(&name)).is_err() {
            return Ok(None);
        }
        sweep.targets = vec![Target { name, ..modelled.clone() }];
        Ok(Some(Self { name: shipped.name(), sweep: loaded, held_out }))
    }

    async fn run(
        &mut self,
        method: Method,
        farm: &Farm,
        builders: Builders,
        observer: &dyn Observer,
    ) -> Result<Report> {
        let sweep = &mut self.sweep.plan.sweep;
        sweep.name = format!("{}-{}", self.name, method.evidence());
        sweep.targets[0].method = method;
        observer.note(&format!("Running {}", sweep.name));
        let plan = match farm {
            Farm::Here { cpu } => {
                let (agent, plan) = (OwnAgent::survey(&self.sweep.plan, *cpu)?, &self.sweep.plan);
                agent
                    .why_not(plan, &plan.sweep.targets[0])
                    .map_or(Ok(()), |why| Err(anyhow::Error::msg(why)))?;
                self.sweep.check_toolchains()?;
                plan.clone()
            }
            Farm::Remote { client, .. } => shipping::ship(&self.sweep, builders, client, observer).await?,
        };
        let report = farm.run(&Origin::User(plan), Detail::Findings, observer).await?;
        ensure!(report.state == State::Finished, "the check was interrupted, and nothing was concluded");
        Ok(report)
    }
}

fn studies(subject: &Subject, modelled: &Target) -> Result<Vec<Study>> {
    let named = subject.studies.iter().map(|name| ShippedSweep::study(name)).collect::<Result<Vec<_>>>()?;
    let shipped = if named.is_empty() { ShippedSweep::studies().collect() } else { named };
    let of_kernels = shipped.into_iter().filter(|study| study.is_of_kernels());
    let cut = of_kernels.filter_map(|study| Study::cut(study, modelled, &subject.kernels).transpose());
    let studies = cut.collect::<Result<Vec<_>>>()?;
    let mut known = studies.iter().flat_map(|study| &study.sweep.plan.sweep.workloads).peekable();
    ensure!(known.peek().is_some(), "the chosen studies have no such kernel to run on {}", subject.core);
    let known = BTreeSet::from_iter(known.map(|kernel| &kernel.name));
    let unknown = subject.kernels.iter().find(|name| !known.contains(name));
    unknown.map_or(Ok(()), |name| Err(anyhow::anyhow!("the chosen studies have no kernel `{name}`")))?;
    Ok(studies)
}

/// Each measured comparison's kernel, and both findings.
fn side_by_side([measured, modelled]: &[Report; 2]) -> impl Iterator<Item = (&String, Both<'_>)> {
    measured.comparisons.iter().filter_map(|real| {
        let is_twin = |each: &&Comparison| {
            (&each.kernel, &each.variant, &each.params) == (&real.kernel, &real.variant, &real.params)
        };
        let twin = modelled.comparisons.iter().find(is_twin)?;
        Some((&real.kernel, Both { measured: &real.finding, modelled: &twin.finding }))
    })
}

/// Records the result with the machine that measured, and returns both.
pub async fn check(
    subject: &Subject,
    farm: &Farm,
    builders: Builders,
    observer: &dyn Observer,
) -> Result<(ModelCheck, Machine)> {
    let core = &subject.core;
    let mut target = Target::named(core, payoff_host::machine::host_arch()?).map_err(anyhow::Error::msg)?;
    ensure!(target.method.modelled_core().is_some(), "`{core}` is not the name of a core");
    // Both runs get the same code, and QEMU can run it.
    target.flags.insert(0, target.default_isa().flag.to_owned());
    let timed = Method::Timed(Hardware { core: Some(core.clone()), ..Hardware::default() });

    let (mut studies, mut reports) = (studies(subject, &target)?, Vec::new());
    let session = farm.connect_or_create().await?;
    for study in &mut studies {
        let measured = study.run(timed.clone(), farm, builders, observer).await?;
        reports.push([measured, study.run(target.method.clone(), farm, builders, observer).await?]);
    }

    let (mut all, mut held_out, mut scores) = (Vec::new(), Vec::new(), IndexMap::new());
    for (study, reports) in studies.iter().zip(&reports) {
        let own = Vec::from_iter(side_by_side(reports).map(|(_, both)| both));
        held_out.extend(
            side_by_side(reports)
                .filter(|(kernel, _)| study.held_out.contains(*kernel))
                .map(|(_, both)| both),
        );
        scores.insert(study.name.to_owned(), score(&own));
        all.extend(own);
    }
    let sweeps = Vec::from_iter(reports.iter().flatten().map(|report| report.sweep));
    let model = all.iter().find_map(|both| both.modelled.model.clone());
    let model =
        model.with_context(|| format!("nothing was modelled; `payoff show {}` says why", sweeps[1]))?;
    let check = ModelCheck { model, sweeps, studies: scores, all: score(&all), held_out: score(&held_out) };
    let record = reports
        .iter()
        .find_map(|[measured, _]| measured.machines.iter().find(|each| each.machine.is_core(core)));
    let record = record
        .with_context(|| format!("nothing was measured; `payoff show {}` says why", check.sweeps[0]))?;
    session.record_model_check(record.id, &check).await?;
    Ok((check, record.machine.clone()))
}
