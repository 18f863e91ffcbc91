//! Finds the loops in a module's text, and where the source has each.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;

use super::code_loop::{CodeLoop, SourceLine};

struct Block<'a> {
    name: &'a str,
    instructions: Vec<&'a str>,
}

/// The text of each numbered node.
struct Metadata<'a>(HashMap<&'a str, &'a str>);

/// What follows `key`, up to the end of that word.
fn word_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let rest = text.split_once(key)?.1;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([',', ' ', '(', ')', ']', '}']).next(),
    }
}

/// A byte that is not plain ASCII is written as `\C3`.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        let code = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(before.bytes().chain([code.unwrap_or(b'\\')]));
        rest = after.get(if code.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    String::from_utf8_lossy(&[&bytes, rest.as_bytes()].concat()).into_owned()
}

impl<'a> Metadata<'a> {
    fn of(module: &'a str) -> Self {
        Self(
            module
                .lines()
                .filter(|line| line.starts_with('!'))
                .filter_map(|line| line.split_once(" = "))
                .collect(),
        )
    }

    fn linked(&self, text: &str, key: &str) -> Option<&'a str> {
        self.0.get(word_after(text, key)?).copied()
    }

    fn line(&self, location: &str) -> Option<SourceLine> {
        let line = word_after(location, "!DILocation(line: ")?.parse().ok().filter(|line| *line > 0)?;
        let file = self.linked(self.linked(location, "scope: ")?, "file: ")?;
        Some(SourceLine { file: unescaped(word_after(file, "filename: ")?), line })
    }

    fn line_of(&self, instruction: &str) -> Option<SourceLine> {
        self.line(self.linked(instruction, "!dbg ")?)
    }

    /// The `for`, `while` or `do`, which clang records on the branch back.
    fn start_of_loop(&self, branch: &str) -> Option<SourceLine> {
        let operands = self.linked(branch, "!llvm.loop ")?.split(['{', ',', ' ', '}']);
        operands.filter_map(|node| self.0.get(node)).find_map(|node| self.line(node))
    }
}

fn functions(module: &str) -> Vec<(&str, Vec<Block<'_>>)> {
    let (mut functions, mut lines) = (Vec::new(), module.lines());
    while let Some(definition) = lines.find(|line| line.starts_with("define ")) {
        let mut blocks = vec![Block { name: "", instructions: Vec::new() }];
        for line in lines.by_ref().take_while(|line| *line != "}") {
            let instruction = line.strip_prefix("  ").map(str::trim_start);
            match (instruction, line.split_once(':'), blocks.last_mut()) {
                (Some(text), ..) if text.starts_with("#dbg_") || text.contains("@llvm.dbg.") => {}
                (Some(text), _, Some(block)) => block.instructions.push(text),
                (None, Some((name, _)), _) => {
                    blocks.retain(|block| !block.instructions.is_empty());
                    blocks.push(Block { name: name.trim_matches('"'), instructions: Vec::new() });
                }
                _ => {}
            }
        }
        functions.extend(word_after(definition, " @").map(|name| (name, blocks)));
    }
    functions
}

fn predecessors(blocks: &[Block<'_>]) -> Vec<Vec<usize>> {
    let places: HashMap<_, _> = blocks.iter().enumerate().map(|(place, block)| (block.name, place)).collect();
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (place, block) in blocks.iter().enumerate() {
        let labels = block.instructions.iter().flat_map(|text| {
            text.match_indices("label %").filter_map(|(start, key)| word_after(&text[start..], key))
        });
        for successor in labels.filter_map(|label| places.get(label)) {
            predecessors[*successor].push(place);
        }
    }
    predecessors
}

/// The blocks that reach `latch` without passing `header`. It is a loop if the entry is not one of them.
fn natural_loop(predecessors: &[Vec<usize>], header: usize, latch: usize) -> Option<BTreeSet<usize>> {
    let (mut body, mut open, mut is_entered) = (BTreeSet::from([header]), vec![latch], false);
    while let Some(block) = open.pop() {
        is_entered |= block == header;
        if block == 0 {
            return None;
        }
        if body.insert(block) {
            open.extend(&predecessors[block]);
        }
    }
    is_entered.then_some(body)
}

/// Values are numbered afresh, and metadata is left out, so that a change elsewhere in the function does not show.
fn shape<'a>(instructions: impl Iterator<Item = &'a str>) -> String {
    let (mut names, mut shape) = (IndexSet::new(), String::new());
    for instruction in instructions {
        let code = instruction.split(", !").next().unwrap_or_default();
        for word in code.split([' ', ',', '(', ')']).filter(|word| !word.starts_with('#')) {
            let number = word.starts_with('%').then(|| format!("%{}", names.insert_full(word).0));
            shape.extend([number.as_deref().unwrap_or(word), " "]);
        }
    }
    shape
}

fn loops_of(function: &str, blocks: &[Block<'_>], metadata: &Metadata<'_>) -> Vec<CodeLoop> {
    let (predecessors, mut found) = (predecessors(blocks), Vec::new());
    for (header, from) in predecessors.iter().enumerate() {
        let (latches, bodies): (Vec<usize>, Vec<_>) = from
            .iter()
            .filter_map(|latch| Some((*latch, natural_loop(&predecessors, header, *latch)?)))
            .unzip();
        if !latches.is_empty() {
            found.push((header, latches, BTreeSet::from_iter(bodies.into_iter().flatten())));
        }
    }
    let described = found.iter().map(|(header, latches, body)| {
        let inner =
            Vec::from_iter(found.iter().filter(|other| other.0 != *header && body.contains(&other.0)));
        let own = body.iter().filter(|block| !inner.iter().any(|other| other.2.contains(block)));
        let instructions = Vec::from_iter(own.flat_map(|block| &blocks[*block].instructions).copied());
        let mut branches = latches.iter().filter_map(|latch| blocks[*latch].instructions.last());
        let lines = Vec::from_iter(instructions.iter().filter_map(|text| metadata.line_of(text)));
        let start = branches.clone().find_map(|branch| metadata.start_of_loop(branch));
        CodeLoop {
            function: function.to_owned(),
            header: blocks[*header].name.to_owned(),
            inner_headers: inner.iter().map(|other| blocks[other.0].name.to_owned()).collect(),
            start: start
                .or_else(|| branches.find_map(|branch| metadata.line_of(branch)))
                .or(lines.first().cloned()),
            lines: lines.iter().map(|each| each.line).collect(),
            shape: shape(instructions.into_iter()),
        }
    });
    described.collect()
}

/// Those of the functions that are wanted.
pub fn loops(module: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<CodeLoop> {
    let metadata = Metadata::of(module);
    let wanted = functions(module).into_iter().filter(|(name, _)| is_wanted(name));
    wanted.flat_map(|(name, blocks)| loops_of(name, &blocks, &metadata)).collect()
}
