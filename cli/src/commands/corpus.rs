//! Lists the real programs that ship with payoff, and downloads them ahead of their use.

use anyhow::Result;
use payoff_corpus::{CorpusProgram, Manifest};
use payoff_host::home;
use payoff_model::text::count;

use crate::args::common::Format;
use crate::args::tools::CorpusArgs;
use crate::output;
use crate::render::document::{Block, Document, Table, Text};

fn download(programs: &[CorpusProgram]) -> Result<()> {
    let cache = home::cache()?;
    for program in programs {
        program.unpack(&cache, &|line| eprintln!("{line}"))?;
    }
    eprintln!("The cache holds the sources of {}.", count(programs.len(), "program"));
    Ok(())
}

fn json(program: &CorpusProgram) -> serde_json::Value {
    let Manifest { kind, project, authors, licence, workload, origin, .. } = &program.manifest;
    serde_json::json!({
        "name": program.name,
        "kind": kind.to_string(),
        "project": project,
        "authors": authors,
        "licence": licence,
        "workload": workload,
        "crate": { "name": origin.name, "version": origin.version, "sha256": origin.sha256 },
    })
}

fn table(programs: &[CorpusProgram]) -> Table {
    let mut table = Table::new(&["program", "kind", "project", "crate", "licence", "workload"], &[]);
    for program in programs {
        let Manifest { kind, project, licence, workload, origin, .. } = &program.manifest;
        let words = [&kind.to_string(), project, &origin.to_string(), licence, workload]
            .map(|text| text.clone().into());
        table.push([Text::code(program.name)].into_iter().chain(words));
    }
    table
}

pub fn corpus(args: &CorpusArgs) -> Result<()> {
    let programs = match &args.names[..] {
        [] => CorpusProgram::all(),
        names => names.iter().map(|name| CorpusProgram::named(name)).collect::<Result<_>>()?,
    };
    if args.download {
        download(&programs)?;
    }
    match args.format {
        Format::Json => output::print(output::json(&Vec::from_iter(programs.iter().map(json)))?),
        format => output::print(Document(vec![Block::Table(table(&programs))]).render(format)?),
    }
}
