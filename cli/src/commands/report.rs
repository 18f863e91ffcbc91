//! Writes a sweep as one page, or one of its plots.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use payoff_client::client::Detail;
use payoff_dashboards::standalone::{self, Image};
use payoff_dashboards::view::{HELD, View};
use payoff_model::report::SweepRef;

use crate::args::reading::ReportArgs;

pub async fn report(args: ReportArgs) -> Result<()> {
    let name = args.out.display().to_string();
    let image = Image::of(&name).map(|(_, image)| image);
    let is_a_page = args
        .out
        .extension()
        .is_none_or(|given| ["html", "htm"].iter().any(|known| given.eq_ignore_ascii_case(known)));
    ensure!(
        image.is_some() || is_a_page,
        "cannot write {name}: a report ends in .html, and a plot in .svg or .png"
    );
    ensure!(image.is_some() || args.plot.is_none(), "a plot is written to a file that ends in .svg or .png");
    let chosen = [
        ("kernel", args.kernel),
        ("variant", args.variant),
        ("target", args.target),
        ("x", args.x),
        ("y", args.y),
    ];
    let chosen = chosen.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    let view = View(
        chosen.chain(args.params.into_iter().map(|(name, value)| (format!("{HELD}{name}"), value))).collect(),
    );

    let source = args.source.open().await?;
    let mut report = source.report(args.sweep, Detail::Findings).await?;
    // Hot blocks come with the samples, of which a sweep of kernels has too many to fetch for nothing.
    if image.is_none() && report.comparisons.iter().any(|each| each.finding.breakdown.is_some()) {
        report = source.report(SweepRef::Id(report.sweep), Detail::WithSamples).await?;
    }
    view.check(&report)?;
    let policy = args.policy.as_deref().map(payoff_host::user_file::read_policy).transpose()?;
    let choices = policy
        .map(|policy| payoff_analysis::policy::cases::choices(&policy, &report))
        .transpose()?
        .unwrap_or_default();
    let content = if let Some(image) = image {
        let plot = args.plot.as_deref().unwrap_or_else(|| standalone::usual_plot(&report));
        standalone::plot(&report, &view, &choices, plot, image)?
    } else {
        let mut artifacts = HashMap::new();
        for hash in standalone::artifacts(&report, &view)? {
            match source.connection.download(&hash).await {
                Err(status) if status.code() == tonic::Code::NotFound => {}
                content => drop(artifacts.insert(hash, content?)),
            }
        }
        standalone::page(&report, &view, &choices, &artifacts)?.into_bytes()
    };
    payoff_host::whole_file::write(&args.out, content)
}
