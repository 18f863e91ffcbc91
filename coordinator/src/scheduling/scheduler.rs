//! Moves each running sweep on: releases comparisons whose builds are done, and feeds the queue.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use payoff_model::build::BuildOutcome;
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::Finding;
use payoff_model::plan::Plan;
use payoff_model::report::State;

use super::routing::Routing;
use super::{feed, inventories, next_phase, tuning};
use crate::coordinator::Coordinator;
use crate::store::{builds, comparisons, errors, sweeps};
use crate::types::agent::Fleet;

/// Catches expired leases, and what another coordinator did.
const TICK: Duration = Duration::from_secs(1);
/// The coordinator of one `payoff run` hears of every change, and each tick takes time from what is being measured.
const PRIVATE_TICK: Duration = Duration::from_secs(5);
/// A sweep that no agent can run is left this long, unless it or the fleet changes.
const REST: Duration = Duration::from_secs(20);

#[derive(Default)]
struct LoopState {
    last_tick: Option<Instant>,
    /// Since when agents could have renewed their leases here.
    serving_since: Option<Instant>,
    fleet: Fleet,
    resting: HashMap<i64, Instant>,
}

/// The finding that two builds give without running, if any.
fn finding_without_running(baseline: &BuildOutcome, variant: &BuildOutcome, plan: &Plan) -> Option<Finding> {
    let failed = |side, fault: &Fault| {
        Finding::failed(fault.clone().within(&format!("building the {side}")).of(side, Stage::Build))
    };
    let (baseline, variant) = match (baseline, variant) {
        (BuildOutcome::Failed(fault), _) => return Some(failed(Side::Baseline, fault)),
        (_, BuildOutcome::Failed(fault)) => return Some(failed(Side::Variant, fault)),
        (BuildOutcome::Built(baseline), BuildOutcome::Built(variant)) => (baseline, variant),
    };
    let changed = |what: &str| {
        Fault::new(
            FailureKind::InputsChanged,
            format!("{what} changed between the two builds; run the sweep again"),
        )
    };
    // An agent from before `pgo` does not list its features either.
    let fault = if plan.sweep.pgo && !(baseline.has_profile() && variant.has_profile()) {
        Fault::unsupported("the builder does not know `pgo`, and used no profile; upgrade its agent")
    } else if baseline.driver_hash != variant.driver_hash {
        changed("the driver, its compiler or an input file")
    } else if let Some(library) = baseline.replaced_library(variant) {
        changed(&library.to_string_lossy())
    } else {
        return (baseline.code_hash == variant.code_hash && !plan.options.run_identical)
            .then(Finding::identical);
    };
    Some(Finding::failed(fault.of_neither_side(Stage::Build)))
}

impl Coordinator {
    /// A farm's coordinator outlasts any error. One inside `payoff run` outlasts only the absence of Postgres.
    pub async fn schedule(self: Arc<Self>) -> Result<Infallible> {
        let mut state = LoopState::default();
        loop {
            if let Err(error) = self.pass(&mut state).await {
                self.tolerate(error)?;
                state = LoopState::default();
                tokio::time::sleep(TICK / 4).await;
                continue;
            }
            let until_tick = self
                .tick_length()
                .saturating_sub(state.last_tick.map_or(Duration::ZERO, |tick| tick.elapsed()));
            let _ = tokio::time::timeout(until_tick, self.changes.noted()).await;
        }
    }

    fn tick_length(&self) -> Duration {
        if self.settings.owner.is_some() { PRIVATE_TICK } else { TICK }
    }

    fn tolerate(&self, error: anyhow::Error) -> Result<()> {
        if self.settings.owner.is_some() {
            return if errors::is_outage(&error) { Ok(()) } else { Err(error) };
        }
        tracing::warn!("cannot schedule: {error:#}");
        Ok(())
    }

    async fn pass(&self, state: &mut LoopState) -> Result<()> {
        let fleet = self.fleet.get(&self.pool, self.settings.owner.as_deref()).await?;
        if !Arc::ptr_eq(&fleet, &state.fleet) {
            state.resting.clear();
            state.fleet = fleet.clone();
        }
        let mut sweeps = self.changes.take();
        if state.last_tick.is_none_or(|tick| tick.elapsed() >= self.tick_length()) {
            sweeps.extend(self.tick(state).await?);
        }
        for sweep in sweeps {
            match self.advance(sweep, &fleet).await {
                Ok(true) => drop(state.resting.remove(&sweep)),
                Ok(false) => drop(state.resting.insert(sweep, Instant::now())),
                // One sweep's trouble must not stop the others.
                Err(error) => self.tolerate(error.context(format!("sweep {sweep}")))?,
            }
        }
        self.offers.refresh(&self.pool, self.settings.owner.as_deref()).await
    }

    /// Recovers lost work, and returns the sweeps to look at.
    async fn tick(&self, state: &mut LoopState) -> Result<Vec<i64>> {
        let lease = self.settings.lease;
        // After the coordinator's or the database's absence, agents get a whole lease in which to call.
        if state.last_tick.replace(Instant::now()).is_some_and(|tick| tick.elapsed() > TICK + lease / 2) {
            state.serving_since = None;
        }
        if state.serving_since.get_or_insert_with(Instant::now).elapsed() > lease
            && self.settings.owner.is_none()
        {
            self.recover(&state.fleet).await?;
        }
        self.take_back_unsent_leases().await?;
        state.resting.retain(|_, since| since.elapsed() < REST);
        let mut running = sweeps::running(&self.pool, self.settings.owner.as_deref()).await?;
        running.retain(|sweep| !state.resting.contains_key(sweep));
        Ok(running)
    }

    /// False if no agent can run any of the sweep's targets.
    async fn advance(&self, id: i64, fleet: &Fleet) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let Some(mut sweep) = sweeps::lock_running(&mut transaction, id).await? else { return Ok(true) };
        let origin = self.plans.get(&mut transaction, id).await?;
        let plan = origin.runnable()?;
        if let Some(bindings) = (Routing { sweep: &sweep, plan, fleet }).new_bindings() {
            sweeps::set_bindings(&mut transaction, id, &bindings).await?;
            sweep.bindings = bindings;
        }
        let routing = Routing { sweep: &sweep, plan, fleet };

        let bounds = LazyLock::new(|| plan.bounds());
        for build in builds::release(&mut transaction, id).await? {
            let finding = finding_without_running(&build.baseline, &build.variant, plan);
            if finding.is_none() {
                tuning::share_runs(&mut transaction, &plan.sweep, &build).await?;
            }
            comparisons::release(&mut transaction, build.id, finding.as_ref()).await?;
            inventories::record_change(&mut transaction, &build, *bounds).await?;
        }
        let mut finished = false;
        let is_open = if plan.options.no_run {
            builds::any_unsettled(&mut transaction, id).await?
        } else {
            comparisons::any_open(&mut transaction, id).await?
        };
        if is_open {
            let jobs = feed::fill_windows(&mut transaction, &routing).await?;
            self.queue.add(&mut transaction, id, &jobs).await?;
        } else if next_phase::begin(&mut transaction, id, plan).await? {
            self.changes.note(id);
        } else {
            sweeps::end(&mut transaction, id, State::Finished).await?;
            finished = true;
        }
        transaction.commit().await?;
        self.advanced.send_replace(());
        if finished {
            tracing::info!(sweep = id, "a sweep finished");
            self.ended.send_replace(());
        }
        Ok(plan.options.no_run
            || (0..plan.sweep.targets.len()).any(|target| routing.run_needs(target).is_some()))
    }
}
