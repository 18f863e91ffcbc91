use std::path::PathBuf;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use payoff_agent::home;
use payoff_model::text::unknown;

use crate::args::{Format, StudiesArgs};
use crate::render::document::{Block, Document, Table, Text};

static STUDIES: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../studies");

fn name_of<'a>(study: &'a Dir<'_>) -> &'a str {
    study.path().to_str().unwrap_or_default()
}

fn find(name: &str) -> Result<&'static Dir<'static>> {
    let study = STUDIES.dirs().find(|study| name_of(study) == name);
    study.with_context(|| unknown("study", name, &STUDIES.dirs().map(name_of).collect::<Vec<_>>()))
}

/// Unpacks a study, and returns the path of its sweep file.
pub fn sweep_file(name: &str, quick: bool) -> Result<PathBuf> {
    Ok(home::cache()?.unpack(find(name)?)?.join(if quick { "quick.toml" } else { "sweep.toml" }))
}

/// A study's question is the comment on the first line of its sweep file.
fn question<'a>(study: &'a Dir<'_>) -> Option<&'a str> {
    study.get_file(study.path().join("sweep.toml"))?.contents_utf8()?.lines().next()?.strip_prefix("# ")
}

pub fn studies(args: &StudiesArgs) -> Result<()> {
    if let Some(name) = &args.copy {
        return super::init::write_sweep(find(name)?, name.as_ref());
    }
    let mut table = Table::new(&["study", "question"], &[]);
    for study in STUDIES.dirs() {
        table.push([Text::code(name_of(study)), question(study).unwrap_or_default().into()]);
    }
    let advice =
        Block::Note("Run one with `payoff run --study NAME`, and add --quick for its short form.".into());
    crate::print(Document(vec![Block::Table(table), advice]).render(Format::Table)?)
}
