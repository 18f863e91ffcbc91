//! Checks, in IR, for operations that have no defined result. Two right compilers may disagree after one.

use std::collections::HashSet;
use std::fmt::Write;

use crate::module::Function;
use crate::module::text::{call, first_word, instruction, items, names};
use crate::module::uses::{Origin, Origins};

/// What may make a value poison in IR that a person or an optimizer wrote, and has no check here.
const UNCHECKED: [&str; 9] =
    [" exact ", "range(", "!range", "samesign", "trunc nuw", "trunc nsw", " nnan ", " ninf ", "<vscale"];

pub fn has_unchecked_assumptions(function: &Function<'_>) -> bool {
    function.body.iter().chain([&function.head]).any(|line| UNCHECKED.iter().any(|word| line.contains(word)))
}

/// An integer, or a fixed vector of them.
#[derive(Clone, Copy)]
struct Integers {
    lanes: Option<usize>,
    bits: usize,
}

impl Integers {
    fn parse(text: &str) -> Option<Self> {
        let (lanes, lane) = match text.strip_prefix('<') {
            Some(inner) => {
                inner.strip_suffix('>')?.split_once(" x ").map(|(lanes, lane)| (Some(lanes), lane))?
            }
            None => (None, text),
        };
        Some(Self {
            lanes: lanes.map(str::parse).transpose().ok()?,
            bits: lane.strip_prefix('i')?.parse().ok()?,
        })
    }

    fn of_bits(self, bits: usize) -> String {
        self.lanes.map_or(format!("i{bits}"), |lanes| format!("<{lanes} x i{bits}>"))
    }

    fn constant(self, value: impl std::fmt::Display) -> String {
        let splat = |lanes| format!("<{}>", vec![format!("i{} {value}", self.bits); lanes].join(", "));
        self.lanes.map_or(value.to_string(), splat)
    }
}

pub struct Checks<'a> {
    origins: Origins<'a>,
    /// The pointers that are loaded from, stored to, or indexed further.
    dereferenced: HashSet<&'a str>,
    watches_accesses: bool,
    text: String,
    values: usize,
}

impl<'a> Checks<'a> {
    pub fn new(function: &Function<'a>, watches_accesses: bool) -> Self {
        let pointer = |line: &&'a str| {
            let (_, opcode, operands) = instruction(line);
            names(items(operands).nth(1).filter(|_| ["load", "store"].contains(&opcode))?, '%').next()
        };
        let dereferenced = function.body.iter().filter_map(pointer).collect();
        Self {
            origins: Origins::of(function),
            dereferenced,
            watches_accesses,
            text: String::new(),
            values: 0,
        }
    }

    fn value(&mut self, definition: &str) -> String {
        self.values += 1;
        let _ = writeln!(self.text, "  %payoff.{} = {definition}", self.values);
        format!("%payoff.{}", self.values)
    }

    /// Tells `hook` whether a comparison holds in any lane.
    fn report(&mut self, hook: &str, lanes: Option<usize>, comparison: &str) {
        let mut flag = self.value(comparison);
        if let Some(lanes) = lanes {
            let bits = self.value(&format!("bitcast <{lanes} x i1> {flag} to i{lanes}"));
            flag = self.value(&format!("icmp ne i{lanes} {bits}, 0"));
        }
        let word = self.value(&format!("zext i1 {flag} to i32"));
        let _ = writeln!(self.text, "  call void @payoff_probe_{hook}(i32 {word})");
    }

    fn compare(&mut self, of: Integers, predicate: &str, value: &str, constant: impl std::fmt::Display) {
        let comparison =
            format!("icmp {predicate} {} {value}, {}", of.of_bits(of.bits), of.constant(constant));
        self.report("undefined", of.lanes, &comparison);
    }

    /// Does the operation in twice the width, and sees whether the result fits.
    fn overflow(&mut self, opcode: &str, extension: &str, of: Integers, operands: [&str; 2]) {
        let (narrow, wide) = (of.of_bits(of.bits), of.of_bits(2 * of.bits));
        let [left, right] =
            operands.map(|operand| self.value(&format!("{extension} {narrow} {operand} to {wide}")));
        let exact = self.value(&format!("{opcode} {wide} {left}, {right}"));
        let cut = self.value(&format!("trunc {wide} {exact} to {narrow}"));
        let back = self.value(&format!("{extension} {narrow} {cut} to {wide}"));
        self.report("undefined", of.lanes, &format!("icmp ne {wide} {exact}, {back}"));
    }

    fn arithmetic(&mut self, opcode: &str, operands: &str) -> Option<()> {
        let mut operands = items(operands);
        let (mut first, right, mut flags) = (operands.next()?, operands.next()?, Vec::new());
        let (of, left) = loop {
            let (word, rest) = first_word(first);
            if !["nsw", "nuw", "exact", "disjoint"].contains(&word) {
                break (Integers::parse(word).filter(|of| of.bits > 1)?, rest);
            }
            flags.push(word);
            first = rest;
        };
        match opcode {
            "shl" | "lshr" | "ashr" => self.compare(of, "uge", right, of.bits),
            "udiv" | "urem" | "sdiv" | "srem" => self.compare(of, "eq", right, 0),
            _ => {}
        }
        if ["sdiv", "srem"].contains(&opcode) {
            // Zero only for the least value divided by -1.
            let (narrow, least) = (of.of_bits(of.bits), of.constant(i128::MIN >> (128 - of.bits.min(128))));
            let sign = self.value(&format!("xor {narrow} {left}, {least}"));
            let ones = self.value(&format!("xor {narrow} {right}, {}", of.constant(-1)));
            let both = self.value(&format!("or {narrow} {sign}, {ones}"));
            self.compare(of, "eq", &both, 0);
        }
        for flag in flags {
            match flag {
                "nsw" => self.overflow(opcode, "sext", of, [left, right]),
                "nuw" => self.overflow(opcode, "zext", of, [left, right]),
                "disjoint" => {
                    let shared = self.value(&format!("and {} {left}, {right}", of.of_bits(of.bits)));
                    self.compare(of, "ne", &shared, 0);
                }
                _ => {}
            }
        }
        Some(())
    }

    fn conversion(&mut self, opcode: &str, operands: &str) -> Option<()> {
        let (from, to) = items(operands).next()?.rsplit_once(" to ")?;
        if let Some(from) = from.strip_prefix("nneg ") {
            let (of, value) = first_word(from);
            self.compare(Integers::parse(of)?, "slt", value, 0);
        } else if opcode.starts_with("fpto") {
            let (of, (real, value)) = (Integers::parse(to).filter(|of| of.bits <= 64)?, first_word(from));
            let is_signed = opcode == "fptosi";
            let half = Integers { bits: 64, ..of }
                .constant(1_u64 << (of.bits - usize::from(is_signed)).checked_sub(1)?);
            let half = self.value(&format!("uitofp {} {half} to {real}", of.of_bits(64)));
            let limit = self.value(&format!("fadd {real} {half}, {half}"));
            self.report("undefined", of.lanes, &format!("fcmp uge {real} {value}, {limit}"));
            let least = if is_signed {
                self.value(&format!("fneg {real} {limit}"))
            } else {
                "zeroinitializer".into()
            };
            self.report("undefined", of.lanes, &format!("fcmp ult {real} {value}, {least}"));
        }
        Some(())
    }

    fn intrinsic(&mut self, operands: &str) -> Option<()> {
        let (symbol, arguments) = call(operands)?;
        let (of, rest) = first_word(arguments.first()?);
        let (of, value) = (Integers::parse(of)?, rest.trim_start_matches("noundef "));
        let may_be_poison = arguments.get(1) == Some(&"i1 true") && value.starts_with('%');
        match symbol.strip_prefix("llvm.")?.split('.').next()? {
            "assume" => self.report("stray", None, &format!("icmp eq i1 {value}, false")),
            "ctlz" | "cttz" if may_be_poison => self.compare(of, "eq", value, 0),
            "abs" if may_be_poison => self.compare(of, "eq", value, i128::MIN >> (128 - of.bits.min(128))),
            _ => {}
        }
        Some(())
    }

    /// An index into an array whose type has its length.
    fn index(&mut self, result: &str, operands: &'a str) -> Option<()> {
        let [array, _, first, index] =
            Vec::from_iter(items(operands).filter(|item| !item.starts_with('!')))[..]
        else {
            return None;
        };
        let count: usize = array.split_once('[')?.1.split(' ').next()?.parse().ok()?;
        // The address just past the end is a fine one to work out.
        let predicate = if self.dereferenced.contains(result) { "uge" } else { "ugt" };
        let is_checked =
            count > 1 && array.ends_with(']') && first.ends_with(" 0") && index.starts_with("i64 %");
        is_checked.then(|| self.report("stray", None, &format!("icmp {predicate} {index}, {count}")))
    }

    fn lane(&mut self, operands: &str) -> Option<()> {
        let lanes: usize = operands.strip_prefix('<')?.split(' ').next()?.parse().ok()?;
        let (of, index) = first_word(items(operands).filter(|item| !item.starts_with('!')).last()?);
        let of = Integers::parse(of).filter(|of| of.bits > 8 && index.starts_with('%'))?;
        self.compare(of, "uge", index, lanes);
        Some(())
    }

    fn access(&mut self, operands: &'a str) -> Option<()> {
        let address =
            items(operands).nth(1).filter(|address| self.watches_accesses && address.starts_with("ptr %"))?;
        let is_local = matches!(self.origins.origin(address), Origin::Local { .. });
        let value = first_word(&address[4..]).0;
        writeln!(self.text, "  call void @payoff_probe_access(ptr {value})").ok().filter(|()| !is_local)
    }

    /// The instructions that check this one.
    pub fn before(&mut self, line: &'a str) -> String {
        let (result, opcode, operands) = instruction(line);
        let checked = match opcode.trim_end_matches(',') {
            "add" | "sub" | "mul" | "or" | "shl" | "lshr" | "ashr" | "udiv" | "urem" | "sdiv" | "srem" => {
                self.arithmetic(opcode, operands)
            }
            "zext" | "uitofp" | "fptosi" | "fptoui" => self.conversion(opcode, operands),
            "call" => self.intrinsic(operands),
            "getelementptr" => self.index(result.unwrap_or_default(), operands),
            "extractelement" | "insertelement" => self.lane(operands),
            "load" | "store" => self.access(operands),
            "unreachable" => writeln!(self.text, "  call void @payoff_probe_stray(i32 1)").ok(),
            _ => None,
        };
        let text = std::mem::take(&mut self.text);
        checked.map(|()| text).unwrap_or_default()
    }
}
