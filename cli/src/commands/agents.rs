use anyhow::Result;
use payoff_client::client::Client;
use payoff_model::fleet::AgentRecord;
use payoff_proto::v1::DrainRequest;

use crate::args::common::Format;
use crate::args::farm::{AgentAction, AgentsArgs};
use crate::output;
use crate::render::document::{Block, Document, Table, Text};

pub async fn agents(args: AgentsArgs) -> Result<()> {
    if let Some((action, name)) = args.action.zip(args.name.clone()) {
        let source = args.source.open().await?;
        source.drain(DrainRequest { name, drained: action == AgentAction::Drain }).await?;
    }
    let mut agents = args.source.read_or_default(Client::agents).await?;
    agents.retain(|agent| args.name.as_ref().is_none_or(|name| *name == agent.description.name));
    if args.format == Format::Json {
        return output::print(output::json(&agents)?);
    }
    if agents.is_empty() {
        eprintln!("No agent has joined. `payoff-agent` joins one.");
    }
    let mut table = Table::new(&AgentRecord::HEADINGS, &[4]);
    for agent in &agents {
        table.push(agent.cells().map(Text::code));
    }
    output::print(Document(vec![Block::Table(table)]).render(args.format)?)
}
