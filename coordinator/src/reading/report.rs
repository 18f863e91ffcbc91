//! Reads a sweep back: its report, its files and what was learned from it.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, anyhow};
use payoff_analysis::{summary, top_ups};
use payoff_model::breakdown::Breakdown;
use payoff_model::build::BuildOutcome;
use payoff_model::change::BuildName;
use payoff_model::import;
use payoff_model::origin::Origin;
use payoff_model::plan::Plan;
use payoff_model::policy::Policy;
use payoff_model::ranking::Pick;
use payoff_model::report::{Build, Comparison, Report, State, SweepRef};
use payoff_model::rewritten::Rewritten;
use payoff_model::sweep::Cell;
use payoff_model::target::RecordedTarget;
use payoff_proto::outcome;

use crate::coordinator::Coordinator;
use crate::store::comparisons::{self, StoredComparison};
use crate::store::sweeps::{self, Header};
use crate::store::{artifacts, builds, changes, database, machines, policies, tuning};

fn comparison(origin: &Origin, targets: &[RecordedTarget], found: StoredComparison) -> Result<Comparison> {
    let (cell, variants) = (Cell::from(found.cell), origin.variant_names());
    let evidence = targets[cell.target].method.evidence();
    let own_metric = found.params.get(import::METRIC).filter(|_| !evidence.is_paired());
    Ok(Comparison {
        id: found.id,
        kernel: origin.workload_name(cell).to_owned(),
        target: targets[cell.target].name.clone(),
        baseline: variants[0].to_owned(),
        variant: variants[cell.variant].to_owned(),
        variant_params: origin.variant_params(variants[cell.variant]),
        metric: own_metric.map_or_else(|| evidence.metric().to_owned(), ToString::to_string),
        params: found.params.0,
        evidence,
        finding: found.finding.0,
        machine: found.machine_id,
        samples: found.blocks.as_deref().map(outcome::unpack).transpose()?,
    })
}

/// How much of a sweep to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Findings,
    FindingsAndSamples,
    /// With its samples and its two builds.
    OneComparison(i64),
}

/// A search adds its points in the order that it needs them; readers want them along each line.
fn sort_searched(plan: &Plan, found: &mut [StoredComparison]) {
    for results in found.chunk_by_mut(|a, b| Cell::from(a.cell) == Cell::from(b.cell)) {
        let Some((param, _)) = plan.sweep.workloads[Cell::from(results[0].cell).kernel].searched() else {
            continue;
        };
        let fixed = |found: &StoredComparison| -> Vec<_> {
            found
                .params
                .iter()
                .filter(|(name, _)| *name != param)
                .map(|(_, value)| value.to_string())
                .collect()
        };
        let first_ids: HashMap<_, _> = results.iter().rev().map(|found| (fixed(found), found.id)).collect();
        let value = |found: &StoredComparison| found.params[param].number().unwrap_or_default();
        results.sort_by(|a, b| value(a).total_cmp(&value(b)));
        results.sort_by_cached_key(|found| first_ids[&fixed(found)]);
    }
}

/// Fills in the released key `compile_repeats_ns`. A baseline's are those from the pairs of its first variant.
fn list_compile_repeats(builds: &mut [builds::Finished]) {
    let mut repeats = HashMap::new();
    for build in &*builds {
        let Some(time) = build.outcome.built().and_then(|built| built.compile_time.as_ref()) else {
            continue;
        };
        let cell = Cell::from(build.cell);
        for (cell, times) in [cell.baseline(), cell].into_iter().zip(time.sides_ns()) {
            repeats.entry(cell).or_insert(times);
        }
    }
    for build in builds {
        if let (BuildOutcome::Built(built), Some(times)) =
            (&mut build.outcome.0, repeats.remove(&build.cell.into()))
        {
            built.compile_repeats_ns = times;
        }
    }
}

/// A top-up whose results count has built the sweep's own code, so it may know a change that the sweep does not.
fn merge(report: Report, mut top_up: Report) -> Result<Report> {
    let changes = top_up.take_changes();
    let mut report = top_ups::merge(report, top_up)?;
    for (build, change) in changes {
        let is_used =
            report.merged.last().is_some_and(|last| last.builds.iter().any(|each| each.name() == build));
        if is_used && report.code_changes.iter().all(|known| known.build != build) {
            report.add_change(build, change);
        }
    }
    Ok(report)
}

impl Coordinator {
    /// None if there is no such sweep yet. A sweep that is named by its id is not looked up.
    pub async fn resolve(&self, which: SweepRef) -> Result<Option<i64>> {
        match which {
            SweepRef::Id(id) => Ok(Some(id)),
            SweepRef::Latest => sweeps::latest(&self.pool).await,
        }
    }

    /// A sweep as every reader sees it: with its top-ups merged in, and summed up.
    pub async fn report(&self, which: SweepRef, extent: Extent) -> Result<Option<Report>> {
        let Some(id) = self.resolve(which).await? else { return Ok(None) };
        self.with_top_ups(id, extent, summary::summarized).await
    }

    /// `finish` runs with the merging, where it holds up no other task.
    pub(super) async fn with_top_ups(
        &self,
        id: i64,
        extent: Extent,
        finish: fn(Report) -> Result<Report>,
    ) -> Result<Option<Report>> {
        let Some(report) = self.own_results(id, extent).await? else { return Ok(None) };
        let mut later = Vec::new();
        for &top_up in &report.top_ups {
            later.extend(self.own_results(top_up, extent).await?);
        }
        let whole = move || finish(later.into_iter().try_fold(report, merge)?);
        Ok(Some(tokio::task::spawn_blocking(whole).await??))
    }

    /// Its sweep's report, cut down to this comparison, with its samples and its two builds.
    pub async fn comparison(&self, id: i64) -> Result<Option<Report>> {
        let Some(sweep) = comparisons::sweep_of(&self.pool, id).await? else { return Ok(None) };
        Ok(self
            .own_results(sweep, Extent::OneComparison(id))
            .await?
            .filter(|report| !report.comparisons.is_empty()))
    }

    /// None if it is absent. Past `most_bytes` it is cut, at the end of a chunk.
    pub async fn artifact(&self, hash: &str, most_bytes: usize) -> Result<Option<Vec<u8>>> {
        let mut content = Vec::new();
        for place in 0.. {
            let Some(chunk) = artifacts::chunk(&self.pool, hash, place).await? else { break };
            content.extend(chunk);
            if content.len() > most_bytes {
                return Ok(Some(content));
            }
        }
        Ok((payoff_model::artifact::hash(&content) == hash).then_some(content))
    }

    /// The latest that was learned from a sweep.
    pub async fn policy_from(&self, sweep: i64) -> Result<Option<Policy>> {
        policies::latest_from(&self.pool, sweep).await
    }

    /// What the sweep itself recorded, with no means or searches.
    pub(crate) async fn own_results(&self, id: i64, extent: Extent) -> Result<Option<Report>> {
        let (only, with_samples) = match extent {
            Extent::Findings => (None, false),
            Extent::FindingsAndSamples => (None, true),
            Extent::OneComparison(id) => (Some(id), true),
        };
        let mut transaction = database::begin_snapshot(&self.pool).await?;
        let header = sweeps::header(&mut transaction, id).await?;
        let Some(Header { state, started, unfinished, top_ups }) = header else { return Ok(None) };
        let origin = self.plans.get(&mut transaction, id).await?;
        let mut found = comparisons::with_findings(&mut transaction, id, only, with_samples).await?;
        let mut builds = builds::finished(&mut transaction, id).await?;
        if let Some(cell) = only.and(found.first()).map(|found| Cell::from(found.cell)) {
            builds.retain(|build| [cell, cell.baseline()].contains(&build.cell.into()));
        }
        let changes = changes::of_sweep(&mut transaction, id, only).await?;
        let picks = tuning::picks(&mut transaction, id).await?;
        transaction.commit().await?;

        if !with_samples {
            let breakdowns = found.iter_mut().filter_map(|found| found.finding.breakdown.as_deref_mut());
            breakdowns.for_each(Breakdown::drop_details);
            let rewritten = found.iter_mut().filter_map(|found| found.finding.rewritten.as_deref_mut());
            rewritten.for_each(Rewritten::drop_details);
        }
        list_compile_repeats(&mut builds);
        if let Some(plan) = origin.plan() {
            sort_searched(plan, &mut found);
        }
        let (targets, variants) = (origin.targets(), origin.variant_names());
        let machine_ids: BTreeSet<_> = found.iter().filter_map(|found| found.machine_id).collect();
        let comparisons: Vec<_> =
            found.into_iter().map(|found| comparison(&origin, &targets, found)).collect::<Result<_>>()?;

        let name = |cell: Cell| BuildName {
            kernel: origin.workload_name(cell).to_owned(),
            target: targets[cell.target].name.clone(),
            variant: variants[cell.variant].to_owned(),
            params: origin.plan().and_then(|plan| plan.sweep.trained_at(cell)),
        };
        let build = |finished: builds::Finished| {
            let BuildName { kernel, target, variant, params } = name(finished.cell.into());
            Build { kernel, target, variant, params, outcome: finished.outcome.0 }
        };
        let pick = |stored: tuning::StoredPick| Pick {
            target: targets[stored.target as usize].name.clone(),
            variant: variants[stored.variant as usize].to_owned(),
            first_speedup: stored.first_speedup,
        };
        let mut report = Report {
            sweep: id,
            name: origin.name(),
            state: State::try_from(state).map_err(|message| anyhow!(message))?,
            started,
            series: origin.series().map(|place| place.series.clone()),
            revision: origin.series().map(|place| place.revision.clone()),
            top_ups,
            merged: Vec::new(),
            origin: Origin::clone(&origin),
            options: origin.options(),
            unfinished: unfinished as usize,
            waiting: self.obstacles(id).await?,
            means: Vec::new(),
            searches: Vec::new(),
            rankings: Vec::new(),
            picks: picks.into_iter().map(pick).collect(),
            triggers: None,
            code_changes: Vec::new(),
            comparisons,
            builds: builds.into_iter().map(build).collect(),
            targets: targets.clone(),
            machines: machines::records(&self.pool, &Vec::from_iter(machine_ids)).await?,
        };
        for stored in changes {
            report.add_change(name(stored.cell.into()), stored.change.0);
        }
        Ok(Some(report))
    }
}
