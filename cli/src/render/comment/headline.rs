//! One sentence on what a variant does on a target.

use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;

use super::programs::row_noun;
use crate::render::document::Text;
use crate::render::group::{Group, noun, subject};
use crate::render::{changes, triggers};

pub fn has_a_miscompile(group: &Group<'_>) -> bool {
    group.comparisons.iter().any(|each| each.finding.shows_a_miscompile())
}

fn name(comparison: &Comparison) -> Text {
    Text::code(subject(&comparison.kernel, &comparison.params))
}

/// "2 slower, up to +3.1% in `lua`"
fn moved(group: &Group<'_>, verdict: Verdict) -> Option<Text> {
    let having = group.comparisons.iter().filter(|each| each.finding.verdict == verdict);
    let figures = Vec::from_iter(having.filter_map(|each| Some((each.finding.speedup?, each))));
    let (speedup, most) = figures.iter().max_by(|a, b| a.0.ln().abs().total_cmp(&b.0.ln().abs()))?;
    let (with, word) = (
        if group.evidence().is_measured() { "" } else { "with " },
        changes::verdict(verdict, group.evidence()),
    );
    let reach = if figures.len() > 1 { "up to " } else { "" };
    let lead = format!("{} {with}{word} ({reach}{} in ", figures.len(), changes::of_speedup(*speedup));
    Some(Text::from(lead) + name(most) + ")")
}

fn outcome(report: &Report, group: &Group<'_>) -> Text {
    let all = &group.comparisons;
    if all.is_empty() {
        let changed = group.code_changes.iter().filter(|each| triggers::changes_code(&each.what)).count();
        let built = count(group.code_changes.len(), noun(report));
        return format!("changes the code of {changed} of {built}; nothing was run").into();
    }
    let whole = count(all.len(), row_noun(report, group));
    let broken = Vec::from_iter(all.iter().filter(|each| each.finding.shows_a_miscompile()));
    if !broken.is_empty() {
        let lead = format!("gives wrong results or crashes in {} of {whole}: ", broken.len());
        return Text::from(lead) + Text::list(broken.into_iter().map(|each| name(each)), 3);
    }
    let having = |verdict| all.iter().filter(|each| each.finding.verdict == verdict).count();
    let (failed, changed) =
        (having(Verdict::Failed), all.len() - having(Verdict::Identical) - having(Verdict::Failed));
    let tally =
        |verdict, words: &str| (having(verdict) > 0).then(|| format!("{} {words}", having(verdict)).into());
    let clauses = [
        moved(group, Verdict::Slower),
        moved(group, Verdict::Faster),
        tally(Verdict::Same, &format!("within {}%", report.options.margin * 1e6 / 1e4)),
        tally(Verdict::Inconclusive, "undecided"),
    ];
    let claim = match changed {
        0 if failed == all.len() => return format!("has no result: {whole} failed").into(),
        0 => Text::from(format!("changes no code in {}", count(all.len() - failed, row_noun(report, group)))),
        _ => {
            Text::from(format!("changes {changed} of {whole}: "))
                + Text::list(clauses.into_iter().flatten(), usize::MAX)
        }
    };
    if failed > 0 { claim + format!("; {failed} failed") } else { claim }
}

pub fn of(report: &Report, group: &Group<'_>) -> Text {
    let machine = group.comparisons.iter().find_map(|each| report.machine_of(each));
    // A target that is only called `native` goes by its core's name.
    let core = machine.and_then(|machine| machine.llvm_name.as_ref());
    let place = core.filter(|_| group.target.name == "native" && group.evidence().is_measured());
    Text::from("On ")
        + Text::code(place.unwrap_or(&group.target.name))
        + ", "
        + Text::code(group.variant)
        + " "
        + outcome(report, group)
}
