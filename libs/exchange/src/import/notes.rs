//! Tells the user whatever was left out of a file, pooled or renamed.

use indexmap::{IndexMap, IndexSet};

pub const NO_FIGURE: &str = "left out, since the file has no figure for them";
pub const NOT_NUMBERS: &str = "left out these fields, which are not figures";
pub const OF_A_FAILED_TEST: &str = "left out the figures of these failed tests";

const MOST_NAMED: usize = 20;

/// What was done and why, with the names that it was done to.
#[derive(Default)]
pub struct Notes(IndexMap<&'static str, IndexSet<String>>);

impl Notes {
    pub fn add(&mut self, what: &'static str, name: &str) {
        self.0.entry(what).or_default().insert(name.replace(char::is_control, " "));
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(what, names): (&&str, &IndexSet<String>)| {
            let named = Vec::from_iter(names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")));
            match names.len() - named.len() {
                0 => format!("{what}: {}", named.join(", ")),
                rest => format!("{what}: {} and {rest} more", named.join(", ")),
            }
        };
        self.0.iter().map(line).collect()
    }
}
