//! Fetches an executable that an agent ran, for perf or for a reproducer.

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use payoff_agent::run::qemu::Qemu;
use payoff_client::client::{Client, Detail};
use payoff_host::home;
use payoff_model::param;
use payoff_model::report::{Comparison, Report, SweepRef};
use payoff_model::target::Target;
use payoff_model::text::unknown;
use payoff_toolchain::bundle::Unpacked;
use payoff_toolchain::hand_over::{HandedOver, temporary_folder};

use crate::args::executable::{ExecutableArgs, Wanted};
use crate::output;

/// A comparison, and 0 for its baseline or 1 for its variant.
type SideOf<'a> = (&'a Comparison, usize);

fn find_side<'a>(report: &'a Report, args: &ExecutableArgs) -> Result<SideOf<'a>> {
    type Name = fn(SideOf<'_>) -> &str;
    let choices: [(&str, &Option<String>, Name); 3] = [
        ("kernel", &args.kernel, |(comparison, _)| &comparison.kernel),
        ("target", &args.target, |(comparison, _)| &comparison.target),
        ("variant", &args.variant, |(comparison, side)| [&comparison.baseline, &comparison.variant][side]),
    ];
    let mut sides = Vec::from_iter(report.comparisons.iter().flat_map(|each| [(each, 0), (each, 1)]));
    ensure!(!sides.is_empty(), "no comparison of this sweep has finished");
    for (what, wanted, name_of) in choices {
        let names = Vec::from_iter(IndexSet::<_>::from_iter(sides.iter().copied().map(name_of)));
        match wanted {
            Some(wanted) if !names.contains(&wanted.as_str()) => bail!(unknown(what, wanted, &names)),
            Some(wanted) => sides.retain(|&side| name_of(side) == wanted),
            None if names.len() > 1 => bail!("say which {what} with --{what}: {}", names.join(", ")),
            None => {}
        }
    }
    let points = |sides: &[SideOf<'_>]| {
        IndexSet::<_>::from_iter(sides.iter().map(|side| param::describe(&side.0.params)))
    };
    let examples = Vec::from_iter(points(&sides).into_iter().take(20)).join(", ");
    ensure!(args.params.is_empty() || !examples.is_empty(), "it has no parameters, so leave out --param");
    for (name, wanted) in &args.params {
        sides.retain(|side| side.0.params.get(name).is_some_and(|value| value.to_string() == *wanted));
    }
    ensure!(points(&sides).len() == 1, "name one point with --param, such as: {examples}");
    Ok(sides[0])
}

async fn hand_over(farm: &Client, sweep: SweepRef, args: &ExecutableArgs) -> Result<HandedOver> {
    let report = farm.report(sweep, Detail::Findings).await?;
    let (sweep, (comparison, side)) = (&report.origin.runnable()?.sweep, find_side(&report, args)?);
    let workload = sweep.workloads.iter().find(|workload| workload.name == comparison.kernel);
    let program = workload.and_then(|workload| workload.kind.program());
    let script = &program
        .with_context(|| format!("`{}` is a kernel, which only runs under payoff", comparison.kernel))?
        .script;
    let executables = &report.builds_of(comparison)[side].context("that build failed")?.executables;
    let build = Unpacked::new(executables, &farm.connection.download(&executables.bundle).await?)?;
    let folder = args.out.clone().map_or_else(temporary_folder, Ok)?;
    let handed = HandedOver::new(&build, script, &folder)?;
    let target =
        report.targets.iter().find(|target| target.name == comparison.target).context("it has no target")?;
    let (advice, tool) = if target.method.uses_qemu_user() {
        let cpu = comparison.finding.emulator.as_ref().and_then(|emulator| emulator.split_once(" -cpu "));
        let qemu = Target::try_from(target.clone()).ok().and_then(|target| Qemu::find(target.arch).ok());
        let qemu = qemu.map_or(format!("qemu-{}", target.arch), |qemu| qemu.program.display().to_string());
        ("Run it with", [qemu.as_str(), "-cpu", cpu.map_or("max", |(_, cpu)| cpu)].map(str::to_owned))
    } else {
        ("Profile it with", ["perf", "record", "--"].map(str::to_owned))
    };
    eprintln!("{advice}:\n  {}", handed.command(script, &comparison.params, &tool));
    Ok(handed)
}

pub async fn executable(args: ExecutableArgs) -> Result<()> {
    let farm = args.source.open().await?;
    let path = match &args.wanted {
        Wanted::Of(sweep) => hand_over(&farm, *sweep, &args).await?.executable,
        Wanted::At(pieces) => {
            let names_a_side = [&args.kernel, &args.variant, &args.target].iter().any(|name| name.is_some());
            ensure!(
                !names_a_side && args.params.is_empty() && args.out.is_none(),
                "BUNDLE:START:SIZE names one executable, so it takes no --kernel, --variant, --target, --param or --out"
            );
            Unpacked::new(pieces, &farm.connection.download(&pieces.bundle).await?)?
                .save(1, &home::cache()?)?
        }
    };
    drop(farm);
    output::print(format!("{}\n", path.display()))
}
