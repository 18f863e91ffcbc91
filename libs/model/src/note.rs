//! What a reader should know about a result.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In JSON it is its sentence. Those that payoff acts on have a case here.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
pub enum Note {
    NothingChecked,
    Other(String),
}

/// Stored results and released agents say it in these words.
const NOTHING_CHECKED: &str = "the driver declares no payoff_output, so nothing was checked";

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NothingChecked => NOTHING_CHECKED,
            Self::Other(sentence) => sentence,
        })
    }
}

impl From<String> for Note {
    fn from(sentence: String) -> Self {
        if sentence == NOTHING_CHECKED { Self::NothingChecked } else { Self::Other(sentence) }
    }
}

impl From<&str> for Note {
    fn from(sentence: &str) -> Self {
        sentence.to_owned().into()
    }
}

impl From<Note> for String {
    fn from(note: Note) -> Self {
        note.to_string()
    }
}
