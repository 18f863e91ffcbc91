/// How one part of the self-test went, with what was seen.
pub enum Outcome {
    Passed(String),
    /// The agent can work without it.
    Lacks(String),
    Failed(String),
}

impl Outcome {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed(_))
    }

    pub fn line(&self, subject: &str) -> String {
        let (status, words) = match self {
            Self::Passed(words) => ("ok", words),
            Self::Lacks(words) => ("LACKS", words),
            Self::Failed(words) => ("FAILS", words),
        };
        format!("{status:<6} {subject:<11} {words}")
    }
}
