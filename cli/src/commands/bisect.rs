use std::process::ExitCode;

use anyhow::Result;
use payoff_bisect::Earlier;
use payoff_client::client::Detail;
use payoff_model::origin::Origin;
use payoff_model::param;
use payoff_model::report::{Comparison, SweepRef};

use crate::args::bisect::BisectArgs;
use crate::output;
use crate::progress::Terminal;

pub async fn bisect(args: BisectArgs) -> Result<ExitCode> {
    let farm = args.source.farm()?;
    let session = farm.connect().await?;
    let mut report = session.whole_report(args.sweep).await?;
    // A step stands for the sweep that it searches.
    if let Origin::BisectionStep { of, .. } = report.origin {
        report = session.report(SweepRef::Id(of), Detail::Findings).await?;
    }
    let comparison = args.selection().choose(&report)?;
    let Comparison { kernel, variant, target, params, evidence, finding, .. } = comparison;
    let subject = format!("{kernel} {} on {target} ({evidence})", param::describe(params)).replace("  ", " ");
    eprintln!(
        "sweep {}: {variant} {} for {subject}",
        report.sweep,
        payoff_bisect::predicate(finding, *evidence)
    );
    let earlier = if args.restart { Earlier::Forget } else { Earlier::Resume };
    let conclusion =
        Box::pin(payoff_bisect::bisect(&report, comparison, &args.candidates(), earlier, &farm, &Terminal))
            .await?;
    drop(session);
    output::print(format!("{subject}\n{}", conclusion.text))?;
    Ok(ExitCode::from(u8::from(!conclusion.is_single)))
}
