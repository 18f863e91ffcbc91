//! Holds the chosen value of a variant's parameters against the best one that a sweep finds.

use payoff_model::figures::change;
use payoff_model::param::{self, Point};
use payoff_model::ranking::{RankedValue, Ranking};
use payoff_model::report::Report;

use super::judgement::Status;

fn has(params: &Point, choice: &Point) -> bool {
    choice
        .iter()
        .all(|(name, value)| params.get(name).is_some_and(|own| own.to_string() == value.to_string()))
}

/// The variants that have these values. With none, it is a name that no result has.
pub fn variants(report: &Report, choice: &Point) -> Vec<String> {
    let tunings = report.origin.plan().into_iter().flat_map(|plan| &plan.sweep.tunings);
    let settings = tunings.flat_map(|tuning| &tuning.settings).filter(|setting| has(&setting.params, choice));
    let names = Vec::from_iter(settings.map(|setting| setting.variant.clone()));
    if names.is_empty() { vec![param::describe(choice)] } else { names }
}

/// Whether `held` costs no more than the best value and the margin, and that in words.
pub fn against_the_best(ranking: &Ranking, held: &RankedValue, margin: f64) -> (Status, String) {
    let code = |value: &RankedValue| value.same_code_as.clone().unwrap_or_else(|| value.variant.clone());
    let figures = |value: &RankedValue| Some([value.speedup?, value.low?, value.high?]);
    let best = ranking.best.as_ref().and_then(|best| ranking.value(&best.variant));
    let Some((best, ([speedup, low, high], [own, own_low, own_high]))) =
        best.and_then(|best| Some((best, figures(best).zip(figures(held))?)))
    else {
        return (Status::Undecided, "the sweep has no best value to set it against".to_owned());
    };
    if code(best) == code(held) {
        return (Status::Pass, "it is the best value".to_owned());
    }
    let status = super::at_least(own_low / high, own_high / low, 1.0 / (1.0 + margin));
    (
        status,
        format!(
            "cost {} against the best value, {}",
            change(speedup / own),
            param::describe(&best.variant_params)
        ),
    )
}
