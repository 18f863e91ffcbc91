//! `payoff bisect`: finds the compiler, commit or pass behind a comparison that is slower or wrong.

mod passes;
mod revisions;
mod trial;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use payoff_model::param;
use payoff_model::report::{Comparison, Report};
use payoff_model::run::Verdict;
use payoff_model::sweep::Evidence;
use similar::TextDiff;

use self::trial::Hunt;
use crate::args::bisect::BisectArgs;

const MOST_DIFF_LINES: usize = 200;

struct Conclusion {
    /// The search came down to one suspect.
    is_single: bool,
    text: String,
}

/// Empty if the code is the same.
fn diff(names: [&str; 2], texts: [&str; 2]) -> String {
    let [before, after] = texts.map(payoff_model::text::code_lines);
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(10)).diff_slices(&before, &after);
    let text = diff.unified_diff().header(names[0], names[1]).to_string();
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    if lines.len() > MOST_DIFF_LINES {
        let more = lines.split_off(MOST_DIFF_LINES).len();
        lines.push(format!("[{more} more lines]"));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn worst<'a>(report: &'a Report, args: &BisectArgs) -> Result<&'a Comparison> {
    let is_chosen = |each: &&Comparison| {
        let names =
            [(&args.kernel, &each.kernel), (&args.variant, &each.variant), (&args.target, &each.target)];
        names.iter().all(|(wanted, name)| wanted.as_ref().is_none_or(|wanted| wanted == *name))
            && args
                .params
                .iter()
                .all(|(name, value)| each.params.get(name).is_some_and(|own| own.to_string() == *value))
    };
    let chosen: Vec<_> = report.comparisons.iter().filter(is_chosen).collect();
    ensure!(!chosen.is_empty(), "sweep {} has no such comparison", report.sweep);
    ensure!(
        chosen[0].evidence != Evidence::Imported,
        "sweep {} was imported, so it cannot be built again",
        report.sweep
    );
    let severity = |each: &Comparison| {
        if each.finding.shows_a_miscompile() { 0.0 } else { each.finding.high.unwrap_or(1.0) }
    };
    let bad = chosen
        .into_iter()
        .filter(|each| each.finding.shows_a_miscompile() || each.finding.verdict == Verdict::Slower);
    bad.min_by(|one, other| severity(one).total_cmp(&severity(other)))
        .with_context(|| format!("nothing chosen in sweep {} is slower or wrong, or crashes", report.sweep))
}

pub async fn bisect(args: BisectArgs) -> Result<ExitCode> {
    let source = args.source.open().await?;
    let mut report = source.client.report(args.sweep.0, false).await?;
    // A step stands for the sweep that it searches.
    if let Some(origin) = report.plan.bisects {
        report = source.client.report(Some(origin), false).await?;
    }
    let comparison = worst(&report, &args)?;
    let Comparison { kernel, variant, target, params, evidence, finding, .. } = comparison;
    let subject = format!("{kernel} {} on {target} ({evidence})", param::describe(params)).replace("  ", " ");
    eprintln!("sweep {}: {variant} is {} for {subject}", report.sweep, finding.verdict);

    let remote = args.source.is_remote().then(|| source.client.clone());
    let mut hunt = Hunt::open(&report, comparison, &args, remote)?;
    let conclusion = if args.git.is_none() && args.toolchains.is_empty() {
        passes::search(&mut hunt).await?
    } else {
        revisions::search(&mut hunt, &args).await?
    };
    hunt.close()?;
    drop(source);
    crate::print(format!("{subject}\n{}", conclusion.text))?;
    Ok(ExitCode::from(u8::from(!conclusion.is_single)))
}
