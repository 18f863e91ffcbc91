//! A ranking in words, as the terminal, a comment and a page all give it.

use payoff_model::param;
use payoff_model::ranking::{Advice, RankedValue, Ranking};

use crate::changes;
use crate::group::subject;

/// The values that give one machine code.
pub struct Row<'a> {
    pub value: &'a RankedValue,
    /// Such as "t=300, t=600".
    pub label: String,
    pub is_picked: bool,
}

pub fn header(ranking: &Ranking) -> [&'static str; 6] {
    ["values", changes::cost_name(ranking.evidence), "95% interval", "worst loss", "size", "compile time"]
}

/// Best first.
pub fn rows<'a>(ranking: &'a Ranking) -> Vec<Row<'a>> {
    let row = |value: &'a RankedValue| {
        let RankedValue { variant, .. } = value;
        let alike = ranking
            .values
            .iter()
            .filter(|other| other.same_code_as.as_ref().unwrap_or(&other.variant) == variant);
        let label =
            Vec::from_iter(alike.clone().map(|each| param::describe(&each.variant_params))).join(", ");
        let is_picked =
            ranking.best.iter().any(|best| alike.clone().any(|each| each.variant == best.variant));
        Row { value, label, is_picked }
    };
    ranking.values.iter().filter(|value| value.same_code_as.is_none()).map(row).collect()
}

impl Row<'_> {
    /// For each column of the [`header`] after the first.
    pub fn figures(&self, ranking: &Ranking) -> [Option<String>; 5] {
        let value = self.value;
        let mean = match (value.speedup.map(changes::of_speedup), value.broken) {
            (Some(mean), 0) => mean,
            (Some(mean), broken) => format!("{mean}, without {broken} failed"),
            (None, _) => "wrong or failed".to_owned(),
        };
        let interval = value.low.zip(value.high).filter(|_| ranking.evidence.is_measured());
        let loss = value.worst_loss.as_ref();
        [
            Some(mean),
            interval.map(|(low, high)| changes::between_speedups(low, high)),
            loss.map(|loss| {
                format!("{} in {}", changes::of_speedup(loss.speedup), subject(&loss.kernel, &loss.params))
            }),
            value.size.map(|ratio| changes::of_share(ratio - 1.0)),
            value.compile_time.map(|ratio| changes::of_share(ratio - 1.0)),
        ]
    }
}

/// What to do: our words, the values, which are the user's text, and our words again.
pub fn advice(ranking: &Ranking) -> [String; 3] {
    let Some(best) = &ranking.best else { return ["no value has been picked", "", ""].map(str::to_owned) };
    let fewest = format!(" gives the fewest {}", changes::cost_name(ranking.evidence));
    let keep = "keep the baseline, since the best value, ";
    let [before, after] = match best.advice {
        Advice::Recommended if ranking.evidence.is_measured() => ["use ", ""],
        Advice::Recommended => ["", &fewest],
        Advice::NoGain => [keep, ", is not shown to gain"],
        Advice::DoesNotCarryOver => [keep, ", gains only on what it was picked for"],
        Advice::Miscompiled => [keep, ", is miscompiled"],
    };
    [before.to_owned(), param::describe(&best.variant_params), after.to_owned()]
}

/// What guards the advice against having picked the best of many, as sentences without their full stops.
pub fn safeguards(ranking: &Ranking) -> Vec<String> {
    let Some(best) = &ranking.best else { return Vec::new() };
    let first = changes::of_speedup(best.first_speedup);
    let afresh = format!("the best value was picked at {first}, and its row is from fresh samples");
    let elsewhere = best.speedup_elsewhere.map(|speedup| {
        format!(
            "with each workload given the value that is best for the others, the mean is {}",
            changes::of_speedup(speedup)
        )
    });
    let not_time =
        format!("{} are not time, so the fastest value may be another", changes::cost_name(ranking.evidence));
    [if ranking.evidence.is_measured() { afresh } else { not_time }].into_iter().chain(elsewhere).collect()
}
