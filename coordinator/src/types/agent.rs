use std::sync::Arc;

use payoff_model::fleet::AgentDescription;

pub struct Agent {
    pub id: i64,
    pub session: String,
    /// False for the agent inside a `payoff run` or `payoff submit`.
    pub shared: bool,
    pub description: AgentDescription,
    pub abilities: Vec<String>,
}

/// The agents that could take work now, in the order that they joined.
pub type Fleet = Arc<[Arc<Agent>]>;
