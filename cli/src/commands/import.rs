use std::path::Path;

use anyhow::{Context, Result};
use payoff_exchange::import::{Loaded, Overrides, load};
use payoff_model::text::count;

use crate::args::exchange::ImportArgs;
use crate::output;

pub async fn import(args: ImportArgs) -> Result<()> {
    let overrides =
        Overrides { series: args.series, revision: args.revision, machine: args.machine, arch: args.arch };
    let load = |path: &Path| {
        load(path, &overrides).with_context(|| format!("nothing was imported: {}", path.display()))
    };
    let mut imports = Vec::new();
    for path in &args.files {
        let Loaded { import, notes } = load(path)?;
        for note in notes {
            eprintln!("{}: {note}", path.display());
        }
        imports.push(import);
    }
    let session = args.source.farm()?.connect_or_create().await?;
    let stored = session.import(&imports).await.map_err(|error| session.explain(error))?;
    for ((path, import), stored) in args.files.iter().zip(&imports).zip(stored) {
        let place = match &import.revision {
            Some(revision) => format!("at {revision} in the series {}", import.series),
            None => "in no history, since it has no revision (--revision gives one)".to_owned(),
        };
        let (state, results) =
            (if stored.is_new { "is now" } else { "was already" }, count(import.results.len(), "result"));
        output::print(format!("{} {state} sweep {}: {results}, {place}\n", path.display(), stored.sweep))?;
    }
    Ok(())
}
