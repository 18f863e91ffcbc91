//! Gives each of a file's tests a name of its own.

use std::collections::{HashMap, HashSet};

use super::notes::Notes;

/// Each on one line. A name that comes again is numbered, as in `sort #2`.
pub fn distinct(names: impl IntoIterator<Item = impl AsRef<str>>, notes: &mut Notes) -> Vec<String> {
    let names = Vec::from_iter(names.into_iter().map(|name| name.as_ref().replace(char::is_control, " ")));
    let written: HashSet<_> = names.iter().collect();
    let mut uses = HashMap::new();
    let mut distinct = Vec::new();
    for name in &names {
        let number = uses.entry(name).or_insert(0);
        let own = loop {
            *number += 1;
            if *number == 1 {
                break name.clone();
            }
            let numbered = format!("{name} #{number}");
            if !written.contains(&numbered) {
                notes.add("numbered in the file's order, since the name is repeated", &numbered);
                break numbered;
            }
        };
        distinct.push(own);
    }
    distinct
}
