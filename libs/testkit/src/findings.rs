//! Results, judged by payoff's own statistics at a margin of 1%.

use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::{Finding, Sides, Uncertainty};
use payoff_model::model_check::Band;
use payoff_stats::verdict;

const MARGIN: f64 = 0.01;

fn costs(speedup: f64) -> Sides {
    Sides { baseline: 100.0, variant: 100.0 / speedup }
}

/// Its interval reaches the share `reach` to either side.
pub fn measured(speedup: f64, reach: f64) -> Finding {
    let random = reach.ln_1p();
    verdict::estimated(costs(speedup), Uncertainty { random, ..Uncertainty::default() }, 1.5 * random, MARGIN)
}

pub fn counted(speedup: f64) -> Finding {
    verdict::exact(costs(speedup), MARGIN)
}

pub fn modelled(speedup: f64) -> Finding {
    Finding { model: Some("llvm-mca".into()), ..verdict::modelled(costs(speedup), Band(0.2), MARGIN) }
}

pub fn wrong() -> Finding {
    let fault =
        Fault::new(FailureKind::WrongOutput, "after call 0, output 0 [0] is 1, and the baseline's is 2");
    Finding::wrong(fault.of(Side::Variant, Stage::Run), None)
}

pub fn failed(side: Side, stage: Stage, kind: FailureKind) -> Finding {
    Finding::failed(Fault::new(kind, format!("{side} {stage} {kind}")).of(side, stage))
}

pub fn crashed(side: Side) -> Finding {
    failed(side, Stage::Run, FailureKind::Crash)
}
