//! Takes debug info out of IR and assembly, so that a diff shows only the code.

use std::collections::HashSet;

use indexmap::IndexSet;

/// Replaces the number after each `prefix` that is outside quotes.
pub fn map_numbers(line: &str, prefix: &str, mut map: impl FnMut(usize) -> String) -> String {
    let mut mapped = String::with_capacity(line.len());
    for (place, part) in line.split_inclusive('"').enumerate() {
        let mut rest = part;
        while let Some((before, after)) = rest.split_once(prefix).filter(|_| place % 2 == 0) {
            let (digits, after) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
            mapped.push_str(before);
            mapped.push_str(&digits.parse().map_or_else(|_| format!("{prefix}{digits}"), &mut map));
            rest = after;
        }
        mapped.push_str(rest);
    }
    mapped
}

/// The number of the metadata node or temporary label that a line defines.
fn defined(line: &str, prefix: &str, separator: &str) -> Option<usize> {
    line.strip_prefix(prefix)?.split_once(separator)?.0.parse().ok()
}

pub fn strip_ir(ir: &str) -> String {
    const GONE: &str = "!gone";
    let is_debug_node = |line: &str| line.contains(" = !DI") || line.contains(" = distinct !DI");
    let gone: HashSet<_> =
        ir.lines().filter(|line| is_debug_node(line)).filter_map(|line| defined(line, "!", " = ")).collect();
    let (mut used, mut stripped) = (IndexSet::new(), String::new());
    for line in ir.lines() {
        let is_unused = defined(line, "!", " = ").is_some_and(|node| !used.contains(&node));
        if is_unused || line.starts_with("!llvm.dbg.") || line.trim_start().starts_with("#dbg_") {
            continue;
        }
        let mut line = map_numbers(line, "!", |node| {
            if gone.contains(&node) { GONE.to_owned() } else { format!("!{}", used.insert_full(node).0) }
        });
        for lead in [", !dbg ", " !dbg ", ", "] {
            line = line.replace(&format!("{lead}{GONE}"), "");
        }
        stripped.extend([&line, "\n"]);
    }
    stripped
}

/// Drops the labels with this prefix that nothing refers to, and numbers the rest afresh.
fn with_used_labels(lines: &[impl AsRef<str>], prefix: &str) -> Vec<String> {
    let (lines, mut used) = (lines.iter().map(AsRef::as_ref), IndexSet::new());
    for line in lines.clone().filter(|line| defined(line, prefix, ":").is_none()) {
        map_numbers(line, prefix, |label| used.insert(label).to_string());
    }
    let renumber = |label| format!("{prefix}{}", used.get_index_of(&label).unwrap_or(label));
    let is_needed = |line: &&str| defined(line, prefix, ":").is_none_or(|label| used.contains(&label));
    lines.filter(is_needed).map(|line| map_numbers(line, prefix, renumber)).collect()
}

/// The compiler's version goes too, since two compilers may share a listing.
pub fn strip_assembly(assembly: &str) -> String {
    let mut is_in_debug_section = false;
    let lines = Vec::from_iter(assembly.lines().filter(|line| {
        let mut words = line.split_whitespace();
        let (directive, operand) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        match directive {
            ".section" => is_in_debug_section = operand.starts_with(".debug_"),
            ".text" | ".data" | ".bss" | ".ident" => is_in_debug_section = false,
            _ => {}
        }
        let is_debug_line = directive == ".loc"
            || directive == ".ident"
            || directive == ".file" && !operand.starts_with('"')
            || directive.ends_with("DEBUG_VALUE:");
        !is_in_debug_section && !is_debug_line
    }));
    // Debug info marks its ranges with these labels, and so do exception tables.
    with_used_labels(&with_used_labels(&lines, ".Ltmp"), ".Lfunc_begin").join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ir_keeps_its_other_metadata_and_its_strings() {
        let ir = "@s = constant [2 x i8] c\"!0\"\ndefine void @f() !dbg !0 {\n  br label %l, !dbg !2, !llvm.loop !3\n}\n\
                  !llvm.dbg.cu = !{!0}\n!0 = distinct !DISubprogram(type: !1)\n!1 = !{}\n!2 = !DILocation(scope: !0)\n\
                  !3 = distinct !{!3, !2, !4}\n!4 = !{!\"llvm.loop.mustprogress\"}\n";
        let plain = "@s = constant [2 x i8] c\"!0\"\ndefine void @f() {\n  br label %l, !llvm.loop !0\n}\n\
                     !0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.mustprogress\"}\n";
        assert_eq!(strip_ir(ir), plain);
    }

    #[test]
    fn assembly_keeps_the_labels_that_its_exception_tables_need() {
        let assembly = "f:\n\t.file\t0 \"a.c\"\n\t.loc\t0 1 2\n.Ltmp0:\n.Ltmp1:\n\tcall g\n\t.uleb128 .Ltmp1-f\n\
                        \t.section\t.debug_addr,\"\"\n\t.quad .Ltmp0\n\t.section\t.rodata\n\t.byte 1\n";
        let plain = "f:\n.Ltmp0:\n\tcall g\n\t.uleb128 .Ltmp0-f\n\t.section\t.rodata\n\t.byte 1\n";
        assert_eq!(strip_assembly(assembly), plain);
    }
}
