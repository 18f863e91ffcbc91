//! Tokens are made where the database is, and never over the network.

use anyhow::Result;
use payoff_client::local::database;
use payoff_coordinator::{Coordinator, Settings, TokenRecord};

use crate::args::common::Format;
use crate::args::farm::TokenCommand;
use crate::output;
use crate::render::document::{Block, Document, Table, Text};

fn describe(tokens: &[TokenRecord], format: Format) -> Result<String> {
    if format == Format::Json {
        return output::json(&tokens);
    }
    let mut table = Table::new(&["id", "name", "role", "created", "revoked"], &[0]);
    for TokenRecord { id, name, role, created, revoked } in tokens {
        let revoked = revoked.as_deref().unwrap_or("-");
        table.push([
            id.to_string().into(),
            Text::code(name),
            role.as_str().into(),
            created.as_str().into(),
            revoked.into(),
        ]);
    }
    Document(vec![Block::Table(table)]).render(format)
}

pub async fn token(command: TokenCommand) -> Result<()> {
    let (database, _postgres) = database::open()?;
    let coordinator = Coordinator::connect(database, Settings::default()).await?;
    match command {
        TokenCommand::Create { role, name } => {
            output::print(coordinator.create_token(role, name.as_deref()).await? + "\n")
        }
        TokenCommand::List { format } => output::print(describe(&coordinator.list_tokens().await?, format)?),
        TokenCommand::Revoke { token } => coordinator.revoke_token(token.trim()).await,
    }
}
