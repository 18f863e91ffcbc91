use axum::extract::State;
use maud::{Markup, html};
use payoff_coordinator::listing::{Backlog, FleetStatus};
use payoff_model::figures;
use payoff_model::fleet::AgentRecord;
use payoff_model::report::MachineRecord;

use super::sweeps::progress;
use crate::reply::Reply;
use crate::{Farm, html};

fn backlog(Backlog { sweep, jobs_running, waiting }: &Backlog) -> Markup {
    html! { tr {
        td { a href={ "/sweeps/" (sweep.sweep) } { (sweep.name) } }
        td { (sweep.submitter.as_deref().unwrap_or("local")) }
        td { (progress(sweep.done(), sweep.comparisons())) }
        td.number { (jobs_running) }
        td.wraps { (waiting.join("; ")) }
    } }
}

fn calibration(record: &MachineRecord) -> Markup {
    html! { @if let Some(calibration) = &record.calibration { tr {
        td { (record.machine.hostname) } td { (record.machine.core) }
        td { (calibration.false_alarms) } td { (calibration.padded_false_alarms) } td { (calibration.coverage) }
        td.number { (html::or_dash(calibration.smallest_detectable.map(figures::percent))) }
        td { a href={ "/sweeps/" (calibration.sweep) } { (calibration.sweep) } }
    } } }
}

pub async fn page(State(farm): Farm) -> Reply {
    let FleetStatus { agents, calibrated, queue } = farm.fleet_status().await?;
    let content = html! {
        h1 { "Fleet" }
        div #live data-live {
            h2 { "Queue" }
            @if queue.is_empty() { p.quiet { "No sweep is running." } } @else {
                (html::table(["sweep", "by", "done", " jobs running", "waiting for"], &html! { @for each in &queue { (backlog(each)) } }))
            }
            h2 { "Agents" }
            @if agents.is_empty() { p.empty { "No agent has joined. " code { "payoff-agent" } " joins one." } } @else {
                (html::table(AgentRecord::HEADINGS, &html! { @for agent in &agents { tr { @for cell in agent.cells() { td { (cell) } } } } }))
            }
            h2 { "Calibration" }
            @if calibrated.is_empty() { p.quiet { "No machine has been calibrated. " code { "payoff calibrate" } " tests one's verdicts." } } @else {
                (html::table(
                    ["host", "core", "false alarms", "behind padding", "interval coverage", " smallest change found", "sweep"],
                    &html! { @for record in &calibrated { (calibration(record)) } },
                ))
            }
        }
    };
    Ok(html::page("Fleet", "/fleet", &content))
}
