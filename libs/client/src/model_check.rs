//! Measures the studies' kernels, or a user's sweeps, on a real core, models the same code, and scores the model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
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

/// What to check. With no study and no sweep, that is every study. With no kernel, it is all of theirs.
pub struct Subject {
    /// By LLVM's name.
    pub core: String,
    pub studies: Vec<String>,
    pub sweeps: Vec<PathBuf>,
    pub kernels: Vec<String>,
}

/// A sweep whose one target is the modelled one.
struct Study {
    name: String,
    sweep: LoadedSweep,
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

fn load(file: &Path) -> Result<LoadedSweep> {
    LoadedSweep::load(file, &Changes::default(), Options::default(), &|_| {})
}

/// A study's kernels at a few points, with the variants of its quick form.
fn cut_down(shipped: ShippedSweep) -> Result<LoadedSweep> {
    let folder = shipped.unpack()?;
    let (quick, mut whole) =
        (load(&folder.join("quick.toml"))?.plan.sweep, load(&folder.join("sweep.toml"))?);
    let sweep = &mut whole.plan.sweep;
    thin_out(sweep);
    sweep.variants.retain(|variant| quick.variants.iter().any(|each| each.name == variant.name));
    Ok(whole)
}

impl Study {
    /// None if it has nothing to compare on this architecture.
    fn aimed_at(modelled: &Target, mut loaded: LoadedSweep) -> Option<Self> {
        let sweep = &mut loaded.plan.sweep;
        // The variants' lists and flags go by a target's name, so the most similar target lends its own.
        let has_vectors = |target: &Target| target.vector_length().is_some();
        let similar = sweep.targets.iter().filter(|target| target.arch == modelled.arch);
        let name = similar.min_by_key(|target| has_vectors(target) != has_vectors(modelled))?.name.clone();
        sweep.keep_targets(std::slice::from_ref(&name)).ok()?;
        sweep.targets = vec![Target { name, ..modelled.clone() }];
        // These runs are no revision of its history.
        sweep.series = None;
        Some(Self { name: sweep.name.clone(), sweep: loaded })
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
    let mut shipped =
        subject.studies.iter().map(|name| ShippedSweep::study(name)).collect::<Result<Vec<_>>>()?;
    if shipped.is_empty() && subject.sweeps.is_empty() {
        shipped.extend(ShippedSweep::studies());
    }
    let mut studies = Vec::new();
    for study in shipped.into_iter().filter(|study| study.is_of_kernels()) {
        studies.extend(Study::aimed_at(modelled, cut_down(study)?));
    }
    for file in &subject.sweeps {
        let nothing = || format!("{} has nothing to compare on {}", file.display(), modelled.arch);
        studies.push(Study::aimed_at(modelled, load(file)?).with_context(nothing)?);
    }
    let (mut names, mut unknown) = (BTreeSet::new(), BTreeSet::from_iter(&subject.kernels));
    for study in &mut studies {
        ensure!(names.insert(study.name.clone()), "two of the chosen sweeps are named `{}`", study.name);
        let workloads = &mut study.sweep.plan.sweep.workloads;
        workloads.retain(|each| subject.kernels.is_empty() || subject.kernels.contains(&each.name));
        unknown.retain(|&name| workloads.iter().all(|each| each.name != *name));
    }
    if let Some(name) = unknown.first() {
        bail!("the chosen sweeps have no kernel `{name}` to run on {}", subject.core);
    }
    studies.retain(|study| !study.sweep.plan.sweep.workloads.is_empty());
    ensure!(!studies.is_empty(), "the chosen studies have no kernel to run on {}", subject.core);
    Ok(studies)
}

/// Both findings of each measured comparison.
fn side_by_side([measured, modelled]: &[Report; 2]) -> impl Iterator<Item = Both<'_>> {
    measured.comparisons.iter().filter_map(|real| {
        let is_twin = |each: &&Comparison| {
            (&each.kernel, &each.variant, &each.params) == (&real.kernel, &real.variant, &real.params)
        };
        let twin = modelled.comparisons.iter().find(is_twin)?;
        Some(Both { measured: &real.finding, modelled: &twin.finding })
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

    let scores = studies.iter().zip(&reports);
    let scores =
        scores.map(|(study, reports)| (study.name.clone(), score(&Vec::from_iter(side_by_side(reports)))));
    let all = Vec::from_iter(reports.iter().flat_map(side_by_side));
    let sweeps = Vec::from_iter(reports.iter().flatten().map(|report| report.sweep));
    let model = all.iter().find_map(|both| both.modelled.model.clone());
    let model =
        model.with_context(|| format!("nothing was modelled; `payoff show {}` says why", sweeps[1]))?;
    let check = ModelCheck { model, sweeps, studies: scores.collect(), all: score(&all) };
    let record = reports
        .iter()
        .find_map(|[measured, _]| measured.machines.iter().find(|each| each.machine.is_core(core)));
    let record = record
        .with_context(|| format!("nothing was measured; `payoff show {}` says why", check.sweeps[0]))?;
    session.record_model_check(record.id, &check).await?;
    Ok((check, record.machine.clone()))
}
