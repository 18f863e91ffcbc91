//! What a search found.

use similar::TextDiff;

const MOST_DIFF_LINES: usize = 200;

pub struct Conclusion {
    /// The search came down to one suspect.
    pub is_single: bool,
    pub text: String,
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
