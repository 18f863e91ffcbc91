//! Lines after a C or C++ source that let a driver reach what is `static` or `inline` in it.

use std::fmt::Write;

use indexmap::IndexSet;
use payoff_model::language::Language;

use crate::formula::names_in;
use crate::module::text::names;
use crate::module::uses::Uses;
use crate::module::{EXPORT_PREFIX, Function, Module};

/// Defined when the source is built as a program, which needs no exports and would be optimized differently with them.
pub const WHOLE_PROGRAM: &str = "PAYOFF_WHOLE_PROGRAM";

/// The text without its comments, directives and attributes.
fn bare(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut text = Vec::from_iter(lines.map(|line| line.split("//").next().unwrap_or_default())).join("\n");
    for (start, end) in [("/*", "*/"), ("__attribute__((", "))"), ("[[", "]]")] {
        let mut pieces = text.split(start);
        let first = pieces.next().into_iter();
        let rest = pieces.map(|piece| piece.split_once(end).map_or("", |(_, rest)| rest));
        text = Vec::from_iter(first.chain(rest)).join(" ");
    }
    text
}

/// The functions that a compiler leaves out unless they are used. No IR shows those, so this goes by the text.
pub fn optional_functions(text: &str) -> IndexSet<String> {
    let (text, mut found, mut depth, mut start) = (bare(text), IndexSet::new(), 0_usize, 0);
    for (place, mark) in text.match_indices(['{', '}', ';']) {
        let head = &text[std::mem::replace(&mut start, place + 1)..place];
        let words = Vec::from_iter(names_in(head.split('(').next().unwrap_or_default()));
        if mark == "{"
            && depth == 0
            && head.contains('(')
            && !head.contains('=')
            && !words.contains(&"template")
        {
            let is_optional =
                words.iter().any(|word| ["static", "inline", "__inline", "constexpr"].contains(word));
            found.extend(words.last().filter(|_| is_optional).map(|&name| name.to_owned()));
        }
        match mark {
            "{" if depth > 0 || !matches!(words[..], ["namespace"] | ["extern", "C"]) => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    found
}

/// Whether a function other than `main` and itself calls it.
pub fn is_a_helper(module: &Module<'_>, function: &Function<'_>) -> bool {
    let mut others =
        module.functions.values().filter(|other| !["main", function.symbol].contains(&other.symbol));
    others.any(|other| other.body.iter().any(|line| names(line, '@').any(|name| name == function.symbol)))
}

/// What the driver will need, by the names that the source has for it.
pub fn wanted(module: &Module<'_>, text: &str, file_name: &str, chosen: Option<&str>) -> IndexSet<String> {
    let (mut wanted, mut emitted) = (IndexSet::new(), IndexSet::new());
    for function in module.functions.values().filter(|function| function.is_defined()) {
        let Some(node) =
            module.node_of(function.head).filter(|node| module.is_in_main_file(*node, file_name))
        else {
            continue;
        };
        emitted.extend(node.name());
        // A helper's address would keep the optimizer from folding it into its caller.
        if !function.is_visible()
            && chosen.map_or_else(|| !is_a_helper(module, function), |name| node.name() == Some(name))
        {
            wanted.extend(module.qualified_name(node));
        }
    }
    let has_others =
        module.functions.values().any(|function| function.is_visible() && function.symbol != "main");
    for name in optional_functions(text).into_iter().filter(|name| !emitted.contains(name.as_str())) {
        // In C, an `inline` function that is called needs a definition somewhere.
        if module.functions.contains_key(name.as_str()) || chosen.map_or(!has_others, |chosen| chosen == name)
        {
            wanted.insert(name);
        }
    }
    let written = Uses::of(module.functions.values()).written;
    let words = IndexSet::<_>::from_iter(names_in(text));
    for variable in module.variables.values().filter(|variable| !variable.is("thread_local")) {
        if variable.initializer.is_none() {
            // For its type, which the debug information gives only for what is defined.
            wanted.extend(words.get(variable.symbol).map(|&name| name.to_owned()));
        } else if !variable.is_visible() && variable.is("global") && written.contains(variable.symbol) {
            let nodes = module.declared(variable).into_iter().map(|declared| declared.node);
            let own = nodes.filter(|node| module.is_in_main_file(*node, file_name));
            wanted.extend(own.filter_map(|node| module.qualified_name(node)));
        }
    }
    wanted
}

pub fn lines(names: &IndexSet<String>, text: &str, language: Language) -> String {
    if names.is_empty() {
        return String::new();
    }
    let optional = optional_functions(text);
    let mut lines = format!("\n#ifndef {WHOLE_PROGRAM}\n");
    for (number, name) in names.iter().enumerate() {
        let export = format!("__typeof__(&{name}) {EXPORT_PREFIX}{number} = &{name};");
        let _ = match language {
            Language::Cpp => writeln!(lines, "extern \"C\" {{ {export} }}"),
            _ if optional.contains(name) => writeln!(lines, "extern __typeof__({name}) {name}; {export}"),
            _ => writeln!(lines, "{export}"),
        };
    }
    lines + "#endif\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn static_and_inline_functions_are_found_in_the_text() {
        let text = "#define F static int no(void) {\nstatic int table[2] = {f(1), 2}; // static int nor(void) {\n\
                    __attribute__((noinline)) static long\nfirst(int a) { if (a) { return 1; } }\n\
                    int visible(void) {}\nstruct S { static int member() {} };\n\
                    template <class T> inline T generic(T x) {}\nnamespace { inline void *second() {} }";
        assert_eq!(Vec::from_iter(optional_functions(text)), ["first", "second"]);
    }
}
