//! Scores a policy on kernels that it has not seen, beside never, always and an oracle.

use indexmap::IndexSet;
use payoff_model::finding::Verdict;
use payoff_model::policy::{Decision, Topic};
use payoff_stats::mean;
use serde::Serialize;

use super::cases::{Case, Outcome};
use super::learn::learn;

#[derive(Serialize)]
pub struct Score {
    pub strategy: String,
    /// The geometric mean.
    pub speedup: f64,
    /// Of the oracle's mean log speedup. None if that is nothing.
    pub share_of_oracle: Option<f64>,
    /// The greatest rise in cost among the points shown to be slower.
    pub worst_loss: f64,
    /// Points whose whole interval is beyond the cap.
    pub beyond_cap: usize,
    /// Points that are wrong, failed or absent, and count as unchanged.
    pub without_result: usize,
}

#[derive(Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub topic: Topic,
    pub kernels: usize,
    pub points: usize,
    pub scores: Vec<Score>,
}

enum Pick<'a> {
    Leave,
    Take(Option<&'a Outcome<'a>>),
}

impl Pick<'_> {
    /// Code that is left alone, or has no result, counts as unchanged.
    fn speedup(&self) -> f64 {
        match self {
            Self::Take(Some(outcome)) => outcome.finding().speedup.unwrap_or(1.0),
            Self::Take(None) | Self::Leave => 1.0,
        }
    }
}

fn score(strategy: String, picks: &[Pick<'_>], cap: f64) -> Score {
    let taken =
        || picks.iter().filter_map(|pick| if let Pick::Take(outcome) = pick { Some(*outcome) } else { None });
    let speedups = |keep: fn(Verdict) -> bool| {
        taken()
            .flatten()
            .filter(move |each| keep(each.finding().verdict))
            .filter_map(|each| each.finding().speedup)
    };
    Score {
        strategy,
        speedup: mean::geometric(picks.iter().map(Pick::speedup)).unwrap_or(1.0),
        share_of_oracle: None,
        worst_loss: speedups(|verdict| verdict == Verdict::Slower)
            .map(|speedup| 1.0 / speedup - 1.0)
            .fold(0.0, f64::max),
        beyond_cap: taken().flatten().filter(|outcome| outcome.is_shown_beyond(cap)).count(),
        without_result: taken().count() - speedups(|_| true).count(),
    }
}

fn obey<'a>(decision: &Decision, case: &'a Case<'a>) -> Pick<'a> {
    decision
        .decide(&case.usual_features)
        .map_or(Pick::Leave, |rule| Pick::Take(case.outcomes.get(&rule.action)))
}

/// With a `decision`, on the kernels that it was not learned from. With none, each source is left out of learning in turn.
pub fn evaluate(
    topic: &Topic,
    cases: &[Case<'_>],
    decision: Option<&Decision>,
    cap: f64,
) -> Option<Evaluation> {
    let mut cases: Vec<_> = cases
        .iter()
        .filter(|case| {
            decision.is_none_or(|decision| !decision.kernels.iter().any(|seen| seen == case.kernel))
        })
        .collect();
    cases.sort_by_key(|case| &case.source);
    let families = || cases.chunk_by(|a, b| a.source == b.source);
    let obeying: Vec<_> = match decision {
        Some(decision) => cases.iter().map(|case| obey(decision, case)).collect(),
        None if families().count() < 2 => Vec::new(),
        None => families()
            .flat_map(|held_out| {
                let rest: Vec<_> =
                    cases.iter().copied().filter(|case| case.source != held_out[0].source).collect();
                let decision = learn(topic, &rest, cap);
                held_out.iter().map(move |case| obey(&decision, case))
            })
            .collect(),
    };
    if obeying.is_empty() {
        return None;
    }
    let mut strategies = vec![("never".to_owned(), cases.iter().map(|_| Pick::Leave).collect::<Vec<_>>())];
    for action in cases.iter().flat_map(|case| case.outcomes.keys()).collect::<IndexSet<_>>() {
        strategies.push((
            format!("always {action}"),
            cases.iter().map(|case| Pick::Take(case.outcomes.get(action))).collect(),
        ));
    }
    strategies.push(("policy, predicted from those".to_owned(), obeying));
    for variant in cases.iter().flat_map(|case| case.gated.keys()).collect::<IndexSet<_>>() {
        strategies.push((
            format!("{variant}, as built"),
            cases.iter().map(|case| Pick::Take(case.gated.get(variant))).collect(),
        ));
    }
    let best = cases.iter().map(|case| {
        case.outcomes.values().filter(|each| each.gain() > 0.0).max_by(|a, b| a.gain().total_cmp(&b.gain()))
    });
    strategies.push((
        "oracle".to_owned(),
        best.map(|best| best.map_or(Pick::Leave, |best| Pick::Take(Some(best)))).collect(),
    ));

    let mut scores: Vec<_> = strategies.into_iter().map(|(name, picks)| score(name, &picks, cap)).collect();
    let possible = scores.last()?.speedup.ln();
    for score in &mut scores {
        score.share_of_oracle = (possible > 0.0).then(|| score.speedup.ln() / possible + 0.0);
    }
    let kernels = cases.iter().map(|case| case.kernel).collect::<IndexSet<_>>().len();
    Some(Evaluation { topic: topic.clone(), kernels, points: cases.len(), scores })
}
