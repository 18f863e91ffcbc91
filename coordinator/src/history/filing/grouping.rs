//! Decides which rises make one regression: those that one revision could have caused.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use payoff_model::regression::{Action, Standing, Triage};

use crate::types::rise::{Case, FiledRise, Revision, Rise, Span, Test};

/// A muted rise may grow by this factor, beyond its noise, and still be what was muted.
const GROWTH_ALLOWED: f64 = 1.02;

fn exceeds(rise: &Rise, triaged_ratio: f64) -> bool {
    rise.ratio() / rise.reach > triaged_ratio * GROWTH_ALLOWED
}

/// What a regression asks of a rise that would join it.
struct Terms {
    /// Of a regression that is muted, or closed by a person: the tests that they saw, and how far each had risen.
    covered: Option<HashMap<Test, f64>>,
    kernels: HashSet<String>,
    /// None of an old regression that has lost its rises.
    is_failure: Option<bool>,
    span: Span,
    recovered: Option<Revision>,
}

impl Terms {
    fn of(case: &Case) -> Self {
        let mut triaged = HashMap::new();
        for (test, ratio) in
            case.rises.iter().filter_map(|filed| Some((&filed.rise.test, filed.triaged_ratio?)))
        {
            let most = triaged.entry(test.clone()).or_insert(ratio);
            *most = most.max(ratio);
        }
        Self {
            covered: case.triage.is_hidden().then_some(triaged),
            kernels: case.rises.iter().map(|filed| filed.rise.test.kernel.clone()).collect(),
            is_failure: case.rises.first().map(|filed| filed.rise.is_failure()),
            span: Span::shared(case.confirmed().map(|filed| &filed.rise.widest)).unwrap_or(case.span.clone()),
            recovered: case.recovered(),
        }
    }

    fn covers(&self, rise: &Rise) -> bool {
        self.covered
            .as_ref()
            .is_none_or(|tests| tests.get(&rise.test).is_some_and(|&most| !exceeds(rise, most)))
    }

    fn admit(&self, rise: &Rise) -> bool {
        self.span.overlaps(&rise.widest)
            && self.is_failure.unwrap_or(false) == rise.is_failure()
            // What had been undone before a line first showed a rise did not cause it.
            && self.recovered.as_ref().is_none_or(|recovered| *recovered > rise.widest.to || rise.standing != Standing::Stands)
            && self.covers(rise)
    }
}

/// Keeps the rises around the revision that explains the most, and returns the others.
/// Those that a person has seen count first, so that a state and a link stay with what they were about.
pub fn settle(case: &mut Case) -> Vec<FiledRise> {
    let suspects = case.confirmed().flat_map(|filed| [&filed.rise.likeliest.to, &filed.rise.widest.to]);
    let support = |suspect: &&Revision| {
        let explained = case.confirmed().filter(|filed| filed.rise.widest.holds(suspect));
        (
            explained.clone().filter(|filed| filed.triaged_ratio.is_some()).count(),
            explained.clone().count(),
            Reverse(explained.clone().map(|filed| filed.id.unwrap_or(i64::MAX)).min()),
            explained.filter(|filed| filed.rise.likeliest.holds(suspect)).count(),
        )
    };
    let Some(suspect) = BTreeSet::from_iter(suspects).into_iter().max_by_key(support).cloned() else {
        return Vec::new();
    };
    let strays = case
        .rises
        .extract_if(.., |filed| filed.is_confirmed() && !filed.rise.widest.holds(&suspect))
        .collect();
    let spans = case.confirmed().flat_map(|filed| [&filed.rise.likeliest, &filed.rise.widest]);
    if let Some(span) = Span::shared(spans.filter(|span| span.holds(&suspect))) {
        case.span = span;
    }
    strays
}

/// Reopens a hidden regression in which a rise has grown past what a person saw.
pub fn reopen_if_grown(case: &mut Case) {
    if !case.triage.is_hidden() {
        return;
    }
    let terms = Terms::of(case);
    let has_grown = |filed: &&FiledRise| {
        filed.rise.standing == Standing::Stands
            && filed
                .triaged_ratio
                .map_or_else(|| !terms.covers(&filed.rise), |most| exceeds(&filed.rise, most))
    };
    if let Some(FiledRise { rise, .. }) = case.rises.iter().find(has_grown) {
        let why = format!(
            "{} has risen to {}, which is more than was {}",
            rise.test.kernel, rise.harm, case.triage
        );
        case.news.push((Action::Reopened, why));
        case.triage = Triage::Open;
    }
}

/// The best of the regressions that admit a rise: one with its kernel, and then the oldest.
fn home<'a>(rise: &Rise, terms: impl Iterator<Item = (usize, &'a Terms)>) -> Option<usize> {
    let admitting = terms.filter(|(_, terms)| terms.admit(rise));
    admitting.min_by_key(|(_, terms)| !terms.kernels.contains(&rise.test.kernel)).map(|(index, _)| index)
}

/// Regressions that new results have brought into one range become one. One that a person has acted on is never given up.
pub fn merge(cases: &mut [Case]) {
    let mut terms = Vec::from_iter(cases.iter().map(Terms::of));
    let is_triaged = Vec::from_iter(cases.iter().map(Case::is_triaged));
    for index in (0..cases.len()).rev().filter(|&index| !is_triaged[index]) {
        let takes_it = |&other: &usize| {
            (is_triaged[other] || other < index && cases[other].confirmed().next().is_some())
                && terms[other].span.overlaps(&terms[index].span)
                && cases[index].confirmed().all(|filed| terms[other].admit(&filed.rise))
        };
        let survivor = cases[index].confirmed().next().and_then(|_| (0..cases.len()).find(takes_it));
        if let Some(survivor) = survivor {
            let rises = std::mem::take(&mut cases[index].rises);
            cases[index].merged_into = cases[survivor].id;
            cases[survivor].rises.extend(rises);
            // Their spans overlap, so one revision explains them all and none is left over.
            settle(&mut cases[survivor]);
            terms[survivor] = Terms::of(&cases[survivor]);
        }
    }
}

/// A rise that needs a regression.
pub struct Unfiled {
    pub filed: FiledRise,
    /// The index of the regression in which a person saw it, and whose state and link it takes along.
    heir_to: Option<usize>,
}

impl Unfiled {
    pub fn new(rise: Rise) -> Self {
        Self { filed: FiledRise { id: None, rise, triaged_ratio: None }, heir_to: None }
    }

    pub fn leaving(case: usize, filed: FiledRise) -> Self {
        Self { heir_to: filed.triaged_ratio.map(|_| case), filed }
    }
}

/// Files each rise that some regression admits, and returns the rest, with any that the newcomers have crowded out.
fn join(cases: &mut [Case], unfiled: Vec<Unfiled>) -> Vec<Unfiled> {
    let unmerged = cases.iter().enumerate().filter(|(_, case)| case.merged_into.is_none());
    let terms = Vec::from_iter(unmerged.map(|(index, case)| (index, Terms::of(case))));
    let (mut joined, mut left) = (BTreeSet::new(), Vec::new());
    for each in unfiled {
        match home(&each.filed.rise, terms.iter().map(|(index, terms)| (*index, terms))) {
            Some(index) => {
                // What a person said of another regression does not hold for this one.
                cases[index].rises.push(FiledRise { triaged_ratio: None, ..each.filed });
                joined.insert(index);
            }
            None => left.push(each),
        }
    }
    for &index in &joined {
        left.extend(settle(&mut cases[index]).into_iter().map(|filed| Unfiled::leaving(index, filed)));
    }
    if joined.is_empty() || left.is_empty() { left } else { join(cases, left) }
}

/// Files every rise, in a new regression if none admits it.
pub fn file(cases: &mut Vec<Case>, unfiled: Vec<Unfiled>) {
    let mut left = if unfiled.is_empty() { unfiled } else { join(cases, unfiled) };
    let kind = |each: &Unfiled| (each.heir_to, each.filed.rise.is_failure());
    // Heirs first, so that the others can join them.
    while let Some(first @ (heir_to, _)) = left.iter().map(kind).max() {
        let rises = Vec::from_iter(left.extract_if(.., |each| kind(each) == first).map(|each| each.filed));
        let parent = heir_to.map(|index| &cases[index]);
        let origin = parent.and_then(|parent| parent.id).map(|id| format!("split from regression {id}"));
        let mut case = Case {
            id: None,
            span: rises[0].rise.likeliest.clone(),
            triage: parent.map_or(Triage::Open, |parent| parent.triage),
            bug: parent.and_then(|parent| parent.bug.clone()),
            merged_into: None,
            rises,
            news: vec![(Action::Raised, origin.unwrap_or_default())],
        };
        left.extend(settle(&mut case).into_iter().map(|filed| Unfiled { filed, heir_to }));
        cases.push(case);
        if heir_to.is_some() {
            left = join(cases, left);
        }
    }
}
