//! What each variant does on each target: a sentence, the verdicts at a glance, and the mean and the extremes.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};
use payoff_analysis::group::{self, Group, subject};
use payoff_analysis::{causes, changes, headline};
use payoff_model::evidence::Evidence;
use payoff_model::finding::Verdict;
use payoff_model::note::Note;
use payoff_model::param;
use payoff_model::text::count;

use super::context::SweepPage;
use crate::pages::result::figure;
use crate::plots::inline;
use crate::view::View;
use crate::{bars, html};

const MOST_CARDS: usize = 60;
const MOST_NOTES: usize = 12;
/// From a gain to a fault, as a bar shows them.
const VERDICTS: [Verdict; 8] = [
    Verdict::Faster,
    Verdict::Same,
    Verdict::Identical,
    Verdict::Unpaired,
    Verdict::Inconclusive,
    Verdict::Slower,
    Verdict::Failed,
    Verdict::Wrong,
];

fn figures(page: &SweepPage<'_>, group: &Group<'_>) -> Markup {
    let (report, first) = (page.report, group.comparisons[0]);
    let has_one_kernel =
        group.comparisons.iter().all(|each| each.kernel == first.kernel && !each.params.is_empty());
    html! { dl.figures {
        @if let Some(mean) = group.mean(report).filter(|_| group.count(Verdict::Identical) < group.comparisons.len()) {
            @let change = html::change(Some(mean.speedup), changes::verdict_of_mean(mean, report.options.margin));
            (figure("mean", &change, &html! {
                @if mean.evidence.is_measured() { (changes::between_speedups(mean.low, mean.high)) } @else { "over " (count(mean.comparisons, group.row_noun(report))) }
                @if mean.left_out > 0 { ", without " (mean.left_out) " failed" }
            }))
        }
        @for (label, verdict) in [("worst loss", Verdict::Slower), ("best gain", Verdict::Faster)] {
            @if let Some((speedup, each)) = group.extreme(verdict) {
                @let point = if has_one_kernel { param::describe(&each.params) } else { subject(&each.kernel, &each.params) };
                (figure(label, &html::change(Some(speedup), verdict), &html! { a href=[page.link(each.id)] { (point) } }))
            }
        }
    } }
}

/// After a number, where "3 more instructions" would mean something else.
fn counted_as(verdict: Verdict, evidence: Evidence) -> String {
    let words = changes::verdict(verdict, evidence);
    if words == verdict.as_str() { words } else { format!("with {words}") }
}

/// `wrong_on` holds the targets on which its variant is miscompiled.
fn card(page: &SweepPage<'_>, group: &Group<'_>, wrong_on: &[&str]) -> Markup {
    let Some(telling) = headline::telling(group) else {
        let changed = group.code_changes.iter().filter(|each| causes::changes_code(&each.what)).count();
        return html! { li.card.outcome { h3 {
            (group.variant) " changes the code of " (changed) " of " (count(group.code_changes.len(), group::noun(page.report)))
            " on " (group.target.name)
        } } };
    };
    let is_wrong = wrong_on.contains(&&*group.target.name);
    // No gain of miscompiled code is drawn.
    let counts = VERDICTS.into_iter().filter(|verdict| !is_wrong || verdict.is_broken());
    let counts =
        Vec::from_iter(counts.map(|verdict| (verdict, group.count(verdict))).filter(|(_, count)| *count > 0));
    let tone =
        match [Verdict::Failed, Verdict::Slower, Verdict::Faster].map(|verdict| group.count(verdict) > 0) {
            _ if !wrong_on.is_empty() => "wrong",
            [true, ..] => "failed",
            [_, true, true] => "mixed",
            [_, true, false] => "slower",
            [_, false, true] => "faster",
            _ => "same",
        };
    html! { li.card.outcome.(tone) {
        div {
            h3 { a href=[page.link(telling.id)] { (headline::conclusion(page.report, group)) } " " (html::evidence(group.evidence())) }
            @if is_wrong { p.quiet { "No gain is claimed for code that is miscompiled." } } @else {
                @if !wrong_on.is_empty() { p.wrong { "✕ It is miscompiled on " (wrong_on.join(", ")) "." } }
                (bars::tally(&counts))
            }
            p.counts { @for (verdict, number) in counts {
                span.verdict.(verdict.as_str()) { (html::mark(verdict)) " " (number) " " (counted_as(verdict, group.evidence())) } " "
            } }
        }
        @if !is_wrong && group.evidence().is_paired() { (figures(page, group)) }
    } }
}

/// What a reader must know to believe the figures. The notes that payoff does not act on are folded.
fn notes(page: &SweepPage<'_>) -> Markup {
    let [mut caveats, mut others]: [IndexMap<String, IndexSet<&str>>; 2] = Default::default();
    for each in &page.report.comparisons {
        if each.finding.sign_depends_on_placement() {
            let note = "at some points the sign depends on where the code lands";
            caveats.entry(note.to_owned()).or_default().insert(&each.kernel);
        }
        for note in &each.finding.notes {
            // Where a figure was withheld, a note says why.
            let is_minor = matches!(note, Note::Other(_)) && each.finding.speedup.is_some();
            let kernels = if is_minor { &mut others } else { &mut caveats };
            kernels.entry(note.to_string()).or_default().insert(&each.kernel);
        }
    }
    let items = |kernels: &IndexMap<String, IndexSet<&str>>| {
        html! {
            @for (note, names) in kernels.iter().take(MOST_NOTES) {
                li { (html::some_of(names.iter().map(|name| html! { strong { (name) } }), 4)) ": " (note) "." }
            }
            @if kernels.len() > MOST_NOTES { li { "The comparisons have " (count(kernels.len() - MOST_NOTES, "more note")) "." } }
        }
    };
    html! {
        ul.notes {
            @if page.report.comparisons.iter().any(|each| each.finding.model.is_some()) {
                li { "A model sees no cache miss, mispredicted branch or dependency through memory, so its sign can be wrong." }
            }
            (items(&caveats))
        }
        @if !others.is_empty() { details.notes { summary { (count(others.len(), "note")) } ul { (items(&others)) } } }
    }
}

/// A variant's targets stand side by side, and the variants that are miscompiled come first.
pub fn render(page: &SweepPage<'_>, groups: &[Group<'_>]) -> Markup {
    let mut variants: IndexMap<&str, (Vec<&Group<'_>>, Vec<&str>)> = IndexMap::new();
    for group in groups {
        let (all, wrong_on) = variants.entry(group.variant).or_default();
        all.push(group);
        wrong_on.extend((!group.miscompiles().is_empty()).then_some(&*group.target.name));
    }
    variants.sort_by_cached_key(|_, (_, wrong_on)| wrong_on.is_empty());
    let cards = variants
        .values()
        .flat_map(|(all, wrong_on)| all.iter().map(move |group| card(page, group, wrong_on)));
    let across = variants.values().map(|(all, _)| all.len()).max().unwrap_or(1);
    html! { section #findings {
        ul.headlines.(format!("across-{}", across.min(4))) { @for card in cards.take(MOST_CARDS) { (card) } }
        @if groups.len() > MOST_CARDS { p.quiet { (count(groups.len() - MOST_CARDS, "more finding")) " can be had from " code { "payoff show" } "." } }
        @if !page.report.means.is_empty() { p.quiet {
            (inline::downloads(page.picture("targets", &View::default()).as_deref()))
            "Each figure is the change in cost from the baseline, so " span.slower { "+ is a loss" } " and " span.faster { "- is a gain" }
            ". Means are geometric, and intervals are 95%."
        } }
        (notes(page))
    } }
}
