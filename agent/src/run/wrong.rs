use anyhow::Result;
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::{Difference, Finding, Verdict};
use payoff_model::note::Note;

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

/// The driver knows that its calls' cost would mislead. This ends a run once the outputs have been checked.
#[derive(Debug, thiserror::Error)]
#[error("no verdict on its speed: {reason}")]
pub struct Withheld {
    pub reason: String,
    pub notes: Vec<Note>,
}

/// What to add to a message about a difference, if the driver has named its output.
pub fn naming(process: &mut Process<'_>, Difference { output, .. }: &Difference) -> Result<String> {
    Ok(process.output_name(*output)?.map(|name| format!("; output {output} is {name}")).unwrap_or_default())
}

impl From<Withheld> for Finding {
    fn from(withheld: Withheld) -> Self {
        let notes = [vec![withheld.to_string().into()], withheld.notes].concat();
        Self { notes, ..Self::bare(Verdict::Inconclusive) }
    }
}

impl WrongOutput {
    /// Of a kernel's two processes, as they are now.
    pub fn between(
        processes: &mut [Process<'_>; 2],
        mut message: String,
        difference: Option<Difference>,
    ) -> Result<Self> {
        if let Some(difference) = &difference {
            message += &naming(&mut processes[0], difference)?;
        }
        Ok(Self { message, commands: [processes[0].reproducer()?, processes[1].reproducer()?], difference })
    }

    /// Only the variant has done `what`.
    pub fn deed(processes: &mut [Process<'_>; 2], what: &str) -> Result<Self> {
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
