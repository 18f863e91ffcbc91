//! Lists of patterns that choose among names.

use glob::Pattern;
use payoff_model::text::nearest;

/// A longer list would bury the message.
const MOST_NAMES_LISTED: usize = 40;

pub struct Patterns(Vec<Pattern>);

fn matches_nothing(text: &str, what: &str, names: &[&str]) -> String {
    let suggestion = nearest(text, names.iter().copied()).map(|name| format!("; did you mean `{name}`?"));
    let choices = match names {
        [first, ..] if names.len() > MOST_NAMES_LISTED => {
            format!("there are {}, such as {first}", names.len())
        }
        _ => format!("valid: {}", names.join(", ")),
    };
    format!("`{}` matches no {what}{} ({choices})", text.escape_debug(), suggestion.unwrap_or_default())
}

impl Patterns {
    /// Each must match one of `names`. An error comes with the place of its pattern in the list.
    pub fn among(texts: &[String], what: &str, names: &[&str]) -> Result<Self, (usize, String)> {
        let checked = |(index, text): (usize, &String)| {
            let pattern = if names.contains(&text.as_str()) { &Pattern::escape(text) } else { text };
            let pattern = Pattern::new(pattern)
                .map_err(|error| (index, format!("`{text}` is malformed: {}", error.msg)))?;
            let is_used = names.iter().any(|name| pattern.matches(name));
            if is_used { Ok(pattern) } else { Err((index, matches_nothing(text, what, names))) }
        };
        texts.iter().enumerate().map(checked).collect::<Result<_, _>>().map(Self)
    }

    pub fn match_name(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }
}
