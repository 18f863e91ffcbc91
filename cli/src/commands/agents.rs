use std::time::Duration;

use anyhow::Result;
use payoff_model::event::DEFAULT_EVENTS;
use payoff_model::fleet::{AgentRecord, Profile};
use payoff_proto::v1::DrainRequest;

use crate::args::Format;
use crate::args::farm::{AgentAction, AgentsArgs};
use crate::render;
use crate::render::document::{Block, Document, Table, Text};

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> Text {
    let joined = items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ");
    if joined.is_empty() { "-".into() } else { Text::code(joined) }
}

fn row(agent: &AgentRecord) -> [Text; 10] {
    let Profile { name, machine, labels, counters, tools, .. } = &agent.profile;
    let state = match (agent.state.as_str(), agent.seen_seconds_ago.max(0).cast_unsigned()) {
        ("gone", ago @ ..60) => format!("gone {ago}s"),
        ("gone", ago) => format!("gone {}", humantime::format_duration(Duration::from_mins(ago / 60))),
        (state, _) => state.to_owned(),
    };
    let abilities = agent.profile.abilities();
    let does = ["build", "measure", "pmu", "emulate", "model"];
    let hardware_events = counters.iter().filter(|event| DEFAULT_EVENTS.contains(&event.as_str())).count();
    [
        Text::code(name),
        state.into(),
        format!("{}{}", machine.arch, if machine.emulated { ", emulated" } else { "" }).into(),
        Text::code(machine.llvm_name.as_ref().unwrap_or(&machine.core)),
        list(machine.vector_bits),
        format!("{hardware_events} of {}", DEFAULT_EVENTS.len()).into(),
        list(&machine.governor),
        list(
            does.into_iter().filter(|kind| abilities.iter().any(|word| word.split(':').next() == Some(kind))),
        ),
        list(tools.toolchains.iter().map(|compiler| &compiler.name)),
        list(labels.iter().filter(|label| *label != name)),
    ]
}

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
    let header = [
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
    let mut table = Table::new(&header, &[4]);
    for agent in &agents {
        table.push(row(agent));
    }
    crate::print(Document(vec![Block::Table(table)]).render(args.format)?)
}
