//! Places each mistake in a sweep file's text.

use std::io::IsTerminal;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::anyhow;
use payoff_model::problem::Problem;
use payoff_model::text::unknown;
use toml::de::{DeTable, DeValue};

/// A mistake, and the bytes of the file that hold it.
pub struct Mistake {
    message: String,
    span: Option<Range<usize>>,
}

impl Mistake {
    /// Finds as much of the path as `text` has.
    pub fn locate(problem: Problem, text: &str) -> Mistake {
        let mut span = None;
        if let Ok(root) = DeTable::parse(text) {
            let root = DeValue::Table(root.into_inner());
            let mut value = &root;
            for step in &problem.path {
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
        Mistake { message: problem.message, span }
    }

    pub fn of_syntax(error: &toml::de::Error, text: &str) -> Self {
        let line =
            error.span().and_then(|span| text.split('\n').nth(text.get(..span.start)?.matches('\n').count()));
        Self { message: reword(error.message()) + line.map_or("", lookalike), span: error.span() }
    }

    /// With the line that holds it.
    pub fn shown_in(self, path: &Path, text: &str) -> anyhow::Error {
        let Self { message, span } = self;
        let name = path.display().to_string();
        let Some(span) = span else { return anyhow!("{name}: {message}") };
        let snippet = Snippet::source(text).path(&name).annotation(AnnotationKind::Primary.span(span));
        let coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
        anyhow!(renderer.render(&[Level::ERROR.no_name().primary_title(&message).element(snippet)]))
    }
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
