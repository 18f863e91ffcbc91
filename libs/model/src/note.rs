//! What a reader should know about a result.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In JSON it is its sentence. Those that payoff acts on have a case here.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
pub enum Note {
    NothingChecked(Unchecked),
    Other(String),
}

/// Why no output was compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unchecked {
    NoOutputs,
    EmptyOutputs,
    /// Any two sums or products that overflow look alike.
    NothingFinite,
    /// Of a program.
    OnlyExitStatus,
}

impl Unchecked {
    const ALL: [Self; 4] = [Self::NoOutputs, Self::EmptyOutputs, Self::NothingFinite, Self::OnlyExitStatus];

    /// Stored results and released agents say it in these words.
    fn sentence(self) -> &'static str {
        match self {
            Self::NoOutputs => "the driver declares no payoff_output, so nothing was checked",
            Self::EmptyOutputs => "every output has a length of zero, so nothing was checked",
            Self::NothingFinite => "the outputs hold only infinities and NaNs, so nothing was checked",
            Self::OnlyExitStatus => "only the exit status was checked",
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NothingChecked(why) => why.sentence(),
            Self::Other(sentence) => sentence,
        })
    }
}

impl From<String> for Note {
    fn from(sentence: String) -> Self {
        let why = Unchecked::ALL.into_iter().find(|why| why.sentence() == sentence);
        why.map_or(Self::Other(sentence), Self::NothingChecked)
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
