//! Where a variant fires: the remarks and statistics whose counts differ, and the functions whose code does.

use std::cmp::Reverse;

use payoff_analysis::causes::{self, Total, changes_code, growth, rise};
use payoff_model::change::{ChangedFunction, Fired, FunctionCounts, OfBuild, TriggerKind};

use super::changes;
use super::document::{Table, Text};
use super::group::{Group, subject};

/// The workloads that are named beside a trigger.
const NAMED: usize = 3;

pub fn name(fired: &Fired) -> Text {
    let name = Text::code(format!("{}: {}", fired.pass, fired.name));
    if fired.kind == TriggerKind::Passed { name } else { name + format!(" ({})", fired.kind) }
}

fn place<T>(of: &OfBuild<T>) -> Text {
    Text::code(subject(&of.build.kernel, of.build.params.as_ref()))
}

/// The counts are those of the workloads in which they differ.
pub fn totals(group: &Group<'_>) -> Table {
    let mut table = Table::new(&["trigger", "before", "after", "where it differs"], &[1, 2]);
    for Total { fired, builds } in causes::totals(&group.triggers) {
        let named = builds.iter().map(|each| place(each) + format!(" {:+}", rise(&each.what.fired)));
        table.push([
            name(&fired),
            fired.baseline_count.to_string().into(),
            fired.count.to_string().into(),
            Text::list(named, NAMED),
        ]);
    }
    table
}

/// The most telling trigger's come first.
pub fn sites(group: &Group<'_>, noun: &str) -> Table {
    let mut table = Table::new(&["trigger", noun, "function", "line", "before", "after"], &[4, 5]);
    let side = |count: u64, choice: &Option<String>| match choice {
        Some(choice) => Text::from(format!("{count}, ")) + Text::code(choice),
        None => count.to_string().into(),
    };
    for each in causes::by_trigger(&group.triggers).into_iter().flatten() {
        for site in &each.what.sites {
            let line = site.file.as_ref().zip(site.line).map(|(file, line)| format!("{file}:{line}"));
            table.push([
                name(&each.what.fired),
                place(each),
                Text::symbol(&site.function),
                Text::code(line.unwrap_or_default()),
                side(site.baseline_count, &site.baseline_choice),
                side(site.count, &site.choice),
            ]);
        }
    }
    table
}

/// The workloads whose code changed. The one that grew most comes first.
pub fn sizes(group: &Group<'_>, noun: &str) -> Table {
    let mut table = Table::new(&[noun, "functions changed", "bytes before", "after", "size"], &[1, 2, 3, 4]);
    let mut changed = Vec::from_iter(group.code_changes.iter().filter(|each| changes_code(&each.what)));
    changed.sort_by(|a, b| growth(&b.what).total_cmp(&growth(&a.what)));
    for each in changed {
        let FunctionCounts { changed, appeared, vanished, resized, same } = each.what.function_counts;
        let differing = changed + appeared + vanished;
        let figures = [
            format!("{differing} of {}", differing + resized + same),
            each.what.baseline_bytes.to_string(),
            each.what.bytes.to_string(),
            changes::of_share(growth(&each.what) - 1.0),
        ];
        table.push([place(each)].into_iter().chain(figures.map(Text::from)));
    }
    table
}

/// The largest change in size comes first.
pub fn functions(group: &Group<'_>, noun: &str) -> Table {
    let mut table = Table::new(&[noun, "function", "bytes before", "after", "change"], &[2, 3, 4]);
    let of_build =
        group.code_changes.iter().flat_map(|each| each.what.functions.iter().map(move |f| (each, f)));
    let mut all = Vec::from_iter(of_build);
    all.sort_by_key(|(_, function)| Reverse(function.added_bytes().abs()));
    for (each, function @ ChangedFunction { name, baseline_bytes, bytes }) in all {
        let size = |bytes: &Option<u64>| bytes.map_or("absent".to_owned(), |bytes| bytes.to_string());
        let figures = [size(baseline_bytes), size(bytes), format!("{:+}", function.added_bytes())];
        table.push([place(each), Text::symbol(name)].into_iter().chain(figures.map(Text::from)));
    }
    table
}

/// Why a lack of triggers may say nothing.
pub fn caveat(group: &Group<'_>) -> Option<Text> {
    let blind = Vec::from_iter(group.code_changes.iter().filter(|each| !each.what.remarks_compared));
    (!blind.is_empty()).then(|| {
        Text::from("where it fires is not known in ")
            + Text::list(blind.iter().map(|each| place(each)), NAMED)
            + ", since a side gave no remarks"
    })
}
