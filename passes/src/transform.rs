//! The names and parameters that the plugin accepts.

use std::fmt;
use std::str::FromStr;

/// One of the plugin's passes with its parameter, such as `conditional-promotion<select>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    pass: &'static Pass,
    parameters: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseTransformError {
    #[error("unknown transform `{0}`; expected one of {choices}", choices = all_usages())]
    UnknownName(String),
    #[error("invalid parameter in `{spelling}`; expected {usage}")]
    InvalidParameter { spelling: String, usage: String },
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Pass {
    name: &'static str,
    choices: &'static [&'static str],
    arity: Arity,
    placement: Placement,
    oldest_llvm: u32,
}

/// How many of its choices a pass takes.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Arity {
    AtMostOne,
    ExactlyOne,
    Any,
}

/// Where a pass runs in the standard pipeline, as `plugin/Registration.h` defines it.
#[derive(Debug, PartialEq, Eq, Hash)]
enum Placement {
    BeforeVectorizer,
    Last,
}

/// Everything that the farm knows of each pass. A test holds it to what the plugin registers.
static PASSES: &[Pass] = &[
    Pass {
        name: "conditional-promotion",
        choices: &["branch", "masked", "select"],
        arity: Arity::AtMostOne,
        placement: Placement::BeforeVectorizer,
        oldest_llvm: 19,
    },
    Pass {
        name: "min-finding",
        choices: &[],
        arity: Arity::AtMostOne,
        placement: Placement::BeforeVectorizer,
        oldest_llvm: 19,
    },
    Pass {
        name: "gep-reassociation",
        choices: &["undo"],
        arity: Arity::AtMostOne,
        placement: Placement::Last,
        oldest_llvm: 19,
    },
    Pass {
        name: "evl-reverse",
        choices: &["strided", "splice", "cancel"],
        arity: Arity::ExactlyOne,
        placement: Placement::Last,
        oldest_llvm: 19,
    },
    Pass {
        name: "vector-memory",
        choices: &["uniform", "one-lane", "consecutive", "splat-gep", "extract", "demanded"],
        arity: Arity::Any,
        placement: Placement::Last,
        oldest_llvm: 19,
    },
];

impl Pass {
    fn usage(&self) -> String {
        let (name, choices) = (self.name, self.choices.join("|"));
        match self.arity {
            _ if self.choices.is_empty() => name.to_owned(),
            Arity::AtMostOne => format!("{name}[<{choices}>]"),
            Arity::ExactlyOne => format!("{name}<{choices}>"),
            Arity::Any => format!("{name}[<{choices};...>]"),
        }
    }

    /// Parses what follows the name.
    fn parameters(&self, suffix: &str) -> Option<Vec<&'static str>> {
        if suffix.is_empty() {
            return (self.arity != Arity::ExactlyOne).then(Vec::new);
        }
        let words = suffix.strip_prefix('<')?.strip_suffix('>')?.split(';');
        let parameters: Vec<_> = words
            .map(|word| self.choices.iter().copied().find(|choice| *choice == word))
            .collect::<Option<_>>()?;
        (self.arity == Arity::Any || parameters.len() == 1).then_some(parameters)
    }
}

fn all_usages() -> String {
    let usages: Vec<String> = PASSES.iter().map(Pass::usage).collect();
    usages.join(", ")
}

impl Transform {
    /// Every pass, by its bare name where that is allowed, and with each of its parameters alone.
    pub fn all() -> impl Iterator<Item = Self> {
        PASSES.iter().flat_map(|pass| {
            let bare = (pass.arity != Arity::ExactlyOne).then(Vec::new);
            let single = pass.choices.iter().map(|&choice| vec![choice]);
            bare.into_iter().chain(single).map(move |parameters| Self { pass, parameters })
        })
    }

    /// The name without its parameter, which is also the pass name of its remarks.
    pub fn name(&self) -> &'static str {
        self.pass.name
    }

    /// Such a pass sees the source's loops, and can version one on its trip count.
    pub fn precedes_the_vectorizer(&self) -> bool {
        self.pass.placement == Placement::BeforeVectorizer
    }

    /// Whether the plugin offers this transform when built against that major version of LLVM.
    pub fn supports(&self, llvm_major: u32) -> bool {
        llvm_major >= self.pass.oldest_llvm
    }
}

impl FromStr for Transform {
    type Err = ParseTransformError;

    fn from_str(spelling: &str) -> Result<Self, Self::Err> {
        let (name, suffix) = spelling.split_at(spelling.find('<').unwrap_or(spelling.len()));
        let pass = PASSES
            .iter()
            .find(|pass| pass.name == name)
            .ok_or_else(|| ParseTransformError::UnknownName(spelling.to_owned()))?;
        let parameters = pass.parameters(suffix).ok_or_else(|| ParseTransformError::InvalidParameter {
            spelling: spelling.to_owned(),
            usage: pass.usage(),
        })?;
        Ok(Self { pass, parameters })
    }
}

impl fmt::Display for Transform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())?;
        if !self.parameters.is_empty() {
            write!(formatter, "<{}>", self.parameters.join(";"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(spelling: &str) -> String {
        spelling.parse::<Transform>().unwrap_err().to_string()
    }

    #[test]
    fn valid_spellings_round_trip() {
        for spelling in [
            "conditional-promotion",
            "conditional-promotion<masked>",
            "min-finding",
            "gep-reassociation<undo>",
            "evl-reverse<cancel>",
            "vector-memory",
            "vector-memory<one-lane;extract>",
        ] {
            assert_eq!(spelling.parse::<Transform>().unwrap().to_string(), spelling);
        }
    }

    #[test]
    fn malformed_parameters_are_refused() {
        for spelling in [
            "conditional-promotion<>",
            "conditional-promotion<branch",
            "conditional-promotion<branch;select>",
            "min-finding<undo>",
            "evl-reverse",
            "vector-memory<extract;>",
        ] {
            assert!(error(spelling).starts_with("invalid parameter"));
        }
    }

    #[test]
    fn errors_name_the_choices() {
        assert_eq!(
            error("evl-reverse<fast>"),
            "invalid parameter in `evl-reverse<fast>`; expected evl-reverse<strided|splice|cancel>"
        );
        assert!(error("licm").contains(", gep-reassociation[<undo>], "));
    }
}
