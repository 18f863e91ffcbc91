use axum::extract::State;
use maud::{Markup, html};
use payoff_coordinator::listing::{Backlog, FleetStatus};
use payoff_model::figures;
use payoff_model::fleet::AgentRecord;
use payoff_model::report::MachineRecord;

use super::lists;
use super::sweeps::progress;
use crate::reply::Reply;
use crate::{Farm, frame, html};

fn backlog(Backlog { sweep, jobs_running, waiting }: &Backlog) -> Markup {
    html! { tr {
        td.name { a href={ "/sweeps/" (sweep.sweep) } { (sweep.name) } }
        td data-label="by" { (sweep.submitter.as_deref().unwrap_or("local")) }
        td { (progress(sweep.done(), sweep.comparisons())) }
        td.number data-label="jobs running" { (jobs_running) }
        td.wraps { (waiting.join("; ")) }
    } }
}

fn agent(agent: &AgentRecord) -> Markup {
    let [name, state, others @ ..] = agent.cells();
    html! { tr {
        td.wraps { strong { (name) } } td { span.state { (state) } }
        @for (cell, heading) in others.iter().zip(&AgentRecord::HEADINGS[2..]) { td.wraps[cell.len() > 12] data-label=(heading) { (cell) } }
    } }
}

fn calibration(record: &MachineRecord) -> Markup {
    html! { @if let Some(calibration) = &record.calibration { tr {
        td.wraps { (record.machine.hostname) } td.name { (record.machine.core) }
        td data-label="false alarms" { (calibration.false_alarms) }
        td data-label="behind padding" { (calibration.padded_false_alarms) }
        td data-label="coverage" { (calibration.coverage) }
        td.number data-label="finds" { (html::or_dash(calibration.smallest_detectable.map(figures::percent))) }
        td data-label="sweep" { a href={ "/sweeps/" (calibration.sweep) } { (calibration.sweep) } }
    } } }
}

fn model_check(record: &MachineRecord) -> Markup {
    html! { @if let Some(check) = &record.model_check { tr {
        td.wraps { (record.machine.hostname) } td.wraps { (check.model) }
        td data-label="right sign" { (check.all.figure.right) }
        td data-label="wrong sign" { (check.all.figure.wrong) }
        td.number data-label="median error" { (html::or_dash(check.all.median_error.map(figures::percent))) }
    } } }
}

pub async fn page(State(farm): Farm) -> Reply {
    let FleetStatus { agents, calibrated, queue } = farm.fleet_status().await?;
    let content = html! {
        h1 { "Fleet" }
        div #live data-live {
            h2 { "Queue" }
            @if queue.is_empty() { p.quiet { "No sweep is running." } } @else {
                (lists::table(["sweep", "by", "done", " jobs running", "waiting for"], &html! { @for each in &queue { (backlog(each)) } }))
            }
            h2 { "Agents" }
            @if agents.is_empty() { p.empty { "No agent has joined. " code { "payoff-agent" } " joins one." } } @else {
                (lists::table(AgentRecord::HEADINGS, &html! { @for each in &agents { (agent(each)) } }))
            }
            h2 { "Calibration" }
            @if calibrated.iter().all(|record| record.calibration.is_none()) { p.quiet { "No machine has been calibrated. " code { "payoff calibrate" } " tests one's verdicts." } } @else {
                (lists::table(
                    ["host", "core", "false alarms", "behind padding", "interval coverage", " smallest change found", "sweep"],
                    &html! { @for record in &calibrated { (calibration(record)) } },
                ))
            }
            @if calibrated.iter().any(|record| record.model_check.is_some()) {
                h2 { "Models against their cores" }
                (lists::table(
                    ["host", "model", "right sign", "wrong sign", " median error"],
                    &html! { @for record in &calibrated { (model_check(record)) } },
                ))
            }
        }
    };
    Ok(frame::page("Fleet", "/fleet", &content))
}
