//! A farm's agents, and what each can do.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::event::DEFAULT_EVENTS;
use crate::job_feature::JobFeature;
use crate::keyword::keyword_enum;
use crate::machine::Machine;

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
pub struct AgentDescription {
    pub name: String,
    pub machine: Machine,
    pub labels: Vec<String>,
    /// False on a machine whose keeper does not trust its timings, such as a busy builder.
    pub measures: bool,
    /// The events that its cores can count.
    pub counters: Vec<String>,
    pub tools: Tools,
    /// The last release whose agents did not send this stands in.
    #[serde(default = "Software::unannounced")]
    pub software: Software,
}

/// Which payoff an agent runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Software {
    pub version: String,
    /// The names of [`JobFeature`]s. A newer agent may list some that are unknown here.
    pub understands: Vec<String>,
}

impl Software {
    fn new(version: &str, features: &[JobFeature]) -> Self {
        Self { version: version.to_owned(), understands: features.iter().map(ToString::to_string).collect() }
    }

    pub fn current() -> Self {
        Self::new(env!("CARGO_PKG_VERSION"), JobFeature::ALL)
    }

    fn unannounced() -> Self {
        Self::new("0.1.0", JobFeature::IN_THE_FIRST_RELEASE)
    }
}

keyword_enum!(
    /// Jobs name the abilities that they need, and go only to an agent that has them all.
    Ability, "ability", {
    Build = "build",
    Measure = "measure",
    Pmu = "pmu",
    Emulate = "emulate",
    Model = "model",
    /// No agent has it.
    Import = "import",
    VectorBits = "bits",
    Governor = "governor",
    Label = "label",
    Counter = "counter",
    Understands = "understands",
    Core = "core",
    Machine = "machine",

});

impl Ability {
    /// The word that the queue matches, such as `measure:riscv64`.
    pub fn of(self, value: impl Display) -> String {
        format!("{self}:{value}").to_lowercase()
    }

    pub fn is_kind_of(self, word: &str) -> bool {
        word.split(':').next() == Some(self.as_str())
    }
}

keyword_enum!(AgentState, "state", {
    Idle = "idle",
    Busy = "busy",
    /// It gets no more jobs, and still has some.
    Draining = "draining",
    Drained = "drained",
    Gone = "gone",
});

impl AgentState {
    pub fn takes_jobs(self) -> bool {
        match self {
            Self::Idle | Self::Busy => true,
            Self::Draining | Self::Drained | Self::Gone => false,
        }
    }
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
    /// It has llvm-mca's library and headers.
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
    pub description: AgentDescription,
    pub state: AgentState,
    pub jobs: i64,
    pub seen_seconds_ago: i64,
}

impl AgentRecord {
    pub const HEADINGS: [&str; 11] = [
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
        "version",
    ];

    /// Its row under [`Self::HEADINGS`].
    pub fn cells(&self) -> [String; 11] {
        fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
            let joined = items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ");
            if joined.is_empty() { "-".into() } else { joined }
        }
        let (AgentDescription { name, machine, labels, counters, tools, software, .. }, abilities) =
            (&self.description, self.description.abilities());
        let does =
            [Ability::Build, Ability::Measure, Ability::Pmu, Ability::Emulate, Ability::Model].into_iter();
        let usual_events = counters.iter().filter(|event| DEFAULT_EVENTS.contains(&event.as_str())).count();
        [
            name.clone(),
            if self.state == AgentState::Gone {
                format!("gone {} min", self.seen_seconds_ago / 60)
            } else {
                self.state.to_string()
            },
            format!("{}{}", machine.arch, if machine.emulated { ", emulated" } else { "" }),
            machine.core_name().to_owned(),
            list(machine.vector_bits),
            format!("{usual_events} of {}", DEFAULT_EVENTS.len()),
            list(&machine.governor),
            list(does.filter(|kind| abilities.iter().any(|word| kind.is_kind_of(word)))),
            list(tools.toolchains.iter().map(|compiler| &compiler.name)),
            list(labels.iter().filter(|label| *label != name)),
            software.version.clone(),
        ]
    }
}

impl Tools {
    /// The compiler that a variant's `toolchain` means here.
    pub fn compiler(&self, name: Option<&str>) -> Option<&Compiler> {
        self.toolchains.iter().find(|compiler| name.is_none_or(|name| name == compiler.name))
    }
}

impl AgentDescription {
    /// What may be measured follows from the machine: an emulated one never measures.
    pub fn abilities(&self) -> Vec<String> {
        let (machine, tools) = (&self.machine, &self.tools);
        let mut words = Vec::new();
        if !machine.emulated {
            words.extend(self.measures.then(|| Ability::Measure.of(machine.arch)));
        } else if self.counters.iter().any(|event| event == "instructions") {
            words.push(Ability::Pmu.of(machine.arch));
        }
        for arch in &tools.emulates {
            words.push(Ability::Emulate.of(arch));
            words.extend(tools.models.then(|| Ability::Model.of(arch)));
        }
        words.extend(machine.vector_bits.map(|bits| Ability::VectorBits.of(bits)));
        words.extend(machine.governor.iter().map(|name| Ability::Governor.of(name)));
        words.extend(self.labels.iter().map(|label| Ability::Label.of(label)));
        words.extend(self.counters.iter().map(|event| Ability::Counter.of(event)));
        words.extend(self.software.understands.iter().map(|feature| Ability::Understands.of(feature)));
        words.extend((!tools.toolchains.is_empty()).then(|| Ability::Build.of(&tools.build_kind)));
        words.push(Ability::Core.of(machine.core_kind()));
        words
    }
}
