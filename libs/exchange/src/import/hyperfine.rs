//! What hyperfine's `--export-json` writes.

use serde::Deserialize;

use super::parsed::{Parsed, SECOND_NS, failure, reading};

#[derive(Deserialize)]
pub struct Export {
    results: Vec<Timed>,
}

#[derive(Deserialize)]
struct Timed {
    command: String,
    times: Vec<Option<f64>>,
    /// Null for a run that a signal ended.
    #[serde(default)]
    exit_codes: Vec<Option<i64>>,
}

pub fn read(export: Export) -> Parsed {
    let result = |Timed { command, times, exit_codes }| {
        // A command may be a script, and a name is one line.
        let name = command.replace(['\n', '\r', '\t'], " ");
        match exit_codes.iter().find(|code| **code != Some(0)) {
            Some(Some(code)) => failure(&name, "time_ns", format!("a run exited with status {code}")),
            Some(None) => failure(&name, "time_ns", "a run was ended by a signal".into()),
            None => reading(&name, "time_ns", times, SECOND_NS),
        }
    };
    Parsed {
        tool: "hyperfine",
        results: export.results.into_iter().map(result).collect(),
        ..Parsed::default()
    }
}
