//! Finds the loops in assembly, by the comments that LLVM writes at each block.

use indexmap::IndexMap;

use super::code_loop::CodeLoop;

#[derive(Default)]
struct MachineLoop<'a> {
    /// Without their operands, since one changed register renames many.
    mnemonics: Vec<&'a str>,
    lines: Vec<u32>,
}

/// By function and header, each without the loops inside it.
fn machine_loops(assembly: &str) -> IndexMap<(&str, &str), MachineLoop<'_>> {
    let mut loops = IndexMap::<_, MachineLoop<'_>>::new();
    let (mut function, mut label, mut header, mut source_line) = ("", "", None, 0);
    for line in assembly.lines() {
        let mut words = line.split_whitespace();
        let first = words.next().unwrap_or_default();
        if let Some((_, name)) = line.split_once("-- Begin function ") {
            (function, header) = (name.trim(), None);
        } else if first.starts_with(".LBB") || line.contains(" %bb.") {
            (label, header) = (first.trim_start_matches(".L").trim_end_matches(':'), None);
        } else if first == ".loc" {
            source_line = words.nth(1).and_then(|number| number.parse().ok()).unwrap_or(0);
        } else if line.starts_with('\t')
            && first.starts_with(char::is_alphabetic)
            && let Some(header) = header
        {
            let known = loops.entry((function, header)).or_default();
            known.mnemonics.push(first);
            known.lines.push(source_line);
        }
        if line.contains("Loop Header: Depth=") {
            header = Some(label);
        } else if let Some((_, rest)) = line.split_once("in Loop: Header=") {
            header = rest.split(' ').next();
        }
    }
    loops
}

/// Each stands in for the loop of the IR that shares the most source lines with it.
pub fn loops(assembly: &str, ir_loops: &[CodeLoop]) -> Vec<CodeLoop> {
    let placed = machine_loops(assembly).into_iter().filter_map(|((function, _), found)| {
        let shared = |each: &CodeLoop| found.lines.iter().filter(|line| each.lines.contains(line)).count();
        let candidates = ir_loops.iter().filter(|each| each.function == function && shared(each) > 0);
        let nearest = candidates.max_by_key(|each| (shared(each), std::cmp::Reverse(each.lines.len())))?;
        Some(CodeLoop { shape: found.mnemonics.join(" "), ..nearest.clone() })
    });
    placed.collect()
}
