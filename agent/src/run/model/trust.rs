//! Gives a modelled figure its error band and its verdict, and says what a reader should know of it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use payoff_model::finding::{Finding, Sides, Verdict};
use payoff_model::model_check::Band;
use payoff_model::note::Note;
use payoff_stats::verdict;

use super::cores::{self, Doubt};
use super::cycles::Cycles;
use super::mca::Mca;

/// How far one LLVM's model of one core can be trusted.
pub struct Trust {
    pub band: Band,
    pub(super) doubts: &'static [Doubt],
    /// Present if the band is borrowed.
    lack_of_record: Option<String>,
}

/// What a side would cost if each doubted instruction held its unit for as long as it really does.
fn corrected(cycles: &Cycles) -> f64 {
    let (stated, real) = (cycles.doubted.values())
        .fold((0.0, 0.0), |(stated, real), (doubt, held)| (stated + held, real + held * doubt.real_share));
    (cycles.total() - stated).max(0.0) + real
}

impl Trust {
    pub(super) fn in_model(core: &str, mca: &Mca) -> Self {
        let record = cores::record(core);
        let band = record.filter(|_| mca.major == cores::LLVM_OF_RECORDS).map(|record| record.band);
        let lack = format!(
            "LLVM {}'s model of {core} has no record against hardware, so its band is only borrowed from the worst \
             core that has one; `payoff calibrate --model` checks it on a real {core}",
            mca.major
        );
        Self {
            band: band.unwrap_or_else(cores::widest_band),
            doubts: record.map_or(&[], |record| record.doubts),
            lack_of_record: band.is_none().then_some(lack),
        }
    }

    pub(super) fn judge(&self, cycles: &[Cycles; 2], mix: IndexMap<String, Sides>, margin: f64) -> Finding {
        let by = |cost: fn(&Cycles) -> f64| {
            verdict::modelled(
                Sides { baseline: cost(&cycles[0]), variant: cost(&cycles[1]) },
                self.band,
                margin,
            )
        };
        let (mut finding, otherwise) = (Finding { mix, ..by(Cycles::total) }, by(corrected));
        finding.low = finding.low.zip(otherwise.low).map(|(one, other)| one.min(other));
        finding.high = finding.high.zip(otherwise.high).map(|(one, other)| one.max(other));
        if finding.verdict != otherwise.verdict {
            finding.verdict = Verdict::Inconclusive;
            let doubts = cycles.iter().flat_map(|side| side.doubted.values()).map(|(doubt, _)| doubt.what);
            let doubts = Vec::from_iter(BTreeSet::from_iter(doubts)).join(" and ");
            finding.notes.push(
                format!("no verdict, since it would rest on the cost of {doubts}, which is known to be off")
                    .into(),
            );
        }
        let sign = |speedup: f64| (speedup.ln().abs() > margin.ln_1p()).then_some(speedup > 1.0);
        let signs = finding.speedup.and_then(sign).zip(finding.counted_speedup().and_then(sign));
        finding.notes.extend(signs.filter(|(model, count)| model != count).map(|_| Note::CountDisagrees));
        let notes = BTreeSet::from_iter(cycles.iter().flat_map(|side| &side.notes));
        finding
            .notes
            .extend(notes.into_iter().chain(&self.lack_of_record).map(|note| Note::from(note.as_str())));
        finding
    }
}
