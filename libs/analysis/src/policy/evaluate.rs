//! Scores a policy on kernels and programs that it has not seen, beside never, always and an oracle.

use std::borrow::Cow;

use indexmap::IndexSet;
use payoff_model::finding::Verdict;
use payoff_model::param;
use payoff_model::policy::{Decision, Topic};
use serde::Serialize;

use super::cases::{Case, Scale};
use super::learn::learn;
use super::outcome::Outcome;
use super::versioning::toll;

#[derive(Serialize)]
pub struct Score {
    pub strategy: String,
    /// The geometric mean over the points, or for loops over their programs.
    pub speedup: f64,
    /// Of the oracle's mean log speedup. None if that is nothing.
    pub share_of_oracle: Option<f64>,
    /// The greatest rise in cost among the points shown to be slower.
    pub worst_loss: f64,
    /// Points or loops that it changed, or would.
    pub changed: usize,
    /// Points whose whole interval is beyond the cap.
    pub beyond_cap: usize,
    /// Points that are wrong, failed or absent, and count as unchanged.
    pub without_result: usize,
}

#[derive(Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub topic: Topic,
    /// Whether `kernels` and `points` count programs and their loops.
    pub scale: Scale,
    pub kernels: usize,
    pub points: usize,
    pub scores: Vec<Score>,
}

enum Pick<'a> {
    Leave,
    Take(Option<&'a Outcome<'a>>),
}

/// A way of choosing: its pick for each case, and the log speedup that all its tests at run time cost.
struct Strategy<'a> {
    name: String,
    picks: Vec<Pick<'a>>,
    tolls: f64,
}

/// Code that is left alone, or has no result, counts as unchanged. `wholes` is the number of points or programs.
fn score(Strategy { name, picks, tolls }: Strategy<'_>, wholes: usize, cap: f64) -> Score {
    let taken =
        || picks.iter().filter_map(|pick| if let Pick::Take(outcome) = pick { Some(*outcome) } else { None });
    let speedups = |keep: fn(Verdict) -> bool| {
        taken()
            .flatten()
            .filter(move |each| keep(each.finding().verdict))
            .filter_map(|each| each.finding().speedup)
    };
    Score {
        strategy: name,
        speedup: ((taken().flatten().map(Outcome::estimate).sum::<f64>() - tolls) / wholes as f64).exp(),
        changed: taken().flatten().filter(|each| each.finding().verdict != Verdict::Identical).count(),
        share_of_oracle: None,
        worst_loss: speedups(|verdict| verdict == Verdict::Slower)
            .map(|speedup| 1.0 / speedup - 1.0)
            .fold(0.0, f64::max),
        beyond_cap: taken().flatten().filter(|outcome| outcome.is_shown_beyond(cap)).count(),
        without_result: taken().count() - speedups(|_| true).count(),
    }
}

/// The pick, and what versioning costs.
fn obey<'a>(decision: &Decision, case: &'a Case<'a>) -> (Pick<'a>, f64) {
    let chosen = decision.decide(&case.usual_features);
    let toll = if decision.covers(&case.usual_features) { toll(&decision.rules, case) } else { 0.0 };
    (chosen.map_or(Pick::Leave, |rule| Pick::Take(case.outcomes.get(&rule.action))), toll)
}

fn strategies<'a>(cases: &[&'a Case<'a>], obeying: Vec<(Pick<'a>, f64)>) -> Vec<Strategy<'a>> {
    let free = |name: String, pick: &dyn Fn(&'a Case<'a>) -> Pick<'a>| Strategy {
        name,
        picks: cases.iter().copied().map(pick).collect(),
        tolls: 0.0,
    };
    let mut all = vec![free("never".to_owned(), &|_| Pick::Leave)];
    for action in cases.iter().flat_map(|case| case.outcomes.keys()).collect::<IndexSet<_>>() {
        all.push(free(format!("always {action}"), &|case| Pick::Take(case.outcomes.get(action))));
    }
    let (picks, tolls): (Vec<_>, Vec<_>) = obeying.into_iter().unzip();
    all.push(Strategy { name: "policy, predicted from those".to_owned(), picks, tolls: tolls.iter().sum() });
    for variant in cases.iter().flat_map(|case| case.gated.keys()).collect::<IndexSet<_>>() {
        all.push(free(format!("{variant}, as built"), &|case| Pick::Take(case.gated.get(variant))));
    }
    all.push(free("oracle".to_owned(), &|case| {
        let wins = case.outcomes.values().filter(|each| each.gain() > 0.0);
        wins.max_by(|a, b| a.gain().total_cmp(&b.gain())).map_or(Pick::Leave, |best| Pick::Take(Some(best)))
    }));
    all
}

fn evaluate_at(
    scale: Scale,
    topic: &Topic,
    all: &[Case<'_>],
    decision: Option<&Decision>,
    cap: f64,
) -> Option<Evaluation> {
    let is_new = |case: &&Case<'_>| {
        decision.is_none_or(|decision| !decision.kernels.iter().any(|seen| seen == case.kernel))
    };
    let mut cases = Vec::from_iter(all.iter().filter(|case| case.scale == scale).filter(is_new));
    cases.sort_by_key(|case| &case.source);
    let mut obeying = Vec::new();
    for held_out in cases.chunk_by(|a, b| a.source == b.source) {
        let rest = Vec::from_iter(all.iter().filter(|case| case.source != held_out[0].source));
        let decision = match decision {
            Some(decision) => Cow::Borrowed(decision),
            None if rest.is_empty() => return None,
            None => Cow::Owned(learn(topic, &rest, cap)),
        };
        obeying.extend(held_out.iter().map(|case| obey(&decision, case)));
    }
    if obeying.is_empty() {
        return None;
    }
    let wholes = match scale {
        Scale::Point => cases.len(),
        Scale::Loop => {
            let comparisons =
                cases.iter().flat_map(|case| case.outcomes.values()).map(|each| each.comparison);
            comparisons
                .map(|each| (&each.kernel, &each.target, param::describe(&each.params)))
                .collect::<IndexSet<_>>()
                .len()
        }
    };
    let mut scores =
        Vec::from_iter(strategies(&cases, obeying).into_iter().map(|each| score(each, wholes.max(1), cap)));
    let possible = scores.last()?.speedup.ln();
    for score in &mut scores {
        score.share_of_oracle = (possible > 0.0).then(|| score.speedup.ln() / possible + 0.0);
    }
    let kernels = cases.iter().map(|case| case.kernel).collect::<IndexSet<_>>().len();
    Some(Evaluation { topic: topic.clone(), scale, kernels, points: cases.len(), scores })
}

/// Scores kernels' points and programs' loops apart. With a `decision`, it takes those that it was not learned from.
/// With none, each source file or program is left out of learning in turn.
pub fn evaluate(topic: &Topic, cases: &[Case<'_>], decision: Option<&Decision>, cap: f64) -> Vec<Evaluation> {
    [Scale::Point, Scale::Loop]
        .into_iter()
        .filter_map(|scale| evaluate_at(scale, topic, cases, decision, cap))
        .collect()
}
