//! Decides which agents may do a sweep's work, and says why when none may.
//!
//! A sweep is bound to one kind of builder, and each target on hardware to one kind of core, so that
//! no table or mean mixes unlike compilers or cores.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use payoff_model::fleet::{MEASURE, builder_ability, core_ability, why_no_builder, why_no_runner};
use payoff_model::machine::Machine;
use payoff_model::plan::Plan;
use serde::{Deserialize, Serialize};

use crate::fleet::{Fleet, covers};
use crate::queue::{MACHINE, session_ability};
use crate::store::agents::Member;
use crate::sweeps::Running;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bindings {
    build_kind: Option<String>,
    /// The one machine that makes the builds, if their times are to be compared.
    build_timer: Option<String>,
    /// By the target's index: the first machine of its kind.
    pub cores: BTreeMap<usize, Machine>,
}

pub struct Routing<'a> {
    pub sweep: &'a Running,
    pub plan: &'a Plan,
    pub fleet: &'a Fleet,
}

/// The first member of the kind that has the most. On a tie, the kind that joined first.
fn commonest<'a>(
    members: impl Iterator<Item = &'a Member>,
    kind: fn(&Member) -> String,
) -> Option<&'a Member> {
    let mut kinds: IndexMap<String, (usize, &Member)> = IndexMap::new();
    for member in members {
        kinds.entry(kind(member)).or_insert((0, member)).0 += 1;
    }
    kinds.into_values().min_by_key(|(count, _)| Reverse(*count)).map(|(_, first)| first)
}

fn ability<'a>(member: &'a Member, kind: &str) -> Option<&'a String> {
    member.abilities.iter().find(|ability| ability.starts_with(kind))
}

impl Routing<'_> {
    fn members(&self) -> impl Iterator<Item = &Member> {
        let serves =
            |member: &&Member| self.sweep.owner.as_ref().map_or(member.shared, |own| member.session == *own);
        self.fleet.iter().map(|member| &**member).filter(serves)
    }

    fn able_builders(&self) -> impl Iterator<Item = &Member> {
        self.members().filter(|member| {
            member.profile.tools.lacks(self.plan).is_empty()
                && (!self.plan.options.time_builds || ability(member, MEASURE).is_some())
        })
    }

    fn if_covered(&self, needs: Vec<String>) -> Option<Vec<String>> {
        self.members().any(|member| covers(&member.abilities, &needs)).then_some(needs)
    }

    /// The bindings with whatever can now be chosen, if that is anything.
    pub fn bind(&self) -> Option<Bindings> {
        let mut bindings = self.sweep.bindings.0.clone();
        let before = (bindings.build_kind.is_some(), bindings.cores.len());
        if self.sweep.builder.is_none() && bindings.build_kind.is_none() {
            let kind = |member: &Member| member.profile.tools.build_kind.clone();
            let chosen = commonest(self.able_builders(), kind);
            bindings.build_kind = chosen.map(kind);
            let timer = chosen.filter(|_| self.plan.options.time_builds);
            bindings.build_timer = timer.and_then(|member| ability(member, MACHINE).cloned());
        }
        for (index, target) in self.plan.sweep.targets.iter().enumerate() {
            if target.uses_qemu_user() || bindings.cores.contains_key(&index) {
                continue;
            }
            let needs = target.needs();
            let able = self.members().filter(|member| {
                covers(&member.abilities, &needs) && member.profile.lacks(target).is_empty()
            });
            let chosen = commonest(able, |member| member.profile.machine.core_kind());
            bindings.cores.extend(chosen.map(|member| (index, member.profile.machine.clone())));
        }
        (before != (bindings.build_kind.is_some(), bindings.cores.len())).then_some(bindings)
    }

    /// None if no agent could take a build.
    pub fn build_needs(&self) -> Option<Vec<String>> {
        if let Some(session) = &self.sweep.builder {
            return Some(vec![session_ability(session)]);
        }
        let kind = builder_ability(self.sweep.bindings.build_kind.as_ref()?);
        self.if_covered([kind].into_iter().chain(self.sweep.bindings.build_timer.clone()).collect())
    }

    /// A build for `native` waits until its core is chosen.
    pub fn can_build_for(&self, target: usize) -> bool {
        let sweep = &self.plan.sweep;
        self.sweep.bindings.cores.contains_key(&target) || !sweep.builds_for_native(&sweep.targets[target])
    }

    /// None if no agent could take a run.
    pub fn run_needs(&self, target: usize) -> Option<Vec<String>> {
        let description = &self.plan.sweep.targets[target];
        let mut needs = description.needs();
        if !description.uses_qemu_user() {
            needs.push(core_ability(self.sweep.bindings.cores.get(&target)?));
        }
        self.if_covered(needs)
    }

    pub fn build_obstacle(&self) -> Option<String> {
        let builders = || self.members().map(|member| &member.profile.tools);
        match &self.sweep.bindings.build_kind {
            _ if self.build_needs().is_some() => None,
            Some(_) if self.sweep.bindings.build_timer.is_some() => {
                Some("builds: the machine that began to time them has gone".to_owned())
            }
            Some(_) => Some("builds: no builder has the compilers that this sweep began with".to_owned()),
            None if self.able_builders().next().is_some() => None,
            None if builders().any(|tools| tools.lacks(self.plan).is_empty()) => {
                Some("builds: --time-builds needs a builder that measures".to_owned())
            }
            None => Some(format!("builds: {}", why_no_builder(self.plan, builders()))),
        }
    }

    pub fn run_obstacle(&self, index: usize) -> Option<String> {
        let target = &self.plan.sweep.targets[index];
        let profiles = || self.members().map(|member| &member.profile.0);
        let why = match self.sweep.bindings.cores.get(&index) {
            _ if self.run_needs(index).is_some() => return None,
            _ if !profiles().any(|profile| profile.lacks(target).is_empty()) => {
                why_no_runner(target, profiles())
            }
            Some(machine) => format!("it began on {}, and no agent has that core now", machine.core),
            None => return None,
        };
        Some(format!("target `{}`: {why}", target.name))
    }
}
