//! Fills the lanes that IR leaves undefined with dirt, which differs between a trial's runs.
//!
//! An output that they reach is then seen to be indeterminate, as one from an unset variable is.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::module::text::{first_word, instruction, items};

/// Mirrors `payoff_probe_dirt` in `c/probe.c`.
pub const DECLARATION: &str = "@payoff_probe_dirt = external global [8192 x i8]\n";
const MOST_LANES: usize = 512;

static UNSET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(<(\d+) x (?:i\d+|half|float|double)>) (?:undef|poison)\b").expect("a valid pattern")
});

fn is_unset(operand: &str) -> bool {
    operand.ends_with(" undef") || operand.ends_with(" poison")
}

/// Rewrites the instructions of one function.
#[derive(Default)]
pub struct Dirtier {
    values: usize,
}

impl Dirtier {
    fn name(&mut self) -> String {
        self.values += 1;
        format!("%payoff.dirt.{}", self.values)
    }

    fn load(&mut self, of: &str, lines: &mut Vec<String>) -> String {
        let name = self.name();
        lines.push(format!("  {name} = load volatile {of}, ptr @payoff_probe_dirt, align 1"));
        name
    }

    /// A shuffle, and then dirt in the lanes that its mask leaves open.
    fn shuffle(&mut self, line: &str) -> Option<Vec<String>> {
        let (result, operands) = line.split_once(" = shufflevector ")?;
        let [left, right, mask, ..] = Vec::from_iter(items(operands))[..] else { return None };
        let indices = Vec::from_iter(items(first_word(mask).1.strip_prefix('<')?.strip_suffix('>')?));
        let (count, lane) = (indices.len(), first_word(left).0.split_once(" x ")?.1);
        if count > MOST_LANES || lane == "ptr>" || !indices.iter().copied().any(is_unset) {
            return None;
        }
        let (of, shuffled) = (format!("<{count} x {lane}"), self.name());
        let mut lines = vec![format!("  {shuffled} = shufflevector {left}, {right}, {mask}")];
        let dirt = self.load(&of, &mut lines);
        let open = Vec::from_iter(indices.iter().map(|index| format!("i1 {}", is_unset(index)))).join(", ");
        lines.push(format!("{result} = select <{count} x i1> <{open}>, {of} {dirt}, {of} {shuffled}"));
        Some(lines)
    }

    /// What stands in place of an instruction.
    pub fn rewrite(&mut self, line: &str) -> Vec<String> {
        let (opcode, mut lines) = (instruction(line).1, Vec::new());
        // A mask, and a member of a constant, must stay constant.
        let is_plain = match opcode {
            "shufflevector" => items(instruction(line).2).nth(2).is_some_and(|mask| !is_unset(mask)),
            _ => ["insertelement", "select", "freeze", "call", "ret", "store"].contains(&opcode),
        };
        if !is_plain || line.contains(['{', '[']) || line.contains("metadata") {
            return vec![line.to_owned()];
        }
        let line = UNSET.replace_all(line, |found: &Captures<'_>| {
            if found[2].parse().is_ok_and(|lanes: usize| lanes <= MOST_LANES) {
                format!("{} {}", &found[1], self.load(&found[1], &mut lines))
            } else {
                found[0].to_owned()
            }
        });
        lines.extend(self.shuffle(&line).unwrap_or_else(|| vec![line.to_string()]));
        lines
    }
}
