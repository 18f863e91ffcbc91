//! Keeps a series' regressions up to date as results arrive and people decide. Nothing here does I/O.
//!
//! A rise is never forgotten: it follows its step on its line. A regression follows its rises.

mod grouping;
mod rises;

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail, ensure};
use payoff_model::history::History;
use payoff_model::regression::{Action, Triage};
use payoff_model::text::{check_name_up_to, count};

use self::grouping::Unfiled;
use crate::types::rise::{Case, FiledRise, Span};

const MOST_BUG_CHARS: usize = 200;
const MOST_REASON_CHARS: usize = 1000;

/// One round of tracking: [`Self::look_at`] each line that has new results, and then [`Self::finish`].
pub struct Filing {
    /// The oldest first.
    cases: Vec<Case>,
    before: Vec<(Triage, Span)>,
    unfiled: Vec<Unfiled>,
}

impl Filing {
    pub fn new(cases: Vec<Case>) -> Self {
        let before = cases.iter().map(|case| (case.state(), case.span.clone())).collect();
        Self { cases, before, unfiled: Vec::new() }
    }

    pub fn look_at(&mut self, histories: &[History]) {
        let mut by_line: HashMap<_, Vec<&mut FiledRise>> =
            histories.iter().map(|history| (history.line.id, Vec::new())).collect();
        for filed in self.cases.iter_mut().flat_map(|case| &mut case.rises) {
            if let Some(rises) = by_line.get_mut(&filed.rise.line) {
                rises.push(filed);
            }
        }
        for history in histories {
            let filed = by_line.entry(history.line.id).or_default();
            self.unfiled.extend(rises::refresh(history, filed).into_iter().map(Unfiled::new));
        }
    }

    /// The regressions that it began with, and then the new ones in the order of their revisions.
    pub fn finish(self) -> Vec<Case> {
        let Self { mut cases, before, mut unfiled } = self;
        for (index, case) in cases.iter_mut().enumerate() {
            grouping::reopen_if_grown(case);
            unfiled.extend(grouping::settle(case).into_iter().map(|filed| Unfiled::leaving(index, filed)));
        }
        grouping::merge(&mut cases);
        grouping::file(&mut cases, unfiled);
        cases[before.len()..].sort_by(|a, b| a.span.cmp(&b.span));
        for (index, case) in cases.iter_mut().enumerate() {
            let (state, span) = before.get(index).cloned().unwrap_or((case.triage, case.span.clone()));
            log_changes(case, state, &span);
        }
        cases
    }
}

fn log_changes(case: &mut Case, state_before: Triage, span_before: &Span) {
    let Span { from, to } = &case.span;
    if case.span != *span_before {
        case.news.push((Action::Moved, format!("it now lies between {} and {}", from.name, to.name)));
    }
    let is_explained = case.news.iter().any(|(action, _)| *action == Action::Reopened);
    match (state_before == Triage::Closed, case.state() == Triage::Closed) {
        (false, true) => {
            let merged = case.merged_into.map(|id| format!("it is part of regression {id}"));
            let recovered = case.recovered().map(|by| format!("every line had recovered by {}", by.name));
            case.news.extend(merged.or(recovered).map(|why| (Action::Closed, why)));
        }
        (true, false) if !is_explained => {
            case.news
                .push((case.triage.into(), "further results show a line that has not recovered".to_owned()));
        }
        _ => {}
    }
}

/// What a person says of a regression. Whatever is not given stays as it is.
#[derive(Default)]
pub struct Decision {
    pub state: Option<Triage>,
    /// Why the state is set. Closing needs one.
    pub reason: Option<String>,
    /// Empty removes the link.
    pub bug: Option<String>,
    /// How many lines the person was shown. Any more are not theirs to hide.
    pub lines_seen: Option<usize>,
}

fn given<'a>(what: &str, text: Option<&'a str>, most_chars: usize) -> Result<Option<&'a str>> {
    let text = text.map(str::trim).filter(|text| !text.is_empty());
    let checked = text.map_or(Ok(()), |text| check_name_up_to(most_chars, text));
    checked.map_err(|message| anyhow!(message.replace("a name", what))).map(|()| text)
}

impl Decision {
    pub fn apply_to(&self, case: &mut Case) -> Result<()> {
        let reason = given("a reason", self.reason.as_deref(), MOST_REASON_CHARS)?;
        let bug = given("a bug's link", self.bug.as_deref(), MOST_BUG_CHARS)?;
        if let Some(id) = case.merged_into {
            bail!("this regression is now part of regression {id}, so act on that one");
        }
        ensure!(
            self.state != Some(Triage::Closed) || reason.is_some(),
            "closing a regression needs a reason"
        );
        ensure!(self.state.is_some() || reason.is_none(), "a reason goes with a change of state");
        let unseen = case.rises.len().saturating_sub(self.lines_seen.unwrap_or(usize::MAX));
        if unseen > 0 && self.state.is_some_and(Triage::is_hidden) {
            bail!(
                "this regression has gained {} since you opened it, so look at it again",
                count(unseen, "line")
            );
        }
        if self.bug.is_some() && bug != case.bug.as_deref() {
            case.bug = bug.map(str::to_owned);
            let action = if bug.is_some() { Action::Linked } else { Action::Unlinked };
            case.news.push((action, bug.unwrap_or_default().to_owned()));
        }
        if let Some(state) = self.state.filter(|&state| state != case.triage || reason.is_some()) {
            case.triage = state;
            case.news.push((state.into(), reason.unwrap_or_default().to_owned()));
        }
        if !case.news.is_empty() {
            for FiledRise { rise, triaged_ratio, .. } in
                case.rises.iter_mut().filter(|filed| filed.is_confirmed())
            {
                *triaged_ratio = Some(rise.ratio() * rise.reach);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
