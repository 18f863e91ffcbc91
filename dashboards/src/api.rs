//! The pages' data as JSON. `docs/dashboards.md` lists the routes.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Extension, Json, Router};
use payoff_analysis::frame::Frame;
use payoff_analysis::headline::headlines;
use payoff_analysis::side_by_side::SideBySide;
use payoff_analysis::summary;
use payoff_coordinator::Coordinator;
use payoff_coordinator::access::Viewer;
use payoff_coordinator::history::{Decision, LineFilter, RegressionFilter};
use payoff_coordinator::listing::SweepFilter;
use payoff_model::finding::Verdict;
use payoff_model::regression::Triage;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Farm;
use crate::pages::{regressions, side_by_side, sweep};
use crate::reply::{Found, Problem, Reply};

const PAGE: u32 = 100;

#[allow(clippy::unnecessary_wraps, reason = "it gives each handler its error type")]
fn json(value: impl Serialize) -> Reply {
    Ok(Json(value).into_response())
}

async fn findings(State(farm): Farm, Path(which): Path<String>) -> Reply {
    let report = sweep::load(&farm, &which).await?;
    let frame = Frame::of(&report)?;
    json(json!({ "headlines": headlines(&report, &frame)?, "kernels": summary::digests(&report, &frame)? }))
}

async fn side_by_side(State(farm): Farm, Query(choice): Query<side_by_side::Choice>) -> Reply {
    #[derive(Serialize)]
    struct Unpaired<'a> {
        verdict: Verdict,
        sweeps: [Vec<i64>; 2],
        #[serde(flatten)]
        results: SideBySide<'a>,
    }
    let [base, head] = side_by_side::load(&farm, &choice, &farm.revisions(&choice.series).await?).await?;
    let sweeps = [&base, &head].map(|side| side.iter().map(|report| report.sweep).collect());
    json(Unpaired { verdict: Verdict::Unpaired, sweeps, results: SideBySide::of([&base, &head]) })
}

async fn artifact(State(farm): Farm, Path(hash): Path<String>) -> Reply {
    let content = farm.artifact(&hash, usize::MAX).await?.or_no("artifact")?;
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], content).into_response())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    state: Option<Triage>,
    reason: Option<String>,
    bug: Option<String>,
}

async fn triage(
    State(farm): Farm,
    Path(id): Path<i64>,
    viewer: Option<Extension<Viewer>>,
    Json(change): Json<Change>,
) -> Reply {
    let Change { state, reason, bug } = change;
    farm.triage(id, &Decision { state, reason, bug, lines_seen: None }, viewer.map(|viewer| viewer.0))
        .await?;
    json(regressions::load(&farm, id).await?)
}

pub fn routes() -> Router<Arc<Coordinator>> {
    let sweeps =
        async |State(farm): Farm, Query(filter): Query<SweepFilter>| json(farm.list(&filter, PAGE).await?);
    let sweep = async |State(farm): Farm, Path(which): Path<String>| json(sweep::load(&farm, &which).await?);
    let comparison =
        async |State(farm): Farm, Path(id): Path<i64>| json(farm.comparison(id).await?.or_no("comparison")?);
    let lines =
        async |State(farm): Farm, Query(filter): Query<LineFilter>| json(farm.lines(&filter, PAGE).await?);
    let history =
        async |State(farm): Farm, Path(line): Path<i64>| json(farm.history(line).await?.or_no("line")?);
    let regressions = async |State(farm): Farm, Query(filter): Query<RegressionFilter>| {
        json(farm.regressions(&filter, PAGE, 1).await?)
    };
    let regression = async |State(farm): Farm, Path(id): Path<i64>| json(regressions::load(&farm, id).await?);
    Router::new()
        .route("/sweeps", get(sweeps))
        .route("/sweeps/{sweep}", get(sweep))
        .route("/sweeps/{sweep}/findings", get(findings))
        .route("/comparisons/{id}", get(comparison))
        .route("/artifacts/{hash}", get(artifact))
        .route("/side-by-side", get(side_by_side))
        .route("/history", get(lines))
        .route("/history/{line}", get(history))
        .route("/regressions", get(regressions))
        .route("/regressions/{id}", get(regression).patch(triage))
        .route("/fleet", get(async |State(farm): Farm| json(farm.fleet_status().await?)))
        .fallback(async || Problem::not_found("route"))
}
