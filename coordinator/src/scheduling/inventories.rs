//! Sets each variant's inventory against its baseline's.

use anyhow::Result;
use payoff_inventory::Inventory;
use payoff_model::build::BuildOutcome;
use payoff_model::change::Bounds;
use sqlx::PgConnection;
use tokio::task::spawn_blocking;

use crate::store::builds::Released;
use crate::store::comparisons::{self, RunResult};
use crate::store::{artifacts, changes};

/// None unless both builds have one that can be read. The comparisons can do without.
async fn load(database: &mut PgConnection, builds: [&BuildOutcome; 2]) -> Result<Option<[Inventory; 2]>> {
    let [Some(baseline), Some(variant)] = builds.map(|build| build.built()?.inventory.as_ref()) else {
        return Ok(None);
    };
    let packed =
        [artifacts::content(database, baseline).await?, artifacts::content(database, variant).await?];
    let unpack = move || anyhow::Ok([Inventory::unpack(&packed[0])?, Inventory::unpack(&packed[1])?]);
    let unpacked = spawn_blocking(unpack).await?;
    Ok(unpacked
        .inspect_err(|error| tracing::warn!(baseline, variant, "cannot read an inventory: {error:#}"))
        .ok())
}

/// A build is released again whenever it gets more comparisons, and is compared only the first time.
pub async fn record_change(database: &mut PgConnection, build: &Released, bounds: Bounds) -> Result<()> {
    if !changes::exists(database, build.id).await?
        && let Some([baseline, variant]) = load(database, [&build.baseline, &build.variant]).await?
    {
        let change = spawn_blocking(move || payoff_inventory::change(&baseline, &variant, bounds)).await?;
        changes::insert(database, build.id, &change).await?;
    }
    Ok(())
}

/// A report keeps only some of a trigger's sites, so the profile is joined to the inventories themselves.
pub async fn mark_fired(database: &mut PgConnection, ids: &[i64], ran: &mut [RunResult]) -> Result<()> {
    for (&id, result) in ids.iter().zip(ran) {
        if let Some(mut breakdown) = result.finding.breakdown.clone()
            && let [row] = &comparisons::to_run(database, &[id]).await?[..]
            && let Some([baseline, variant]) =
                load(database, [&row.baseline_build, &row.variant_build]).await?
        {
            let mark = move || {
                payoff_inventory::mark_fired(&baseline, &variant, &mut breakdown);
                breakdown
            };
            result.finding.breakdown = Some(spawn_blocking(mark).await?);
        }
    }
    Ok(())
}
