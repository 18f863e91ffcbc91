use anyhow::Result;
use payoff_model::regression::{Regression, Triage};
use payoff_proto::v1::{RegressionRequest, TriageRequest};

use crate::args::common::Format;
use crate::args::reading::{RegressionsArgs, TriageAction};
use crate::output;
use crate::render::document::{Block, Document, Table, Text};

fn row(regression: &Regression) -> [Text; 9] {
    let worst = regression.affected.first().map(|worst| format!("{} {}", worst.harm, worst.line.evidence));
    [
        regression.id.to_string().into(),
        Text::code(&regression.series),
        Text::code(&regression.from) + " to " + Text::code(&regression.to),
        worst.unwrap_or_else(|| "-".into()).into(),
        Text::code(regression.kernels.join(", ")),
        Text::code(regression.targets.join(", ")),
        regression.lines.to_string().into(),
        regression.state.as_str().into(),
        Text::code(regression.bug.as_deref().unwrap_or_default()),
    ]
}

pub async fn regressions(args: RegressionsArgs) -> Result<()> {
    if let Some((action, id)) = args.action.zip(args.id) {
        let state = match action {
            TriageAction::Acknowledge => Some(Triage::Acknowledged),
            TriageAction::Mute => Some(Triage::Muted),
            TriageAction::Close => Some(Triage::Closed),
            TriageAction::Reopen => Some(Triage::Open),
            TriageAction::Link => None,
        };
        let source = args.source.open().await?;
        source
            .triage(TriageRequest {
                id,
                state: state.map(|state| state.to_string()),
                bug: args.bug,
                reason: args.reason,
            })
            .await?;
    }
    let request = RegressionRequest { id: args.id, series: args.series.unwrap_or_default(), all: args.all };
    let regressions = args.source.read_or_default(async |client| client.regressions(request).await).await?;
    if args.format == Format::Json {
        return output::print(output::json(&regressions)?);
    }
    if regressions.is_empty() {
        eprintln!("No regression is open. Sweeps that carry --series and --revision are tracked.");
    }
    let mut table = Table::new(
        &["id", "series", "revisions", "worst cost", "kernels", "targets", "lines", "state", "bug"],
        &[0, 6],
    );
    for regression in &regressions {
        table.push(row(regression));
    }
    let causes = regressions.iter().filter_map(|each| Some((each.id, each.cause_of_state()?)));
    let notes = causes
        .map(|(id, event)| Block::Note(Text::from(format!("{id} was ")) + Text::code(event.to_string())));
    output::print(Document([Block::Table(table)].into_iter().chain(notes).collect()).render(args.format)?)
}
