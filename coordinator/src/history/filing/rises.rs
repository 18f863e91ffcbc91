//! Finds a line's rises, and recognises among them those that were found before.

use std::collections::BTreeMap;

use payoff_model::history::{Change, History, Segment};
use payoff_model::regression::{Harm, Standing};
use payoff_stats::recovery::back_from;

use crate::types::rise::{FiledRise, Revision, Rise, Span};

/// A step that vanishes, while another appears within this many of the line's revisions, has moved.
const FARTHEST_MOVE: usize = 4;
/// The revisions that show the cost before a step.
const LEAD_IN: usize = 10;

/// Each revision that the line ran at, with its failure. A later clean run does not erase one.
type Runs<'a> = BTreeMap<Revision, Option<&'a String>>;

fn runs(history: &History) -> Runs<'_> {
    let levels = history.segments.iter().flat_map(|segment| &segment.levels);
    let mut runs = Runs::from_iter(levels.map(|level| ((&level.revision).into(), None)));
    runs.extend(history.failures.iter().map(|run| ((&run.revision).into(), Some(&run.message))));
    runs
}

fn standing(recovered: Option<String>) -> Standing {
    recovered.map_or(Standing::Stands, Standing::Recovered)
}

fn found(history: &History, runs: &Runs) -> Vec<Rise> {
    let rise = |harm, reach, [likeliest, widest]: [Span; 2], recovered| Rise {
        line: history.line.id,
        test: (&history.line).into(),
        harm,
        reach,
        likeliest,
        widest,
        standing: standing(recovered),
    };
    let step = |change: &Change| {
        let spans = [Span::new(&change.from, &change.to), Span::new(&change.within[0], &change.within[1])];
        rise(Harm::Cost(change.after / change.before), change.reach, spans, change.recovered.clone())
    };
    let failure = |(from, to): (&Revision, &Revision)| {
        let message = runs[to].filter(|_| runs[from].is_none())?;
        let span = Span { from: from.clone(), to: to.clone() };
        let passed = runs.range(to..).find(|(_, failure)| failure.is_none());
        let recovered = passed.map(|(revision, _)| revision.name.clone());
        Some(rise(Harm::Failure(message.clone()), 1.0, [span.clone(), span], recovered))
    };
    let changes = history.segments.iter().flat_map(|segment| &segment.changes);
    let failures = runs.keys().zip(runs.keys().skip(1)).filter_map(failure);
    changes.filter(|change| change.is_regression()).map(step).chain(failures).collect()
}

/// How many of the line's revisions one span must move by to overlap the other.
fn distance(runs: &Runs, [a, b]: [&Span; 2]) -> usize {
    if a.overlaps(b) {
        return 0;
    }
    runs.range((&a.to).min(&b.to)..=(&a.from).max(&b.from)).count()
}

/// Of a rise that the line no longer shows.
fn recovery(history: &History, rise: &Rise) -> Option<String> {
    let Span { from, to } = &rise.likeliest;
    let in_segment = |segment: &Segment| {
        let up_to = |revision: &Revision| {
            segment.levels.partition_point(|level| Revision::from(&level.revision) <= *revision)
        };
        let next_step =
            segment.changes.iter().map(|change| Revision::from(&change.from)).find(|last| last > to);
        let (before, risen) = (up_to(from), up_to(to).checked_sub(1)?);
        let costs = Vec::from_iter(segment.levels.iter().map(|level| level.value));
        let since = &costs[risen..next_step.as_ref().map_or(costs.len(), up_to)];
        let is_its_segment = before > 0 && Revision::from(&segment.levels[risen].revision) == *to;
        let back = is_its_segment
            .then(|| back_from(&costs[before.saturating_sub(LEAD_IN)..before], rise.ratio(), since))??;
        Some(segment.levels[risen + back].revision.clone())
    };
    history.segments.iter().filter(|_| !rise.is_failure()).find_map(in_segment)
}

/// Brings a line's filed rises up to date, and returns its new ones.
pub fn refresh(history: &History, filed: &mut [&mut FiledRise]) -> Vec<Rise> {
    let has_news =
        history.segments.iter().any(|segment| !segment.changes.is_empty()) || !history.failures.is_empty();
    if filed.is_empty() && !has_news {
        return Vec::new();
    }
    let runs = runs(history);
    let found = found(history, &runs);
    let mut pairs = Vec::new();
    for (old_index, old) in filed.iter().enumerate() {
        for (new_index, new) in found.iter().enumerate() {
            let is_near = distance(&runs, [&old.rise.widest, &new.widest]) <= FARTHEST_MOVE;
            if is_near && old.rise.is_failure() == new.is_failure() {
                let unlikeness = (
                    distance(&runs, [&old.rise.likeliest, &new.likeliest]),
                    old.triaged_ratio.is_none(),
                    (old.rise.standing == Standing::Stands) != (new.standing == Standing::Stands),
                    ((old.rise.ratio() / new.ratio()).ln().abs() * 1e6) as u64,
                );
                pairs.push((unlikeness, old_index, new_index));
            }
        }
    }
    pairs.sort_unstable();
    let (mut unclaimed, mut is_matched) =
        (Vec::from_iter(found.into_iter().map(Some)), vec![false; filed.len()]);
    for (_, old, new) in pairs {
        if let Some(rise) = unclaimed[new].take_if(|_| !is_matched[old]) {
            (filed[old].rise, is_matched[old]) = (rise, true);
        }
    }
    for (vanished, _) in filed.iter_mut().zip(is_matched).filter(|(_, is_matched)| !is_matched) {
        let rise = &mut vanished.rise;
        if let Some(revision) = recovery(history, rise) {
            rise.standing = Standing::Recovered(revision);
        } else if rise.standing == Standing::Stands {
            rise.standing = Standing::Unconfirmed;
        }
    }
    unclaimed.into_iter().flatten().collect()
}
