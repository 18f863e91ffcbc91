//! What a reader should know about a result.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::figures;

/// In JSON it is its sentence. Those that payoff acts on have a case here.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
pub enum Note {
    NothingChecked(Unchecked),
    Breakdown(BreakdownNote),
    /// One of a model and the instruction count shows a gain, and the other a loss.
    CountDisagrees,
    Other(String),
}

const COUNT_DISAGREES: &str = "the instruction count points the other way from the model";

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

/// What a program's functions and loops say of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BreakdownNote {
    /// By an exact count.
    ChangedCodeNeverRan,
    /// In at least this many samples of each side.
    ChangedCodeNeverSeen {
        samples: u64,
    },
    MovedInUnchangedCode,
}

impl BreakdownNote {
    /// Code that took this many samples on average would have been seen 95 times in 100.
    const UNLIKELY_TO_MISS: f64 = 3.0;

    fn parse(sentence: &str) -> Option<Self> {
        let number = sentence.split(' ').find_map(|word| word.parse().ok());
        let never_seen = number.map(|samples| Self::ChangedCodeNeverSeen { samples });
        let mut cases = [Self::ChangedCodeNeverRan, Self::MovedInUnchangedCode].into_iter().chain(never_seen);
        cases.find(|case| case.to_string() == sentence)
    }
}

impl fmt::Display for BreakdownNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ChangedCodeNeverRan => f.write_str("the changed code never ran"),
            Self::ChangedCodeNeverSeen { samples } => {
                let bound = (1000.0 * Self::UNLIKELY_TO_MISS / samples as f64).ceil() / 1000.0;
                write!(
                    f,
                    "the changed code was never seen in {samples} samples, so it takes under {} of the time",
                    figures::percent(bound.min(1.0))
                )
            }
            Self::MovedInUnchangedCode => f.write_str("most of the cost moved in code that did not change"),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NothingChecked(why) => f.write_str(why.sentence()),
            Self::Breakdown(note) => note.fmt(f),
            Self::CountDisagrees => f.write_str(COUNT_DISAGREES),
            Self::Other(sentence) => f.write_str(sentence),
        }
    }
}

impl From<String> for Note {
    fn from(sentence: String) -> Self {
        let why = Unchecked::ALL.into_iter().find(|why| why.sentence() == sentence);
        let known =
            why.map(Self::NothingChecked).or_else(|| BreakdownNote::parse(&sentence).map(Self::Breakdown));
        known
            .or((sentence == COUNT_DISAGREES).then_some(Self::CountDisagrees))
            .unwrap_or(Self::Other(sentence))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_on_a_breakdown_is_known_again_by_its_sentence() {
        let never_seen = BreakdownNote::ChangedCodeNeverSeen { samples: 2500 };
        assert!(never_seen.to_string().ends_with("under 0.2% of the time"));
        for note in [never_seen, BreakdownNote::ChangedCodeNeverRan, BreakdownNote::MovedInUnchangedCode] {
            assert_eq!(Note::from(note.to_string()), Note::Breakdown(note));
        }
        assert_eq!(Note::from("it ran 2500 times"), Note::Other("it ran 2500 times".into()));
    }
}
