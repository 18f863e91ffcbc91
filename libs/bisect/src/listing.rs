//! A module's code at some stop, and the diff of two.

use payoff_toolchain::build::stages;
use similar::TextDiff;

const MOST_DIFF_LINES: usize = 200;

/// It has line tables.
#[derive(PartialEq)]
pub enum Listing {
    Ir(String),
    /// With the IR that it was generated from.
    Assembly {
        text: String,
        ir: String,
    },
}

impl Listing {
    fn code(&self) -> String {
        match self {
            Self::Ir(text) => stages::strip_ir(text),
            Self::Assembly { text, .. } => stages::strip_assembly(text),
        }
    }
}

/// Of the modules that differ.
pub fn diff_modules(names: [&str; 2], [before, after]: [&[Listing]; 2]) -> String {
    let code = |own: &[Listing], other: &[Listing]| {
        String::from_iter(own.iter().filter(|listing| !other.contains(listing)).map(Listing::code))
    };
    diff(names, [&code(before, after), &code(after, before)])
}

/// Empty if the code is the same.
pub fn diff(names: [&str; 2], texts: [&str; 2]) -> String {
    let [before, after] = texts.map(payoff_model::text::code_lines);
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(10)).diff_slices(&before, &after);
    let text = diff.unified_diff().header(names[0], names[1]).to_string();
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    if lines.len() > MOST_DIFF_LINES {
        let more = lines.split_off(MOST_DIFF_LINES).len();
        lines.push(format!("[{more} more lines]"));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
