use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::{Difference, Finding};

/// The variant's output is not the baseline's. It ends a run as an error does, and becomes the verdict `wrong`.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct WrongOutput {
    pub message: String,
    /// The commands that print the baseline's output and the variant's.
    pub commands: [String; 2],
    pub difference: Option<Difference>,
}

impl From<WrongOutput> for Finding {
    fn from(WrongOutput { message, commands: [baseline, variant], difference }: WrongOutput) -> Self {
        let fault = Fault::new(FailureKind::WrongOutput, message)
            .shown_by(format!("diff <({baseline}) <({variant})"));
        Self::wrong(fault.of(Side::Variant, Stage::Run), difference)
    }
}
