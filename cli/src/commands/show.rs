use anyhow::{Context, Result, bail};
use payoff_model::build::BuildOutcome;
use payoff_model::report::{Build, Report};
use payoff_model::text::unknown;

use crate::args::ShowArgs;
use crate::render;

/// The hash of a file that the one matching build kept.
fn find_artifact<'a>(report: &'a Report, args: &ShowArgs, kind: &str) -> Result<&'a str> {
    type Name = fn(&Build) -> &str;
    let choices: [(&str, &Option<String>, Name); 3] = [
        ("kernel", &args.kernel, |build| &build.kernel),
        ("target", &args.target, |build| &build.target),
        ("variant", &args.variant, |build| &build.variant),
    ];
    let mut builds: Vec<_> = report.builds.iter().collect();
    for (what, wanted, name_of) in choices {
        let names =
            Vec::from_iter(builds.iter().map(|build| name_of(build)).collect::<indexmap::IndexSet<_>>());
        match wanted {
            Some(wanted) if !names.contains(&wanted.as_str()) => bail!(unknown(what, wanted, &names)),
            Some(wanted) => builds.retain(|build| name_of(build) == wanted),
            None if names.len() > 1 => bail!("say which {what} with --{what}: {}", names.join(", ")),
            None => {}
        }
    }
    match &builds.first().context("no build of this sweep has finished")?.outcome {
        BuildOutcome::Built(built) => {
            built.artifacts.get(kind).map(String::as_str).with_context(|| format!("that build has no {kind}"))
        }
        BuildOutcome::Failed(failure) => bail!("that build failed: {failure}"),
    }
}

pub async fn show(args: ShowArgs) -> Result<()> {
    let farm = args.source.open().await?;
    let report = farm.client.report(args.sweep.0, args.output.samples).await?;
    let content = match &args.artifact {
        Some(kind) => farm.client.connection.download(find_artifact(&report, &args, kind)?).await?,
        None => render::report(&report, &args.output)?.into_bytes(),
    };
    drop(farm);
    crate::print(content)
}
