//! How this library tells a person what is going on. It prints nothing itself.

use payoff_proto::v1::Progress;

pub trait Observer {
    /// One line, about a step or a decision.
    fn note(&self, line: &str);

    /// Returns what is given each report of a sweep's progress. It is dropped when the wait ends.
    fn follow(&self, sweep: i64) -> Box<dyn Fn(&Progress)>;
}
