//! What a sweep says of each variant by itself, apart from any pairing.

use payoff_model::failure::{FailureKind, Side};
use payoff_model::report::Comparison;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Figure<'a> {
    Cost(f64),
    /// With the first line of the message.
    Failed(&'a str),
}

/// The variant's and then the baseline's, each with its name, where the comparison tells of it.
pub fn of(comparison: &Comparison) -> impl Iterator<Item = (Side, &String, Figure<'_>)> {
    let finding = &comparison.finding;
    // The farm's own trouble says nothing of the code.
    let failure = finding
        .failure
        .as_ref()
        .filter(|failure| ![FailureKind::Lost, FailureKind::InputsChanged].contains(&failure.fault.kind));
    let sides = [
        (Side::Variant, &comparison.variant, finding.value),
        (Side::Baseline, &comparison.baseline, finding.baseline_value),
    ];
    sides.into_iter().filter_map(move |(side, name, value)| {
        let failed = failure.filter(|failure| failure.side.unwrap_or(Side::Variant) == side);
        let figure = failed.map(|failure| Figure::Failed(failure.first_line())).or(value.map(Figure::Cost))?;
        Some((side, name, figure))
    })
}
