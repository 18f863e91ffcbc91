use anyhow::Result;
use payoff_model::fleet::AgentRecord;
use payoff_proto::v1::DrainRequest;

use crate::args::Format;
use crate::args::farm::{AgentAction, AgentsArgs};
use crate::render;
use crate::render::document::{Block, Document, Table, Text};

pub async fn agents(args: AgentsArgs) -> Result<()> {
    let source = args.source.open().await?;
    if let Some((action, name)) = args.action.zip(args.name.clone()) {
        source.client.drain(DrainRequest { name, drained: action == AgentAction::Drain }).await?;
    }
    let mut agents = source.client.agents().await?;
    agents.retain(|agent| args.name.as_ref().is_none_or(|name| *name == agent.profile.name));
    if args.format == Format::Json {
        return crate::print(render::json(&agents)?);
    }
    if agents.is_empty() {
        eprintln!("No agent has joined. `payoff-agent` joins one.");
    }
    let mut table = Table::new(&AgentRecord::HEADINGS, &[4]);
    for agent in &agents {
        table.push(agent.cells().map(Text::code));
    }
    crate::print(Document(vec![Block::Table(table)]).render(args.format)?)
}
