use anyhow::Result;
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::{Difference, Finding};

use super::process::Process;

/// The variant's output is not the baseline's. It ends a run as an error does, and becomes the verdict `wrong`.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct WrongOutput {
    pub message: String,
    /// The commands that print the baseline's output and the variant's.
    pub commands: [String; 2],
    pub difference: Option<Difference>,
}

impl WrongOutput {
    /// Of a kernel's two processes, as they are now.
    pub fn between(
        processes: &[Process<'_>; 2],
        message: String,
        difference: Option<Difference>,
    ) -> Result<Self> {
        Ok(Self { message, commands: [processes[0].reproducer()?, processes[1].reproducer()?], difference })
    }

    /// Only the variant has done `what`.
    pub fn deed(processes: &[Process<'_>; 2], what: &str) -> Result<Self> {
        let call = processes[1].calls - 1;
        Self::between(
            processes,
            format!("by call {call}, the variant {what}, and the baseline did not"),
            None,
        )
    }
}

impl From<WrongOutput> for Finding {
    fn from(WrongOutput { message, commands: [baseline, variant], difference }: WrongOutput) -> Self {
        let fault = Fault::new(FailureKind::WrongOutput, message)
            .shown_by(format!("diff <({baseline}) <({variant})"));
        Self::wrong(fault.of(Side::Variant, Stage::Run), difference)
    }
}
