//! Shortens the loops by which a benchmark repeats its work. payoff repeats calls itself, and needs short ones.

use std::ops::Range;

use payoff_model::param::{Point, Value};

use super::WHOLE_PROGRAM;
use crate::formula::{evaluate, names_in};

pub const REPEATS: u32 = 10;
const LEAST_SHORTENED: f64 = 1000.0;

/// The name and the value of a macro, or of a variable outside any function.
fn definition_in(line: &str) -> Option<(&str, &str)> {
    if let Some(rest) = line.trim().strip_prefix("#define ") {
        return rest.trim().split_once([' ', '\t']);
    }
    let (declared, value) = line.split_once(';')?.0.split_once('=')?;
    let is_global = !declared.starts_with([' ', '\t']) && !declared.contains('(');
    Some((declared.trim().rsplit_once(' ').filter(|_| is_global)?.1, value))
}

/// The names that stand for numbers.
fn constants(text: &str) -> Point {
    let mut known = Point::new();
    for (name, value) in text.lines().filter_map(definition_in) {
        let value = evaluate(value.split("//").next().unwrap_or_default(), &known);
        known.extend(value.map(|value| (name.to_owned(), Value::Int(value as i64))));
    }
    known
}

/// The length of the text up to the bracket that closes its first.
fn bracketed(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 0;
    let end = text.strip_prefix(open).and(text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    }))?;
    Some(end + 1)
}

/// The bound of the `for` whose head starts `text`, if it holds another loop and its counter is not used.
fn bound(text: &str, constants: &Point) -> Option<Range<usize>> {
    let head = &text[..bracketed(text, '(', ')')?];
    let [start, condition, _] = Vec::from_iter(head.split(';'))[..] else { return None };
    let (counter, bound) = condition.split_once('<')?;
    let rest = text[head.len()..].trim_start();
    let body = Vec::from_iter(names_in(&rest[..bracketed(rest, '{', '}')?]));
    let repeats = !body.contains(&counter.trim()) && body.iter().any(|word| ["for", "while"].contains(word));
    let is_long = start.trim_end().ends_with(['0', '1']) && evaluate(bound, constants)? >= LEAST_SHORTENED;
    let end = start.len() + 1 + condition.len();
    (repeats && is_long).then_some(end - bound.len()..end)
}

/// The text with such loops shortened, except in a whole program, and the lines that they are on.
pub fn shorten(text: &str) -> (String, Vec<usize>) {
    let (constants, mut shortened, mut lines, mut copied) = (constants(text), String::new(), Vec::new(), 0);
    for (place, _) in text.match_indices("for") {
        let start = text.len() - text[place + 3..].trim_start().len();
        let Some(bound) = bound(&text[start..], &constants).filter(|_| start >= copied) else { continue };
        let (from, to) = (start + bound.start, start + bound.end);
        shortened.extend([&text[copied..from], " PAYOFF_REPEATS(", &text[from..to], ")"]);
        lines.push(text[..place].matches('\n').count() + 1);
        copied = to;
    }
    (shortened + &text[copied..], lines)
}

/// Goes before a shortened text.
pub fn definition() -> String {
    format!(
        "#ifdef {WHOLE_PROGRAM}\n#define PAYOFF_REPEATS(own) (own)\n#else\n#define PAYOFF_REPEATS(own) {REPEATS}\n#endif\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_loop_that_repeats_another_is_shortened() {
        let text = "#define TIMES 5000\nfor (int r = 0; r < 2 * TIMES; r++) { for (i = 0; i < 9000; i++) { a[i]++; } }\n\
                    for (r = 0; r < 9000; r++) { while (a[r]) {} }\nfor (r = 0; r < 9000; r++) { x++; }\n\
                    for (r = 0; r < n; r++) { for (;;) {} }";
        let expected = text.replace("r < 2 * TIMES", "r < PAYOFF_REPEATS( 2 * TIMES)");
        assert_eq!(shorten(text), (expected, vec![2]));
        let by_variable = "static long rounds = 4000;\nfor (r = 0; r < rounds / 2; r++) { for (;;) {} }";
        assert_eq!(shorten(by_variable).1, [2]);
    }
}
