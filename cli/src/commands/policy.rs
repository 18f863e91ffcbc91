use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use payoff_analysis::policy::cases::{self, Case};
use payoff_analysis::policy::{check, cpp, evaluate, learn, second_opinion};
use payoff_client::client::Detail;
use payoff_client::farm::Session;
use payoff_host::user_file::read_policy;
use payoff_model::policy::{FeatureSource, Policy, Topic};
use payoff_model::report::Report;
use serde::Serialize;

use super::gate::NOT_ENOUGH_EVIDENCE;
use crate::args::common::Format;
use crate::args::deciding::{Learning, PolicyCommand, Recorded};
use crate::render::document::Document;
use crate::{output, render};

impl Recorded {
    async fn load(&self) -> Result<(Session, Vec<Report>)> {
        let (source, mut reports) = (self.source.open().await?, Vec::new());
        for sweep in &self.sweeps {
            let report = source.report(*sweep, Detail::Findings).await?;
            ensure!(
                report.unfinished == 0,
                "sweep {} is {}, and the points that it lacks may be the losses",
                report.sweep,
                report.state
            );
            reports.push(report);
        }
        Ok((source, reports))
    }

    fn print(&self, value: &impl Serialize, document: &Document) -> Result<()> {
        output::print(if self.format == Format::Json {
            output::json(value)?
        } else {
            document.render(self.format)?
        })
    }
}

fn topics<'a>(reports: &'a [Report], learning: &Learning) -> Result<cases::Topics<'a>> {
    cases::by_best_features(
        reports,
        if learning.by_params { FeatureSource::Parameters } else { FeatureSource::Compiler },
    )
}

async fn learn(out: &Path, learning: &Learning, recorded: &Recorded) -> Result<()> {
    let ((source, reports), cap) = (recorded.load().await?, learning.max_slowdown);
    let decide = |(topic, cases): (&Topic, &Vec<Case<'_>>)| {
        learn::learn(topic, &cases.iter().collect::<Vec<_>>(), cap)
    };
    let topics = topics(&reports, learning)?;
    let policy = Policy::new(cap, topics.iter().map(decide).collect());
    ensure!(
        !policy.decisions.is_empty(),
        "there is nothing to learn from: no variant of these sweeps changed any code that ran"
    );
    payoff_host::whole_file::write(out, output::json(&policy)?)?;
    if let Err(error) =
        source.record_policy(&policy, reports.iter().map(|report| report.sweep).collect()).await
    {
        eprintln!("The dashboards will not show this policy: {error:#}");
    }
    recorded.print(&policy, &render::policy::rules(&policy))?;
    render::policy::warn_if_counted(&policy, None);
    for warning in second_opinion::warnings(&policy, &topics) {
        eprintln!("warning: {warning}");
    }
    Ok(())
}

async fn eval(file: Option<&Path>, learning: &Learning, recorded: &Recorded) -> Result<()> {
    let (policy, (_, reports)) = (file.map(read_policy).transpose()?, recorded.load().await?);
    let cap = policy.as_ref().map_or(learning.max_slowdown, |policy| policy.max_slowdown);
    let evaluations: Vec<_> = match &policy {
        Some(policy) => cases::by_decision(policy, &reports)?
            .iter()
            .flat_map(|(decision, topics)| {
                topics.iter().flat_map(|(topic, cases)| evaluate::evaluate(topic, cases, Some(decision), cap))
            })
            .collect(),
        None => topics(&reports, learning)?
            .iter()
            .flat_map(|(topic, cases)| evaluate::evaluate(topic, cases, None, cap))
            .collect(),
    };
    ensure!(
        !evaluations.is_empty(),
        "no kernel can be left out of learning: that takes two sources, or with --policy, a kernel that it has not seen on a core that it has"
    );
    recorded.print(&evaluations, &render::policy::evaluations(&evaluations, cap))
}

async fn check(file: &Path, recorded: &Recorded) -> Result<ExitCode> {
    let (policy, (_, reports)) = (read_policy(file)?, recorded.load().await?);
    let checks: Vec<_> = cases::by_decision(&policy, &reports)?
        .into_iter()
        .flat_map(|(decision, topics)| {
            check::check(decision, &Vec::from_iter(topics.into_values().flatten()), policy.max_slowdown)
        })
        .collect();
    recorded.print(&checks, &render::policy::checks(&checks))?;
    render::policy::warn_if_counted(&policy, None);
    Ok(match checks.iter().any(|check| !check.contradictions.is_empty()) {
        true => ExitCode::FAILURE,
        false if checks.iter().all(|check| check.points == 0) => ExitCode::from(NOT_ENOUGH_EVIDENCE),
        false => ExitCode::SUCCESS,
    })
}

pub async fn policy(command: PolicyCommand) -> Result<ExitCode> {
    match command {
        PolicyCommand::Learn { out, learning, recorded } => learn(&out, &learning, &recorded).await?,
        PolicyCommand::Eval { policy, learning, recorded } => {
            eval(policy.as_deref(), &learning, &recorded).await?;
        }
        PolicyCommand::Check { policy, recorded } => return check(&policy, &recorded).await,
        PolicyCommand::Export { policy } => {
            let policy = read_policy(&policy)?;
            render::policy::warn_if_counted(&policy, None);
            output::print(cpp::export(&policy)?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
