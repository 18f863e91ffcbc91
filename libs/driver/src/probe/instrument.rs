//! Adds calls to unoptimized IR, by which a run shows what it covered and whether it was well defined.
//!
//! Working on the IR serves every language, and the compilers' own sanitizers only C and C++.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use payoff_model::language::Language;

use super::undefined::Checks;
use super::unset::{self, Dirtier};
use crate::module::text::{call, instruction, name, names};
use crate::module::{Function, Module};

/// Mirrors `GLOBAL_PADDING` in `c/probe.c`.
const GLOBAL_PADDING: usize = 4096;

const DECLARATIONS: &str = "declare void @payoff_probe_visit(i32)\ndeclare void @payoff_probe_undefined(i32)\n\
    declare void @payoff_probe_stray(i32)\ndeclare void @payoff_probe_access(ptr)\n\
    declare void @payoff_probe_bounds(ptr, i64)\n";

pub struct BasicBlock<'a> {
    pub function: &'a str,
    pub is_in_a_loop: bool,
    /// It handles an exception or ends the program, so good inputs do not reach it.
    pub is_a_dead_end: bool,
    /// The source's, for the instructions that do some work.
    pub lines: Vec<usize>,
}

pub struct Instrumented<'a> {
    pub ir: String,
    /// In the order of their numbers.
    pub blocks: Vec<BasicBlock<'a>>,
}

fn label(line: &str) -> Option<&str> {
    let (label, rest) = name(line);
    (!label.is_empty() && rest.starts_with(':')).then_some(label)
}

/// Each block's lines, from its label on.
fn split<'a, 'b>(function: &'b Function<'a>) -> Vec<&'b [&'a str]> {
    function.body.chunk_by(|_, next| label(next).is_none()).collect()
}

fn successors(blocks: &[&[&str]]) -> Vec<Vec<usize>> {
    let places: HashMap<_, _> =
        blocks.iter().enumerate().filter_map(|(place, lines)| Some((label(lines[0])?, place))).collect();
    let targets = |lines: &&[&str]| {
        let named = lines
            .iter()
            .flat_map(|line| line.split("label ").skip(1))
            .filter_map(|rest| names(rest, '%').next());
        named.filter_map(|target| places.get(target).copied()).collect()
    };
    blocks.iter().map(targets).collect()
}

/// Those that can be reached from `start` in one step or more.
fn reachable(successors: &[Vec<usize>], start: usize) -> HashSet<usize> {
    let (mut seen, mut pending) = (HashSet::new(), successors[start].clone());
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            pending.extend(&successors[next]);
        }
    }
    seen
}

fn must_come_first(line: &str) -> bool {
    let openers = ["", ";", "phi", "alloca", "landingpad", "cleanup", "catch", "filter"];
    label(line).is_some()
        || openers.contains(&instruction(line).1.trim_end_matches(','))
        || line.trim_start().starts_with("#dbg")
}

fn function<'a>(
    out: &mut Instrumented<'a>,
    module: &Module<'a>,
    function: &Function<'a>,
    watches_accesses: bool,
    panics: &HashSet<&str>,
) {
    let (blocks, mut dirtier) = (split(function), Dirtier::default());
    let (successors, mut checks) = (successors(&blocks), Checks::new(function, watches_accesses));
    let mut start = None;
    let is_invoked_only = |place: usize| blocks[place].iter().any(|line| line.contains("landingpad"));
    let after_exceptions: HashSet<_> = (0..blocks.len())
        .filter(|&place| is_invoked_only(place))
        .flat_map(|place| reachable(&successors, place).into_iter().chain([place]))
        .collect();
    for (place, lines) in blocks.iter().enumerate() {
        let (head, rest) =
            lines.split_at(lines.iter().position(|line| !must_come_first(line)).unwrap_or(lines.len()));
        out.ir.extend(head.iter().map(|line| dirtier.rewrite(line)));
        start.get_or_insert(out.ir.len());
        if rest.is_empty() {
            continue;
        }
        let _ = writeln!(out.ir, "  call void @payoff_probe_visit(i32 {})", out.blocks.len());
        for line in rest {
            if call(instruction(line).2).is_some_and(|(callee, _)| panics.contains(callee)) {
                out.ir.push_str("  call void @payoff_probe_stray(i32 1)\n");
            }
            out.ir.push_str(&checks.before(line));
            out.ir.push_str(&dirtier.rewrite(line));
        }
        let works = |line: &&&str| !["br", "ret", "unreachable"].contains(&instruction(line).1);
        out.blocks.push(BasicBlock {
            function: function.symbol,
            is_in_a_loop: reachable(&successors, place).contains(&place),
            is_a_dead_end: after_exceptions.contains(&place)
                || rest.iter().any(|line| instruction(line).1.starts_with("unreachable")),
            lines: rest.iter().filter(works).filter_map(|line| module.source_line(line)).collect(),
        });
    }
    out.ir.insert_str(start.unwrap_or(out.ir.len()), &dirtier.loads());
}

pub fn instrument<'a>(module: &Module<'a>, language: Language) -> Instrumented<'a> {
    // A trial ends before a panic, which would take long to print its backtrace.
    let is_a_panic =
        |each: &&Function<'_>| language == Language::Rust && module.attributes(each).contains("noreturn");
    let panics = HashSet::from_iter(module.functions.values().filter(is_a_panic).map(|each| each.symbol));
    // A global array gets padding after it, which no access may touch.
    let (mut padded, mut registering) = (HashMap::new(), String::new());
    for variable in module.variables.values() {
        let is_an_array = variable.type_text.starts_with('[') || variable.type_text.starts_with("<{");
        let is_special = ["private", "appending", "thread_local"].iter().any(|word| variable.is(word));
        if let Some(value) = variable.initializer.filter(|_| is_an_array && !is_special) {
            let (of, padding) = (variable.type_text, format!("[{GLOBAL_PADDING} x i8]"));
            let wider = format!("<{{ {of}, {padding} }}> <{{ {of} {value}, {padding} zeroinitializer }}>");
            padded.insert(variable.line, variable.line.replacen(&format!("{of} {value}"), &wider, 1));
            let bytes = format!("ptrtoint (ptr getelementptr ({of}, ptr null, i32 1) to i64)");
            let _ = writeln!(
                registering,
                "  call void @payoff_probe_bounds(ptr @\"{}\", i64 {bytes})",
                variable.symbol
            );
        }
    }
    let heads: HashMap<_, _> =
        module.functions.values().filter(|each| each.is_defined()).map(|each| (each.head, each)).collect();
    let (mut out, mut lines) = (Instrumented { ir: String::new(), blocks: Vec::new() }, module.ir.lines());
    while let Some(line) = lines.next() {
        out.ir.extend([padded.get(line).map_or(line, String::as_str), "\n"]);
        if let Some(defined) = heads.get(line) {
            function(&mut out, module, defined, !padded.is_empty(), &panics);
            lines.nth(defined.body.len() - 1);
        }
    }
    let _ = write!(
        out.ir,
        "{DECLARATIONS}{}define void @payoff_probe_register() {{\n{registering}  ret void\n}}\n",
        unset::DECLARATION
    );
    out
}
