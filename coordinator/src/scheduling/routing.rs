//! Decides which agents may do a sweep's work, and says why when none may. Nothing here does I/O.
//!
//! A sweep is bound to one kind of builder, and each target on hardware to one kind of core, so that
//! no table or mean mixes unlike compilers or cores.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;
use payoff_model::fleet::Ability;
use payoff_model::needs::{self, why_no_builder, why_no_runner};
use payoff_model::plan::Plan;

use crate::types::abilities::{covers, session_ability};
use crate::types::agent::Agent;
use crate::types::job::JobKind;
use crate::types::sweep::{Bindings, RunningSweep};

pub struct Routing<'a> {
    pub sweep: &'a RunningSweep,
    pub plan: &'a Plan,
    /// In the order that they joined.
    pub fleet: &'a [Arc<Agent>],
}

/// The first agent of the kind that has the most. On a tie, the kind that joined first.
fn commonest<'a>(agents: impl Iterator<Item = &'a Agent>, kind: fn(&Agent) -> String) -> Option<&'a Agent> {
    let mut kinds: IndexMap<String, (usize, &Agent)> = IndexMap::new();
    for agent in agents {
        kinds.entry(kind(agent)).or_insert((0, agent)).0 += 1;
    }
    kinds.into_values().min_by_key(|(count, _)| Reverse(*count)).map(|(_, first)| first)
}

fn ability(agent: &Agent, kind: Ability) -> Option<&String> {
    agent.abilities.iter().find(|ability| kind.is_kind_of(ability))
}

impl Routing<'_> {
    fn agents(&self) -> impl Iterator<Item = &Agent> {
        let serves =
            |agent: &&Agent| self.sweep.owner.as_ref().map_or(agent.shared, |own| agent.session == *own);
        self.fleet.iter().map(|agent| &**agent).filter(serves)
    }

    fn able_builders(&self) -> impl Iterator<Item = &Agent> {
        self.agents().filter(|agent| {
            agent.description.lacks_to_build(self.plan).is_empty()
                && (!self.plan.options.time_builds || ability(agent, Ability::Measure).is_some())
        })
    }

    fn if_covered(&self, needs: Vec<String>) -> Option<Vec<String>> {
        self.agents().any(|agent| covers(&agent.abilities, &needs)).then_some(needs)
    }

    /// The bindings with whatever can now be chosen, if that is anything.
    pub fn new_bindings(&self) -> Option<Bindings> {
        let mut bindings = self.sweep.bindings.clone();
        let before = (bindings.build_kind.is_some(), bindings.cores.len());
        if self.sweep.builder.is_none() && bindings.build_kind.is_none() {
            let kind = |agent: &Agent| agent.description.tools.build_kind.clone();
            let chosen = commonest(self.able_builders(), kind);
            bindings.build_kind = chosen.map(kind);
            let timer = chosen.filter(|_| self.plan.options.time_builds);
            bindings.build_timer = timer.and_then(|agent| ability(agent, Ability::Machine).cloned());
        }
        for (index, target) in self.plan.sweep.targets.iter().enumerate() {
            if target.method.hardware().is_none() || bindings.cores.contains_key(&index) {
                continue;
            }
            let needs = needs::for_running(self.plan, target);
            let able = self.agents().filter(|agent| {
                covers(&agent.abilities, &needs)
                    && agent.description.lacks_to_run(self.plan, target).is_empty()
            });
            let chosen = commonest(able, |agent| agent.description.machine.core_kind());
            bindings.cores.extend(chosen.map(|agent| (index, agent.description.machine.clone())));
        }
        (before != (bindings.build_kind.is_some(), bindings.cores.len())).then_some(bindings)
    }

    /// None if no agent could take a build.
    pub fn build_needs(&self) -> Option<Vec<String>> {
        if let Some(session) = &self.sweep.builder {
            return Some(vec![session_ability(session)]);
        }
        let kind = Ability::Build.of(self.sweep.bindings.build_kind.as_ref()?);
        let timer = self.sweep.bindings.build_timer.clone();
        self.if_covered([kind].into_iter().chain(timer).chain(needs::for_building(self.plan)).collect())
    }

    /// A build for `native` waits until its core is chosen.
    pub fn can_build_for(&self, target: usize) -> bool {
        let sweep = &self.plan.sweep;
        self.sweep.bindings.cores.contains_key(&target) || !sweep.builds_for_native(&sweep.targets[target])
    }

    /// None if no agent could take a run.
    pub fn run_needs(&self, target: usize) -> Option<Vec<String>> {
        let description = &self.plan.sweep.targets[target];
        let mut needs = needs::for_running(self.plan, description);
        if description.method.hardware().is_some() {
            needs.push(Ability::Core.of(self.sweep.bindings.cores.get(&target)?.core_kind()));
        }
        self.if_covered(needs)
    }

    /// Why no agent can take this kind of a sweep's work, if none can.
    pub fn obstacle(&self, kind: JobKind, drained: &[Arc<Agent>]) -> Option<String> {
        let lack = |routing: &Routing| match kind {
            JobKind::Build => routing.build_obstacle(),
            JobKind::Run { target } => routing.run_obstacle(target as usize),
        };
        let lacking = lack(self)?;
        let is_able = |agent: &&Arc<Agent>| {
            lack(&Routing { sweep: self.sweep, plan: self.plan, fleet: std::slice::from_ref(agent) })
                .is_none()
        };
        let why = drained.iter().find(is_able).map_or(lacking, |agent| {
            let name = &agent.description.name;
            format!("the agent `{name}` could do this, but it is drained; `payoff agents undrain {name}` gives it work again")
        });
        Some(match kind {
            JobKind::Build => format!("builds: {why}"),
            JobKind::Run { target } => {
                format!("target `{}`: {why}", self.plan.sweep.targets[target as usize].name)
            }
        })
    }

    fn build_obstacle(&self) -> Option<String> {
        let builders = || self.agents().map(|agent| &agent.description);
        match &self.sweep.bindings.build_kind {
            _ if self.build_needs().is_some() => None,
            Some(_) if self.sweep.bindings.build_timer.is_some() => {
                Some("the machine that began to time them has gone".to_owned())
            }
            Some(_) => Some("no builder has the compilers that this sweep began with".to_owned()),
            None if self.able_builders().next().is_some() => None,
            None if builders().any(|builder| builder.lacks_to_build(self.plan).is_empty()) => {
                Some("--time-builds needs a builder that measures".to_owned())
            }
            None => Some(why_no_builder(self.plan, builders())),
        }
    }

    fn run_obstacle(&self, index: usize) -> Option<String> {
        let target = &self.plan.sweep.targets[index];
        let descriptions = || self.agents().map(|agent| &agent.description);
        let why = match self.sweep.bindings.cores.get(&index) {
            _ if !self.plan.needs_a_runner(target) || self.run_needs(index).is_some() => return None,
            _ if !descriptions()
                .any(|description| description.lacks_to_run(self.plan, target).is_empty()) =>
            {
                why_no_runner(self.plan, target, descriptions())
            }
            Some(machine) => format!("it began on {}, and no agent has that core now", machine.core),
            None => return None,
        };
        Some(why)
    }
}

#[cfg(test)]
mod tests;
