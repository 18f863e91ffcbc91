//! What an agent offers, what a sweep asks of it, and the words by which jobs are routed.

use serde::{Deserialize, Serialize};

use crate::event::DEFAULT_EVENTS;
use crate::machine::Machine;
use crate::plan::Plan;
use crate::sweep::{Arch, Counter, Evidence, Target, keyword_enum};

keyword_enum!(
    /// What a token allows.
    Role, "role", {
    Read = "read",
    Submit = "submit",
    Agent = "agent",
    Admin = "admin",
});

keyword_enum!(Priority, "priority", {
    Low = "low",
    Normal = "normal",
    High = "high",
});

impl Priority {
    /// Higher goes first.
    pub fn rank(self) -> i16 {
        match self {
            Self::Low => -1,
            Self::Normal => 0,
            Self::High => 1,
        }
    }
}

/// One type of core on one machine. A hybrid machine joins once for each type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    pub machine: Machine,
    pub labels: Vec<String>,
    /// False on a machine whose keeper does not trust its timings, such as a busy builder.
    pub measures: bool,
    /// The events that its cores can count.
    pub counters: Vec<String>,
    pub tools: Tools,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tools {
    /// The default one first. None on an agent that does not build.
    pub toolchains: Vec<Compiler>,
    /// The architectures that it has a static C library for.
    pub links: Vec<Arch>,
    /// Equal on builders whose compilers and C libraries are the same, byte for byte.
    pub build_kind: String,
    pub emulates: Vec<Arch>,
    /// It has llvm-mca.
    pub models: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiler {
    pub name: String,
    pub version: String,
    pub fingerprint: String,
    /// It has the headers that the pass plugin needs.
    pub takes_plugins: bool,
}

/// An agent, as `payoff agents` shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentRecord {
    #[serde(flatten)]
    pub profile: Profile,
    /// `idle`, `busy`, `draining`, `drained` or `gone`.
    pub state: String,
    pub jobs: i64,
    pub seen_seconds_ago: i64,
}

impl AgentRecord {
    pub const HEADINGS: [&str; 10] = [
        "agent",
        "state",
        "arch",
        "core",
        "vector bits",
        "counters",
        "governor",
        "does",
        "toolchains",
        "labels",
    ];

    /// Its row under [`Self::HEADINGS`].
    pub fn cells(&self) -> [String; 10] {
        fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
            let joined = items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ");
            if joined.is_empty() { "-".into() } else { joined }
        }
        let (Profile { name, machine, labels, counters, tools, .. }, abilities) =
            (&self.profile, self.profile.abilities());
        let does = ["build", "measure", "pmu", "emulate", "model"].into_iter();
        let usual_events = counters.iter().filter(|event| DEFAULT_EVENTS.contains(&event.as_str())).count();
        [
            name.clone(),
            if self.state == "gone" {
                format!("gone {} min", self.seen_seconds_ago / 60)
            } else {
                self.state.clone()
            },
            format!("{}{}", machine.arch, if machine.emulated { ", emulated" } else { "" }),
            machine.llvm_name.as_ref().unwrap_or(&machine.core).clone(),
            list(machine.vector_bits),
            format!("{usual_events} of {}", DEFAULT_EVENTS.len()),
            list(&machine.governor),
            list(does.filter(|kind| abilities.iter().any(|word| word.split(':').next() == Some(kind)))),
            list(tools.toolchains.iter().map(|compiler| &compiler.name)),
            list(labels.iter().filter(|label| *label != name)),
        ]
    }
}

/// Jobs name the abilities that they need, and go only to an agent that has them all.
pub const MEASURE: &str = "measure:";

pub fn builder_ability(build_kind: &str) -> String {
    format!("build:{build_kind}")
}

pub fn core_ability(machine: &Machine) -> String {
    format!("core:{}", machine.core_kind())
}

/// One thing that a target asks of an agent.
struct Demand {
    ability: String,
    /// Completes "no agent ...".
    wording: String,
}

fn demand(kind: &str, value: &str, wording: String) -> Demand {
    Demand { ability: format!("{kind}:{}", value.to_lowercase()), wording }
}

impl Target {
    /// The first is the kind of run.
    fn demands(&self) -> Vec<Demand> {
        let arch = self.arch.as_str();
        let mut demands = vec![match (self.evidence, self.counter) {
            (Evidence::Measured, _) => demand("measure", arch, format!("is real {arch} hardware")),
            (Evidence::Counted, Some(Counter::Pmu)) => {
                demand("pmu", arch, format!("is an emulated {arch} system with an instruction counter"))
            }
            (Evidence::Imported, _) => demand("import", arch, "can run what was imported".into()),
            (Evidence::Counted, _) => demand("emulate", arch, format!("has qemu-{arch} and clang")),
            (Evidence::Modelled, _) => demand("model", arch, format!("has qemu-{arch}, clang and llvm-mca")),
        }];
        if !self.uses_qemu_user() {
            let length = |bits: u32| demand("bits", &bits.to_string(), format!("has vectors of {bits} bits"));
            demands.extend(self.vector_bits.map(length));
        }
        let lists = [("label", "has the label", &self.labels), ("counter", "can count", &self.counters)];
        for (kind, verb, values) in lists {
            demands.extend(values.iter().map(|value| demand(kind, value, format!("{verb} `{value}`"))));
        }
        let governor = |name: &String| demand("governor", name, format!("has the governor `{name}`"));
        demands.extend(self.governor.as_ref().map(governor));
        demands
    }

    /// `core` and `features` are not among them: they choose the kind of core that the target is bound to.
    pub fn needs(&self) -> Vec<String> {
        self.demands().into_iter().map(|demand| demand.ability).collect()
    }
}

impl Profile {
    /// What may be measured follows from the machine: an emulated one never measures.
    pub fn abilities(&self) -> Vec<String> {
        let (machine, tools) = (&self.machine, &self.tools);
        let mut words = Vec::new();
        if !machine.emulated {
            words.extend(self.measures.then(|| format!("{MEASURE}{}", machine.arch)));
        } else if self.counters.iter().any(|event| event == "instructions") {
            words.push(format!("pmu:{}", machine.arch));
        }
        for arch in &tools.emulates {
            words.push(format!("emulate:{arch}"));
            words.extend(tools.models.then(|| format!("model:{arch}")));
        }
        words.extend(machine.vector_bits.map(|bits| format!("bits:{bits}")));
        words.extend(machine.governor.iter().map(|name| format!("governor:{name}")));
        words.extend(self.labels.iter().map(|label| format!("label:{label}")));
        words.extend(self.counters.iter().map(|event| format!("counter:{event}")));
        words.extend((!tools.toolchains.is_empty()).then(|| builder_ability(&tools.build_kind)));
        words.push(core_ability(machine));
        words.iter().map(|word| word.to_lowercase()).collect()
    }

    /// What keeps it from running a target, each completing "no agent ...".
    pub fn lacks(&self, target: &Target) -> Vec<String> {
        let abilities = self.abilities();
        let unmet = target.demands().into_iter().filter(|demand| !abilities.contains(&demand.ability));
        let mut lacks: Vec<_> = unmet.map(|demand| demand.wording).collect();
        let core = target.core.iter().filter(|name| !self.machine.is_core(name));
        lacks.extend(core.map(|name| format!("has the core `{name}`")));
        let features = target.features.iter().filter(|name| !self.machine.has_feature(name));
        lacks.extend(features.map(|name| format!("has the extension `{name}`")));
        lacks
    }
}

/// Why none of `agents` can run a target, by the one that comes nearest.
pub fn why_no_runner<'a>(target: &Target, agents: impl Iterator<Item = &'a Profile>) -> String {
    let kind = target.demands().swap_remove(0).wording;
    let nearest = agents.map(|agent| agent.lacks(target)).filter(|lacks| !lacks.contains(&kind));
    match nearest.min_by_key(Vec::len) {
        Some(lacks) => format!("no agent that {kind} {}", lacks.join(" and ")),
        None => format!("no agent {kind}"),
    }
}

impl Tools {
    /// The compiler that a variant's `toolchain` means here.
    pub fn compiler(&self, name: Option<&str>) -> Option<&Compiler> {
        self.toolchains.iter().find(|compiler| name.is_none_or(|name| name == compiler.name))
    }

    /// What keeps it from making all of a plan's builds, each completing "no builder ...".
    pub fn lacks(&self, plan: &Plan) -> Vec<String> {
        let mut lacks = indexmap::IndexSet::new();
        for (index, variant) in plan.sweep.variants.iter().enumerate() {
            let name = variant.toolchain.as_deref().unwrap_or("a clang");
            let wanted = plan.upload.as_ref().and_then(|upload| upload.fingerprints.get(index)?.as_ref());
            lacks.extend(match self.compiler(variant.toolchain.as_deref()) {
                None => Some(format!("has {name}")),
                Some(compiler) if wanted.is_some_and(|wanted| *wanted != compiler.fingerprint) => {
                    Some(format!("has the same {} as the submitter", compiler.name))
                }
                Some(compiler)
                    if (!variant.transforms.is_empty() || variant.policy.is_some())
                        && !compiler.takes_plugins =>
                {
                    Some(format!("has LLVM's headers for {}", compiler.name))
                }
                Some(_) => None,
            });
        }
        let unlinkable = plan.sweep.targets.iter().filter(|target| !self.links.contains(&target.arch));
        lacks.extend(unlinkable.map(|target| format!("has a static C library for {}", target.arch)));
        lacks.into_iter().collect()
    }
}

/// Why none of `builders` can build a plan, by the one that comes nearest.
pub fn why_no_builder<'a>(plan: &Plan, builders: impl Iterator<Item = &'a Tools>) -> String {
    let lacks = builders.filter(|tools| !tools.toolchains.is_empty()).map(|tools| tools.lacks(plan));
    match lacks.min_by_key(Vec::len) {
        Some(lacks) => format!("no builder {}", lacks.join(" and ")),
        None => "no agent has a compiler".to_owned(),
    }
}
