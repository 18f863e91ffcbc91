use std::collections::BTreeMap;

use payoff_model::fleet::Priority;
use payoff_model::machine::Machine;
use payoff_model::origin::Origin;
use serde::{Deserialize, Serialize};

pub struct Submission {
    pub origin: Origin,
    pub builder: Option<String>,
    pub priority: Priority,
    pub key: String,
    pub token_id: Option<i64>,
}

pub struct RunningSweep {
    pub id: i64,
    /// The session of the `payoff run` that does all the work. Without one, the shared agents do it.
    pub owner: Option<String>,
    /// The session of the only agent that may build. Without one, any able agent may.
    pub builder: Option<String>,
    pub bindings: Bindings,
}

/// The kinds of builder and core that have been chosen for a sweep.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bindings {
    pub build_kind: Option<String>,
    /// The one machine that makes the builds, if their times are to be compared.
    pub build_timer: Option<String>,
    /// By the target's index: the first machine of its kind.
    pub cores: BTreeMap<usize, Machine>,
}
