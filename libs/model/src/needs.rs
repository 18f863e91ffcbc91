//! What a plan asks of the agents that build and run it, and what an agent lacks for that.

use indexmap::IndexSet;

use crate::evidence::Method;
use crate::fleet::{Ability, AgentDescription};
use crate::job_feature::JobFeature;
use crate::plan::Plan;
use crate::target::Target;

struct Need {
    ability: String,
    /// Completes "no agent ...".
    wording: String,
}

fn understanding(feature: JobFeature) -> Need {
    Need {
        ability: Ability::Understands.of(feature),
        wording: format!("is new enough to understand `{feature}`"),
    }
}

fn kind_of_run(target: &Target) -> Need {
    let arch = target.arch;
    let (ability, wording) = match target.method {
        Method::Timed(_) => (Ability::Measure, format!("is real {arch} hardware")),
        Method::PmuCount(_) => {
            (Ability::Pmu, format!("is an emulated {arch} system with an instruction counter"))
        }
        Method::PluginCount => (Ability::Emulate, format!("has qemu-{arch} and clang")),
        Method::Modelled { .. } => (Ability::Model, format!("has qemu-{arch}, clang and llvm-mca's headers")),
        Method::Imported => (Ability::Import, "can run what was imported".into()),
    };
    Need { ability: ability.of(arch), wording }
}

fn run_needs(plan: &Plan, target: &Target) -> Vec<Need> {
    let named = |ability: Ability, verb: &str, value: &String| Need {
        ability: ability.of(value),
        wording: format!("{verb} `{value}`"),
    };
    let mut needs = vec![kind_of_run(target)];
    needs.extend(target.labels.iter().map(|label| named(Ability::Label, "has the label", label)));
    if let Some(hardware) = target.method.hardware() {
        let length = |bits| Need {
            ability: Ability::VectorBits.of(bits),
            wording: format!("has vectors of {bits} bits"),
        };
        needs.extend(target.vector_bits.map(length));
        needs.extend(hardware.counters.iter().map(|event| named(Ability::Counter, "can count", event)));
        needs.extend(hardware.governor.iter().map(|name| named(Ability::Governor, "has the governor", name)));
    }
    needs.extend(
        JobFeature::used_by(plan).into_iter().filter(|feature| feature.changes_runs()).map(understanding),
    );
    // Only this target's runner needs it, and no builder does.
    let has_programs = plan.sweep.workloads.iter().any(|workload| workload.kind.program().is_some());
    let models_programs = has_programs && target.method.modelled_core().is_some();
    needs.extend(models_programs.then(|| understanding(JobFeature::ModelledPrograms)));
    needs
}

/// The abilities that a run needs, its kind first. A target's `core` and `features` are not among them:
/// they choose the kind of core that it is bound to.
pub fn for_running(plan: &Plan, target: &Target) -> Vec<String> {
    run_needs(plan, target).into_iter().map(|need| need.ability).collect()
}

/// The abilities that a build needs, beside its kind of builder.
pub fn for_building(plan: &Plan) -> Vec<String> {
    JobFeature::used_by(plan).into_iter().map(|feature| understanding(feature).ability).collect()
}

impl AgentDescription {
    fn unmet(&self, needs: impl IntoIterator<Item = Need>) -> impl Iterator<Item = String> {
        let abilities = self.abilities();
        needs.into_iter().filter(move |need| !abilities.contains(&need.ability)).map(|need| need.wording)
    }

    /// What keeps it from running a target, each completing "no agent ...".
    pub fn lacks_to_run(&self, plan: &Plan, target: &Target) -> Vec<String> {
        if !plan.needs_a_runner(target) {
            return Vec::new();
        }
        let mut lacks: Vec<_> = self.unmet(run_needs(plan, target)).collect();
        if let Some(hardware) = target.method.hardware() {
            let core = hardware.core.iter().filter(|name| !self.machine.is_core(name));
            lacks.extend(core.map(|name| format!("has the core `{name}`")));
            let features = hardware.features.iter().filter(|name| !self.machine.has_feature(name));
            lacks.extend(features.map(|name| format!("has the extension `{name}`")));
        }
        lacks
    }

    /// What keeps it from making all of a plan's builds, each completing "no builder ...".
    pub fn lacks_to_build(&self, plan: &Plan) -> Vec<String> {
        let mut lacks: IndexSet<_> =
            self.unmet(JobFeature::used_by(plan).into_iter().map(understanding)).collect();
        for (index, variant) in plan.sweep.variants.iter().enumerate() {
            let name = variant.toolchain.as_deref().unwrap_or("a clang");
            let wanted = plan.upload.as_ref().and_then(|upload| upload.fingerprints.get(index)?.as_ref());
            let needs_the_plugin = !variant.transforms.is_empty() || variant.policy.is_some();
            lacks.extend(match self.tools.compiler(variant.toolchain.as_deref()) {
                None => Some(format!("has {name}")),
                Some(compiler) if wanted.is_some_and(|wanted| *wanted != compiler.fingerprint) => {
                    Some(format!("has the same {} as the submitter", compiler.name))
                }
                Some(compiler) if needs_the_plugin && !compiler.takes_plugins => {
                    Some(format!("has LLVM's headers for {}", compiler.name))
                }
                Some(_) => None,
            });
        }
        let unlinkable = plan.sweep.targets.iter().filter(|target| !self.tools.links.contains(&target.arch));
        lacks.extend(unlinkable.map(|target| format!("has a static C library for {}", target.arch)));
        lacks.into_iter().collect()
    }
}

/// Why none of `agents` can run a target, by the one that comes nearest.
pub fn why_no_runner<'a>(
    plan: &Plan,
    target: &Target,
    agents: impl Iterator<Item = &'a AgentDescription>,
) -> String {
    let kind = kind_of_run(target).wording;
    let nearest = agents.map(|agent| agent.lacks_to_run(plan, target)).filter(|lacks| !lacks.contains(&kind));
    match nearest.min_by_key(Vec::len) {
        Some(lacks) => format!("no agent that {kind} {}", lacks.join(" and ")),
        None => format!("no agent {kind}"),
    }
}

/// Why none of `agents` can build a plan, by the one that comes nearest.
pub fn why_no_builder<'a>(plan: &Plan, agents: impl Iterator<Item = &'a AgentDescription>) -> String {
    let builders = agents.filter(|agent| !agent.tools.toolchains.is_empty());
    match builders.map(|agent| agent.lacks_to_build(plan)).min_by_key(Vec::len) {
        Some(lacks) => format!("no builder {}", lacks.join(" and ")),
        None => "no agent has a compiler".to_owned(),
    }
}
