//! How a comparison's figures are obtained, and all that follows from it.
//!
//! Every `match` here names each case, and no other file tests for one case with `==`, `matches!` or `_`.
//! So the compiler lists the places where a new kind of evidence needs a decision.

use crate::keyword::keyword_enum;

keyword_enum!(
    /// What kind of number a result is. Kinds are never mixed in one figure.
    Evidence, "evidence", {
    /// Time on real hardware.
    Measured = "measured",
    /// Instructions executed, under an emulator.
    Counted = "counted",
    /// Cycles by llvm-mca's model of a core.
    Modelled = "modelled" | "modeled",
    /// Another tool's figures.
    Imported = "imported",
});

impl Evidence {
    pub fn metric(self) -> &'static str {
        match self {
            Self::Measured | Self::Imported => "time_ns",
            Self::Counted => "instructions",
            Self::Modelled => "cycles",
        }
    }

    /// Completes "speedup in ...".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Measured => "measured time per call",
            Self::Counted => "counted instructions per call, not time",
            Self::Modelled => "modelled cycles per call, not measured",
            Self::Imported => "another tool's figures, unpaired",
        }
    }

    /// Payoff timed it on a real core, so it has an interval and belongs to that core.
    pub fn is_measured(self) -> bool {
        match self {
            Self::Measured => true,
            Self::Counted | Self::Modelled | Self::Imported => false,
        }
    }

    /// Its figures are instructions, which say nothing of what each costs.
    pub fn is_counted(self) -> bool {
        match self {
            Self::Counted => true,
            Self::Measured | Self::Modelled | Self::Imported => false,
        }
    }

    /// What the range around a speedup is called.
    pub fn interval_name(self) -> &'static str {
        match self {
            Self::Modelled => "error band",
            Self::Measured | Self::Counted | Self::Imported => "95% interval",
        }
    }

    /// The same code always gives the same figure.
    pub fn is_exact(self) -> bool {
        match self {
            Self::Counted | Self::Modelled => true,
            Self::Measured | Self::Imported => false,
        }
    }

    /// It has a baseline's figure beside the variant's, and so a speedup.
    pub fn is_paired(self) -> bool {
        match self {
            Self::Measured | Self::Counted | Self::Modelled => true,
            Self::Imported => false,
        }
    }
}

/// How a target's evidence is obtained.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// Both sides take turns on a real core.
    Timed(Hardware),
    /// The instruction counter of a whole emulated system, which has joined as an agent.
    PmuCount(Hardware),
    /// Payoff's plugin for qemu-user.
    PluginCount,
    /// The same plugin records stretches of the trace, and llvm-mca prices them for this core.
    Modelled { core: String },
    /// Another tool ran it.
    Imported,
}

/// What an agent's machine must have. Whatever is empty is not asked for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hardware {
    pub core: Option<String>,
    pub features: Vec<String>,
    pub governor: Option<String>,
    pub counters: Vec<String>,
}

impl Method {
    pub fn evidence(&self) -> Evidence {
        match self {
            Self::Timed(_) => Evidence::Measured,
            Self::PmuCount(_) | Self::PluginCount => Evidence::Counted,
            Self::Modelled { .. } => Evidence::Modelled,
            Self::Imported => Evidence::Imported,
        }
    }

    /// Present where the code runs directly on the agent's processor, so that the target is bound to one kind of core.
    pub fn hardware(&self) -> Option<&Hardware> {
        match self {
            Self::Timed(hardware) | Self::PmuCount(hardware) => Some(hardware),
            Self::PluginCount | Self::Modelled { .. } | Self::Imported => None,
        }
    }

    pub fn hardware_mut(&mut self) -> Option<&mut Hardware> {
        match self {
            Self::Timed(hardware) | Self::PmuCount(hardware) => Some(hardware),
            Self::PluginCount | Self::Modelled { .. } | Self::Imported => None,
        }
    }

    /// Time is read, so the run needs a quiet machine, several layouts and a share of the budget.
    pub fn is_timed(&self) -> bool {
        match self {
            Self::Timed(_) => true,
            Self::PmuCount(_) | Self::PluginCount | Self::Modelled { .. } | Self::Imported => false,
        }
    }

    /// A real core runs the code, so `native` has a meaning and the system's shared libraries are at hand.
    pub fn has_real_core(&self) -> bool {
        match self {
            Self::Timed(_) | Self::Imported => true,
            Self::PmuCount(_) | Self::PluginCount | Self::Modelled { .. } => false,
        }
    }

    pub fn uses_qemu_user(&self) -> bool {
        match self {
            Self::PluginCount | Self::Modelled { .. } => true,
            Self::Timed(_) | Self::PmuCount(_) | Self::Imported => false,
        }
    }

    pub fn modelled_core(&self) -> Option<&str> {
        match self {
            Self::Modelled { core } => Some(core),
            Self::Timed(_) | Self::PmuCount(_) | Self::PluginCount | Self::Imported => None,
        }
    }
}

keyword_enum!(
    /// What counts a `counted` target's instructions.
    Counter, "counter", {
    /// Payoff's plugin for qemu-user.
    Plugin = "plugin",
    /// The PMU of an emulated system that has joined as an agent.
    Pmu = "pmu",
});

/// A [`Method`] as sweep files and JSON spell it: several keys, of which only some go together.
#[derive(Clone, Debug, PartialEq)]
pub struct MethodKeys {
    pub evidence: Evidence,
    pub model: Option<String>,
    pub counted_by: Option<Counter>,
    pub hardware: Hardware,
}

impl From<&Method> for MethodKeys {
    fn from(method: &Method) -> Self {
        Self {
            evidence: method.evidence(),
            model: method.modelled_core().map(str::to_owned),
            counted_by: match method {
                Method::PmuCount(_) => Some(Counter::Pmu),
                Method::PluginCount => Some(Counter::Plugin),
                Method::Timed(_) | Method::Modelled { .. } | Method::Imported => None,
            },
            hardware: method.hardware().cloned().unwrap_or_default(),
        }
    }
}

impl MethodKeys {
    /// The error is the key that does not belong, and why.
    pub fn method(self) -> Result<Method, (&'static str, String)> {
        let hardware = self.hardware.clone();
        let method = match (self.evidence, self.counted_by, self.model.clone()) {
            (Evidence::Measured, ..) => Method::Timed(hardware),
            (Evidence::Counted, Some(Counter::Pmu), _) => Method::PmuCount(hardware),
            (Evidence::Counted, Some(Counter::Plugin) | None, _) => Method::PluginCount,
            (Evidence::Modelled, _, Some(core)) => Method::Modelled { core },
            (Evidence::Modelled, _, None) => {
                let message = "modelled evidence needs a core to model, such as model = \"spacemit-x60\"";
                return Err(("evidence", message.into()));
            }
            (Evidence::Imported, ..) => Method::Imported,
        };
        let used = Self::from(&method);
        if self.counted_by.is_some() && used.counted_by.is_none() {
            return Err(("counted_by", "`counted_by` is only for evidence = \"counted\"".into()));
        }
        if self.model != used.model {
            return Err(("model", "`model` is only for evidence = \"modelled\"".into()));
        }
        let mut selectors = self.hardware.selectors().into_iter();
        match selectors.find(|(_, words)| !words.is_empty() && method.uses_qemu_user()) {
            Some((key, _)) => {
                Err((key, format!("`{key}` selects hardware, and this target runs under QEMU")))
            }
            None => Ok(method),
        }
    }
}

impl Hardware {
    /// Each key, with the words that it lists.
    pub fn selectors(&self) -> [(&'static str, &[String]); 4] {
        [
            ("core", self.core.as_slice()),
            ("features", &self.features),
            ("governor", self.governor.as_slice()),
            ("counters", &self.counters),
        ]
    }
}
