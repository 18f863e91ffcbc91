use anyhow::{Context, Result, bail, ensure};
use payoff_model::build::{BuildOutcome, Built};
use payoff_model::param;
use payoff_model::report::{Build, Report};
use payoff_model::text::unknown;
use payoff_toolchain::build::deferred;

use crate::args::reading::ShowArgs;
use crate::{output, render};

fn find_build<'a>(report: &'a Report, args: &ShowArgs) -> Result<&'a Built> {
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
    if report.origin.is_profile_guided() {
        let points: Vec<_> =
            builds.iter().flat_map(|build| &build.params).take(20).map(param::describe).collect();
        builds.retain(|build| {
            let value = |name| Some(build.params.as_ref()?.get(name)?.to_string());
            args.params.iter().all(|(name, wanted)| value(name).as_ref() == Some(wanted))
        });
        ensure!(
            builds.len() == 1 || points.is_empty(),
            "each point has its own build; name one with --param, such as: {}",
            points.join(", ")
        );
    }
    match &builds.first().context("no build of this sweep has finished")?.outcome {
        BuildOutcome::Built(built) => Ok(built),
        BuildOutcome::Failed(failure) => bail!("that build failed: {failure}"),
    }
}

pub async fn show(args: ShowArgs) -> Result<()> {
    let farm = args.source.open().await?;
    let report = farm.report(args.sweep, args.output.detail()).await?;
    let content = match args.artifact {
        Some(&kind) => {
            let built = find_build(&report, &args)?;
            match built.artifacts.get(&kind) {
                Some(hash) => farm.connection.download(hash).await?,
                None => deferred::listing(built, kind, usize::MAX)?
                    .with_context(|| format!("that build, by {}, has no {kind}", built.toolchain.version))?,
            }
        }
        None => render::report(&report, &args.output)?.into_bytes(),
    };
    drop(farm);
    output::print(content)
}
