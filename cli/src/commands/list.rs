use anyhow::Result;
use payoff_model::finding::Verdict;
use payoff_proto::v1::SweepSummary;

use crate::args::common::Format;
use crate::args::reading::ListArgs;
use crate::output;
use crate::render::document::{Block, Document, Table, Text};

/// How many comparisons have each verdict, in a fixed order.
fn tallies(sweep: &SweepSummary) -> indexmap::IndexMap<&'static str, u64> {
    let names = Verdict::ALL.iter().map(|verdict| verdict.as_str()).chain(["unfinished"]);
    names.filter_map(|name| Some((name, *sweep.verdicts.get(name)?))).collect()
}

pub async fn list(args: ListArgs) -> Result<()> {
    let sweeps = args.source.read_or_default(async |client| client.list(args.limit).await).await?;
    if args.format == Format::Json {
        let entry = |sweep: &SweepSummary| {
            let SweepSummary { id, name, state, started, comparisons, .. } = sweep;
            let verdicts = tallies(sweep);
            serde_json::json!({ "sweep": id, "name": name, "state": state, "started": started, "comparisons": comparisons, "verdicts": verdicts })
        };
        return output::print(output::json(&sweeps.iter().map(entry).collect::<Vec<_>>())?);
    }
    if sweeps.is_empty() {
        eprintln!("No sweep has been recorded yet. `payoff init` writes one to run.");
    }
    let mut table = Table::new(&["sweep", "name", "started", "state", "verdicts"], &[0]);
    for sweep in &sweeps {
        let verdicts: Vec<_> = tallies(sweep).iter().map(|(name, count)| format!("{count} {name}")).collect();
        let (started, state) = (sweep.started.as_str(), sweep.state.as_str());
        table.push([
            sweep.id.to_string().into(),
            Text::code(&sweep.name),
            started.into(),
            state.into(),
            verdicts.join(", ").into(),
        ]);
    }
    output::print(Document(vec![Block::Table(table)]).render(args.format)?)
}
