//! What went wrong with the user's code. It is recorded and never retried, unlike the machine's own errors.

use crate::keyword::keyword_enum;

keyword_enum!(
    /// One of the two builds in a comparison.
    Side, "side", {
    Baseline = "baseline",
    Variant = "variant",
});

keyword_enum!(
    /// How far a comparison had got.
    Stage, "stage", {
    Build = "build",
    /// The driver's `payoff_setup`.
    Setup = "setup",
    /// The calls, or the program's run.
    Run = "run",
    /// The code had run, and a figure was to be made of that.
    Evaluate = "evaluate",
    /// Another tool's run.
    Import = "import",
});

keyword_enum!(FailureKind, "kind of failure", {
    /// A compiler or another tool is missing, or refused its input, or crashed.
    Tool = "tool",
    /// Payoff cannot do what the sweep asks for.
    Unsupported = "unsupported",
    /// The code died, or exited before its end.
    Crash = "crash",
    Timeout = "timeout",
    /// The code ran to its end, with the wrong output or exit status.
    WrongOutput = "wrong_output",
    /// The baseline differs from one run to the next.
    Unrepeatable = "unrepeatable",
    /// The code could not be counted, modelled or timed.
    NoFigure = "no_figure",
    /// The two sides were not built from the same files and tools.
    InputsChanged = "inputs_changed",
    /// It passed one of an agent's limits.
    Limit = "limit",
    /// The agents that had the work are gone.
    Lost = "lost",
    /// Another tool says that it failed.
    Reported = "reported",
});

/// What went wrong, as the code that meets it knows it: not yet on which side, or at which stage.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub kind: FailureKind,
    pub message: String,
    /// A shell command that shows it again.
    pub reproduce: Option<String>,
}

impl Fault {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), reproduce: None }
    }

    pub fn tool(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Tool, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Unsupported, message)
    }

    pub fn no_figure(message: impl Into<String>) -> Self {
        Self::new(FailureKind::NoFigure, message)
    }

    #[must_use]
    pub fn shown_by(self, command: String) -> Self {
        Self { reproduce: Some(command), ..self }
    }

    /// Puts "WORDS: " before the message.
    #[must_use]
    pub fn within(self, words: &str) -> Self {
        Self { message: format!("{words}: {}", self.message), ..self }
    }

    pub fn of(self, side: Side, stage: Stage) -> Failure {
        Failure { side: Some(side), stage, fault: self }
    }

    pub fn of_neither_side(self, stage: Stage) -> Failure {
        Failure { side: None, stage, fault: self }
    }
}

/// Why a comparison is `wrong` or `failed`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", fault.message)]
pub struct Failure {
    /// The side that failed, if it was one of them.
    pub side: Option<Side>,
    pub stage: Stage,
    pub fault: Fault,
}

impl Failure {
    pub fn first_line(&self) -> &str {
        self.fault.message.lines().next().unwrap_or_default()
    }

    /// The variant's own code gave other outputs, or did not run to its end.
    pub fn is_a_miscompile(&self) -> bool {
        use FailureKind::{
            Crash, InputsChanged, Limit, Lost, NoFigure, Reported, Timeout, Tool, Unrepeatable, Unsupported,
            WrongOutput,
        };
        let code_misbehaved = match self.fault.kind {
            Crash | Timeout | WrongOutput => true,
            Tool | Unsupported | Unrepeatable | NoFigure | InputsChanged | Limit | Lost | Reported => false,
        };
        code_misbehaved && self.side == Some(Side::Variant)
    }
}
