//! The optimization remarks that only one side has.

use indexmap::IndexSet;
use maud::{Markup, html};
use serde::Deserialize;
use serde_norway::Value;

use crate::html;

/// The rows that are shown, and the most that are kept.
const ROWS: [usize; 2] = [10, 200];
/// These passes report figures that change with any change at all.
const BOOKKEEPING: [&str; 5] =
    ["asm-printer", "size-info", "prologepilog", "stack-frame-layout", "annotation-remarks"];

/// Its kind, pass, place and message.
fn remark(document: &Value) -> Option<[String; 4]> {
    let Value::Tagged(tagged) = document else { return None };
    let body = &tagged.value;
    let pass = body["Pass"].as_str().filter(|pass| !BOOKKEEPING.contains(pass))?;
    let arguments = body["Args"].as_sequence().into_iter().flatten();
    let message: String =
        arguments.filter_map(|argument| argument.as_mapping()?.values().next()?.as_str()).collect();
    let line = body["DebugLoc"]["Line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    Some([
        tagged.tag.to_string().trim_start_matches('!').to_lowercase(),
        pass.to_owned(),
        format!("{}{line}", body["Function"].as_str()?),
        if message.is_empty() { body["Name"].as_str()?.to_owned() } else { message },
    ])
}

fn parse(yaml: &str) -> IndexSet<[String; 4]> {
    let documents =
        serde_norway::Deserializer::from_str(yaml).map_while(|document| Value::deserialize(document).ok());
    documents.filter_map(|document| remark(&document)).collect()
}

pub fn differing(names: [&str; 2], texts: [&str; 2]) -> Markup {
    let [before, after] = texts.map(parse);
    let only_after = after.difference(&before).map(|remark| (names[1], remark));
    let all: Vec<_> = only_after.chain(before.difference(&after).map(|remark| (names[0], remark))).collect();
    let rows = all.iter().map(|(name, [kind, pass, place, message])| html! { tr {
        td { (name) } td { code { (pass) } " " span.quiet { (kind) } } td.wraps { (place) } td.wraps.long { (message) }
    } });
    html! {
        @if all.is_empty() { p.quiet { "Both sides have the same remarks." } }
        (html::long_table(&["only in", "pass", "where", "remark"], rows, ROWS))
    }
}
