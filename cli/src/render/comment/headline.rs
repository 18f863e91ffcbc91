//! One sentence on what a variant does on a target.

use payoff_analysis::{causes, changes, setup};
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;

use crate::render::document::Text;
use crate::render::group::{Group, noun, subject};

fn name(comparison: &Comparison) -> Text {
    Text::code(subject(&comparison.kernel, &comparison.params))
}

/// "2 slower, up to +3.1% in `lua`"
fn moved(group: &Group<'_>, verdict: Verdict) -> Option<Text> {
    let ((speedup, most), number) = (group.extreme(verdict)?, group.count(verdict));
    let (with, word) = (
        if group.evidence().is_measured() { "" } else { "with " },
        changes::verdict(verdict, group.evidence()),
    );
    let reach = if number > 1 { "up to " } else { "" };
    let lead = format!("{number} {with}{word} ({reach}{} in ", changes::of_speedup(speedup));
    Some(Text::from(lead) + name(most) + ")")
}

fn outcome(report: &Report, group: &Group<'_>) -> Text {
    let all = &group.comparisons;
    if all.is_empty() {
        let changed = group.code_changes.iter().filter(|each| causes::changes_code(&each.what)).count();
        let built = count(group.code_changes.len(), noun(report));
        return format!("changes the code of {changed} of {built}; nothing was run").into();
    }
    let whole = count(all.len(), group.row_noun(report));
    let broken = group.miscompiles();
    if !broken.is_empty() {
        let lead = format!("gives wrong results or crashes in {} of {whole}: ", broken.len());
        return Text::from(lead) + Text::list(broken.into_iter().map(name), 3);
    }
    let having = |verdict| group.count(verdict);
    let (failed, changed) =
        (having(Verdict::Failed), all.len() - having(Verdict::Identical) - having(Verdict::Failed));
    let tally =
        |verdict, words: &str| (having(verdict) > 0).then(|| format!("{} {words}", having(verdict)).into());
    let clauses = [
        moved(group, Verdict::Slower),
        moved(group, Verdict::Faster),
        tally(Verdict::Same, &format!("within {}", changes::setting(report.options.margin))),
        tally(Verdict::Inconclusive, "undecided"),
    ];
    let claim = match changed {
        0 if failed == all.len() => return format!("has no result: {whole} failed").into(),
        0 => Text::from(format!("changes no code in {}", count(all.len() - failed, group.row_noun(report)))),
        _ => {
            Text::from(format!("changes {changed} of {whole}: "))
                + Text::list(clauses.into_iter().flatten(), usize::MAX)
        }
    };
    if failed > 0 { claim + format!("; {failed} failed") } else { claim }
}

pub fn of(report: &Report, group: &Group<'_>) -> Text {
    let place = setup::native_core(report, &group.comparisons);
    Text::from("On ")
        + Text::code(place.unwrap_or(&group.target.name))
        + ", "
        + Text::code(group.variant)
        + " "
        + outcome(report, group)
}
