//! Hands out the sweeps that ship with payoff.

use std::path::Path;

use anyhow::Result;
use payoff_model::text::shell_line;
use payoff_sweep_file::shipped::ShippedSweep;

use crate::args::common::Format;
use crate::args::tools::StudiesArgs;
use crate::output;
use crate::render::document::{Block, Document, Table, Text};

fn copy(sweep: ShippedSweep, folder: &Path) -> Result<()> {
    let (files, path) = (sweep.copy_to(folder)?, folder.join("sweep.toml").display().to_string());
    output::print(format!("Wrote {files} files. Next: payoff run {}\n", shell_line([&path])))
}

pub fn init(folder: &Path) -> Result<()> {
    copy(ShippedSweep::starter(), folder)
}

pub fn studies(args: &StudiesArgs) -> Result<()> {
    if let Some(name) = &args.copy {
        return copy(ShippedSweep::study(name)?, name.as_ref());
    }
    let mut table = Table::new(&["study", "question"], &[]);
    for study in ShippedSweep::studies() {
        table.push([Text::code(study.name()), study.question().unwrap_or_default().into()]);
    }
    let advice =
        Block::Note("Run one with `payoff run --study NAME`, and add --quick for its short form.".into());
    output::print(Document(vec![Block::Table(table), advice]).render(Format::Table)?)
}
