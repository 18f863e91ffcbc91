//! The flags that many commands share.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use payoff_client::client::{Client, Detail};
use payoff_client::farm::{Farm, Session};
use payoff_model::fleet::Priority;
use payoff_startup::FarmFlags;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    #[value(alias = "md")]
    Markdown,
    Csv,
}

#[derive(Args)]
pub struct OutputArgs {
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    pub format: Format,
    /// Add counters, code size and commands to a table or to Markdown
    #[arg(long)]
    pub details: bool,
    /// Add every timed block to JSON
    #[arg(long)]
    pub samples: bool,
}

pub fn setting(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| "write it as NAME=VALUE".into())
}

/// The farm if one is named, and otherwise this machine's database.
#[derive(Args)]
pub struct Source {
    #[command(flatten)]
    pub remote: FarmFlags,
    /// Use this machine's database although a coordinator is named
    #[arg(long)]
    pub local: bool,
}

impl OutputArgs {
    pub fn detail(&self) -> Detail {
        if self.samples { Detail::WithSamples } else { Detail::Findings }
    }
}

impl Source {
    pub fn farm(&self) -> Result<Farm> {
        let remote = self.remote.remote();
        if self.local || !remote.is_set() {
            return Ok(Farm::Here { cpu: None });
        }
        Ok(Farm::Remote { client: Client { connection: remote.connection()? }, priority: Priority::Normal })
    }

    pub async fn open(&self) -> Result<Session> {
        self.farm()?.connect().await
    }

    /// What `read` gives, or an empty answer if this machine has no database yet.
    pub async fn read_or_default<T: Default>(
        &self,
        read: impl AsyncFnOnce(&Client) -> Result<T>,
    ) -> Result<T> {
        match self.farm()?.connect_if_exists().await? {
            Some(session) => read(&session).await.map_err(|error| session.explain(error)),
            None => Ok(T::default()),
        }
    }
}

/// Takes one of a library's `choices` by its name, which help and completion list.
pub fn one_of<T: Sync>(
    choices: &'static [T],
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = &'static T> {
    PossibleValuesParser::new(choices.iter().map(name)).try_map(move |word| {
        choices.iter().find(|choice| name(choice).eq_ignore_ascii_case(&word)).ok_or("no such choice")
    })
}
