//! Reads a sweep file, and places each mistake in its text.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use crate::sweep::{Arch, Sweep, Target};
use crate::text::unknown;

pub const MOST_FILE_BYTES: u64 = 1 << 20;
pub const MOST_COMPARISONS: usize = 100_000;

/// A mistake, and the bytes of the file that hold it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    pub message: String,
    pub span: Option<Range<usize>>,
}

/// A mistake in a parsed sweep, at a path of keys and indices such as `variant`, `1`, `flags`.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", path.join("."))]
pub struct Problem {
    pub path: Vec<String>,
    pub message: String,
}

impl Problem {
    pub fn new(path: &[&dyn ToString], message: impl Into<String>) -> Self {
        Self { path: path.iter().map(|step| step.to_string()).collect(), message: message.into() }
    }

    /// Finds as much of the path as `text` has.
    pub fn locate(self, text: &str) -> Mistake {
        let mut span = None;
        if let Ok(root) = DeTable::parse(text) {
            let root = DeValue::Table(root.into_inner());
            let mut value = &root;
            for step in &self.path {
                let child = match value {
                    DeValue::Table(table) => table.get(step.as_str()),
                    DeValue::Array(array) => step.parse().ok().and_then(|index: usize| array.get(index)),
                    _ => None,
                };
                let Some(child) = child else { break };
                span = Some(child.span());
                value = child.get_ref();
            }
        }
        Mistake { message: self.message, span }
    }
}

/// Parses a sweep, and checks it unless it has programs that must be read first. With no target it gets `host`, measured.
pub fn parse(text: &str, host: Arch) -> Result<Sweep, Mistake> {
    let mut sweep: Sweep = toml::from_str(text).map_err(|error| {
        let line =
            error.span().and_then(|span| text.split('\n').nth(text.get(..span.start)?.matches('\n').count()));
        Mistake { message: reword(error.message()) + line.map_or("", lookalike), span: error.span() }
    })?;
    if sweep.targets.is_empty() {
        sweep.targets.push(Target::native(host));
    }
    if sweep.programs.is_empty() && sweep.suites.is_empty() {
        sweep.validate().map_err(|problem| problem.locate(text))?;
    }
    Ok(sweep)
}

/// Turns serde's wording into the sweep file's, with the nearest valid key.
fn reword(message: &str) -> String {
    if let Some((key, expected)) =
        message.strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected"))
    {
        let valid: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
        return unknown("key", key, &valid);
    }
    message
        .replace("missing field", "missing key")
        .replace("expected a sequence", "expected a list, in [ ] (a section is written [[name]])")
}

/// Text pasted from a web page can hold characters that look like the right ones.
fn lookalike(line: &str) -> &'static str {
    if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        "; the line holds a no-break or other unusual space"
    } else if line.contains(['\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}']) {
        "; the line holds curly quotes"
    } else {
        ""
    }
}
