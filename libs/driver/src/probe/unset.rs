//! Puts dirt, which differs between a trial's runs, wherever IR has `undef` or `poison`.
//!
//! An output that it reaches is then seen to be indeterminate, as one from an unset variable is.

use std::fmt::Write;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

use crate::module::text::{first_word, instruction, items, words};

/// Mirrors `payoff_probe_dirt` in `c/probe.c`, which holds the longest vector that [`NUMBERS`] matches.
pub const DECLARATION: &str = "@payoff_probe_dirt = external global [8192 x i8]\n";
const NUMBERS: &str = r"<\d{1,3} x (?:i\d\d?|half|float|double)>|\b(?:i\d{1,3}|half|float|double)";
/// Each lane of their results comes from the same lane of two operands.
const BY_LANE: [&str; 20] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor", "fadd",
    "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp",
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?:{NUMBERS})$")));
static OPERAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"({NUMBERS})(?: noundef)? (?:undef|poison)\b")));
static INCOMING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[ (?:undef|poison),"));

fn is_unset(operand: &str) -> bool {
    words(operand).last().is_some_and(|value| ["undef", "poison"].contains(&value))
}

/// Which of an operand's lanes have no value.
fn unset_lanes(operand: &str, count: usize) -> Vec<bool> {
    let listed = words(operand).last().and_then(|value| value.strip_prefix('<')?.strip_suffix('>'));
    listed.map_or_else(|| vec![is_unset(operand); count], |lanes| items(lanes).map(is_unset).collect())
}

/// The number of lanes, unless it is a scalar, and their type.
fn shape(of: &str) -> (Option<usize>, &str) {
    let vector = of.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')?.split_once(" x "));
    vector.map_or((None, of), |(count, lane)| (count.parse().ok(), lane))
}

/// The type of an instruction's result, and the lanes of it that have no value.
fn open_lanes(opcode: &str, operands: &str) -> Option<(String, Vec<bool>)> {
    let operands = Vec::from_iter(items(operands));
    let (count, lane) = shape(words(operands.first()?).find(|word| TYPE.is_match(word))?);
    let (count, lane, open) = match operands[..] {
        [_, _, mask, ..] if opcode == "shufflevector" => {
            let count = shape(first_word(mask).0).0?;
            (Some(count), lane, unset_lanes(mask, count))
        }
        [left, right, ..] if BY_LANE.contains(&opcode) => {
            let [left, right] = [left, right].map(|operand| unset_lanes(operand, count.unwrap_or(1)));
            let open = left.into_iter().zip(right).map(|(left, right)| left || right).collect();
            (count, if opcode.ends_with("cmp") { "i1" } else { lane }, open)
        }
        _ => return None,
    };
    let of = count.map_or(lane.to_owned(), |count| format!("<{count} x {lane}>"));
    (open.contains(&true) && TYPE.is_match(&of)).then_some((of, open))
}

/// Rewrites the instructions of one function.
#[derive(Default)]
pub struct Dirtier {
    types: IndexSet<String>,
    results: usize,
}

impl Dirtier {
    fn dirt(&mut self, of: &str) -> String {
        format!("%payoff.dirt.{}", self.types.insert_full(of.to_owned()).0)
    }

    /// What the function must begin with, once it has been rewritten.
    pub fn loads(&self) -> String {
        let mut loads = String::new();
        for (number, of) in self.types.iter().enumerate() {
            let _ = writeln!(loads, "  %payoff.dirt.{number} = load {of}, ptr @payoff_probe_dirt, align 1");
        }
        loads
    }

    fn with_dirty_operands(&mut self, line: &str, opcode: &str, operands: &str) -> String {
        if opcode == "phi" {
            let Some(of) = words(operands).find(|word| TYPE.is_match(word)) else { return line.into() };
            return INCOMING.replace_all(line, format!("[ {},", self.dirt(of))).into_owned();
        }
        // A mask, and a part of a constant, must stay constant.
        let is_masked = opcode == "shufflevector" && items(operands).nth(2).is_some_and(is_unset);
        let dirty = |found: &Captures<'_>| {
            let before = &line[..found.get(0).map_or(0, |whole| whole.start())];
            let is_within = before.matches(['<', '{', '[']).count() > before.matches(['>', '}', ']']).count();
            if is_masked || is_within {
                found[0].to_owned()
            } else {
                format!("{} {}", &found[1], self.dirt(&found[1]))
            }
        };
        OPERAND.replace_all(line, dirty).into_owned()
    }

    /// The lines that stand in place of one.
    pub fn rewrite(&mut self, line: &str) -> String {
        let (_, opcode, operands) = instruction(line);
        let has_unset = line.contains(" undef") || line.contains(" poison");
        if !has_unset || opcode.starts_with(['#', ';']) || line.contains("metadata") {
            return format!("{line}\n");
        }
        let line = self.with_dirty_operands(line, opcode, operands);
        let (Some((of, open)), Some((result, work))) = (open_lanes(opcode, operands), line.split_once(" = "))
        else {
            return line + "\n";
        };
        self.results += 1;
        let (own, dirt) = (format!("%payoff.partial.{}", self.results), self.dirt(&of));
        let lanes = Vec::from_iter(open.iter().map(|is_open| format!("i1 {is_open}"))).join(", ");
        let choice = if of.starts_with('<') { format!("<{} x i1> <{lanes}>", open.len()) } else { lanes };
        format!("  {own} = {work}\n{result} = select {choice}, {of} {dirt}, {of} {own}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_has_no_value_becomes_dirt() {
        for (line, expected) in [
            ("ret float undef", "ret float D"),
            ("%r = phi i8 [ undef, %a ], [ 1, %b ]", "%r = phi i8 [ D, %a ], [ 1, %b ]"),
            ("%r = icmp eq i8 %x, undef", "P = icmp eq i8 %x, undef\n%r = select i1 true, i1 D, i1 P"),
            (
                "%r = add nsw <2 x i8> %x, <i8 1, i8 poison>",
                "P = add nsw <2 x i8> %x, <i8 1, i8 poison>\n%r = select <2 x i1> <i1 false, i1 true>, <2 x i8> D, <2 x i8> P",
            ),
            (
                "%r = shufflevector <4 x i8> %x, <4 x i8> poison, <2 x i32> <i32 4, i32 0>",
                "%r = shufflevector <4 x i8> %x, <4 x i8> D, <2 x i32> <i32 4, i32 0>",
            ),
            ("store { i8, i8 } { i8 1, i8 undef }, ptr %p", "store { i8, i8 } { i8 1, i8 undef }, ptr %p"),
        ] {
            let rewritten = Dirtier::default().rewrite(line);
            assert_eq!(
                rewritten.trim().replace("%payoff.dirt.0", "D").replace("%payoff.partial.1", "P"),
                expected
            );
        }
    }
}
