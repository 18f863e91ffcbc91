//! Reads from a sweep what it adds to each line of its series.

use indexmap::IndexMap;
use payoff_analysis::line_figures::{self, Figure};
use payoff_model::artifact;
use payoff_model::failure::Side;
use payoff_model::history::{Anchor, FailedRun, Line, Observation};
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::text::diagnostic;
use payoff_proto::document;

use crate::store::history::Seen;

fn short_hash(content: &impl serde::Serialize) -> String {
    artifact::hash(document::encode(content).as_bytes())[..24].to_owned()
}

/// By each line's key. Both sides of a comparison are lines, since either may be the one that follows the compiler.
pub fn observe(report: &Report, series: &str, revision: &str) -> IndexMap<String, (Line, Seen)> {
    let builds = BuildIndex::new(report);
    let mut seen = IndexMap::new();
    for comparison in &report.comparisons {
        let Comparison { target, kernel, params, evidence, metric, finding, .. } = comparison;
        let built = |variant| builds.get(comparison, variant);
        // An emulator counts the same on any host.
        let instrument =
            (comparison.machine.filter(|_| finding.emulator.is_none()), &finding.emulator, &finding.model);
        let anchor = || {
            let reach = finding.estimated_interval().map(|(low, high)| (high / low).sqrt())?;
            let code = built(&comparison.baseline)?.code_hash.clone();
            Some(Anchor { code, value: finding.baseline_value?, reach })
        };
        for (side, variant, figure) in line_figures::of(comparison) {
            let line = Line {
                id: 0,
                series: series.to_owned(),
                kernel: kernel.clone(),
                target: target.clone(),
                variant: variant.clone(),
                params: params.clone(),
                evidence: *evidence,
                metric: metric.clone(),
            };
            let (comparison, revision) = (comparison.id, revision.to_owned());
            let result = match figure {
                Figure::Cost(value) => Ok(Observation {
                    comparison,
                    revision,
                    segment: short_hash(&(instrument, built(variant).map(|built| &built.recipe_hash))),
                    value,
                    code: built(variant).map(|built| built.code_hash.clone()),
                    anchor: anchor().filter(|_| side == Side::Variant),
                }),
                Figure::Failed(message) => {
                    Err(FailedRun { comparison, revision, message: diagnostic(message.as_bytes()) })
                }
            };
            let mut identity = line.clone();
            identity.params.sort_keys();
            seen.entry(short_hash(&identity)).or_insert((line, result));
        }
    }
    seen
}
