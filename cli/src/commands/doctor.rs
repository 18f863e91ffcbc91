use std::process::ExitCode;

use anyhow::Result;

use crate::args::common::Format;
use crate::output;
use crate::render::document::{Block, Document, Table};

/// Exits with 1 if no sweep could run.
pub fn doctor() -> Result<ExitCode> {
    let checks = payoff_client::doctor::examine()?;
    let mut table = Table::new(&["", "what", "found"], &[]);
    let mut mends = Vec::new();
    for check in &checks {
        let (Ok(found) | Err(found)) = &check.finding;
        table.push([
            if check.finding.is_ok() { "ok" } else { "LACKS" }.into(),
            check.subject.as_str().into(),
            found.as_str().into(),
        ]);
        mends.extend(
            check
                .finding
                .is_err()
                .then(|| Block::Note(format!("To mend {}: {}", check.subject, check.mend).into())),
        );
    }
    output::print(Document([Block::Table(table)].into_iter().chain(mends).collect()).render(Format::Table)?)?;
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.essential && check.finding.is_err()))))
}
