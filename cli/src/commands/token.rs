//! Tokens are made where the database is, and never over the network.

use anyhow::{Context, Result};
use payoff_client::local::database::Database;
use payoff_coordinator::{Settings, TokenRecord};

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
    match command {
        TokenCommand::Create { role, name } => {
            let database = Database::open_or_create()?;
            let coordinator = database.coordinator(Settings::default()).await?;
            let token = coordinator.create_token(role, name.as_deref()).await;
            output::print(token.map_err(|error| database.explain(error))? + "\n")
        }
        TokenCommand::List { format } => {
            let tokens = match Database::open_existing().await? {
                Some(database) => database.coordinator(Settings::default()).await?.list_tokens().await?,
                None => Vec::new(),
            };
            output::print(describe(&tokens, format)?)
        }
        TokenCommand::Revoke { token } => {
            let database = Database::open_existing().await?.context(
                "there is no such token, since there is no database; check PAYOFF_HOME or DATABASE_URL",
            )?;
            database.coordinator(Settings::default()).await?.revoke_token(token.trim()).await
        }
    }
}
