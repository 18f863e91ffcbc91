//! Lets a driver reach the `static` variables that a function hands out, by an export after each one's declaration.
//!
//! The others stay hidden. Only later calls can show what they hold, and their addresses would change the code.

use super::WHOLE_PROGRAM;
use crate::module::uses::Uses;
use crate::module::{EXPORT_PREFIX, Module};

/// Goes before a text with such exports.
pub fn definition() -> String {
    format!(
        "#ifdef {WHOLE_PROGRAM}\n#define PAYOFF_EXPORT(number, name)\n#else\n#define PAYOFF_EXPORT(number, name) \
         static __typeof__(&name) {EXPORT_PREFIX}own##number \
         __attribute__((used, retain, section(\"{EXPORT_PREFIX}own\" #number))) = &name;\n#endif\n"
    )
}

/// Each one's line and name.
fn handed_out<'a>(module: &Module<'a>, file_name: &str) -> Vec<(usize, &'a str)> {
    let escaped = Uses::of(module.functions.values()).escaped;
    // Restoring one that C++ constructs at the first call would undo that.
    let has_guard = |symbol: &str| {
        symbol.strip_prefix("_Z").is_some_and(|rest| module.variables.contains_key(&*format!("_ZGV{rest}")))
    };
    let variables = module.variables.values().filter(|each| {
        let is_plain = each.is("internal") && each.is("global") && !each.is("thread_local");
        is_plain && escaped.contains(each.symbol) && !has_guard(each.symbol)
    });
    let nodes = variables.flat_map(|variable| module.declared(variable)).map(|declared| declared.node);
    let own = nodes.filter(|node| module.is_local(*node) && module.is_in_main_file(*node, file_name));
    own.filter_map(|node| Some((node.line(), node.name()?))).collect()
}

/// The text with the exports, if it needs any. Its lines keep their numbers.
pub fn exported(module: &Module<'_>, text: &str, file_name: &str) -> Option<String> {
    let mut with_exports = text.to_owned();
    for (number, (line, name)) in handed_out(module, file_name).into_iter().enumerate() {
        let start: usize =
            with_exports.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let is_in_a_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let rest = &with_exports[start..];
        let mut mentions = rest.match_indices(name).map(|(place, _)| place).filter(|&place| {
            let (before, after) = (&rest[..place], &rest[place + name.len()..]);
            before.contains("static") && !before.ends_with(is_in_a_word) && !after.starts_with(is_in_a_word)
        });
        let Some(end) = mentions.next().and_then(|place| Some(start + place + rest[place..].find(';')?))
        else {
            continue;
        };
        with_exports.insert_str(end + 1, &format!(" PAYOFF_EXPORT({number}, {name})"));
    }
    (with_exports != text).then_some(with_exports)
}
