//! The phases of a sweep whose variants have parameters: searching a range, and picking the best value.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use payoff_analysis::ranking;
use payoff_model::finding::Finding;
use payoff_model::param;
use payoff_model::sweep::{Cell, Sweep};
use payoff_model::tuning::Tuning;
use sqlx::PgConnection;

use crate::store::builds::{self, Released};
use crate::store::comparisons;
use crate::store::tuning::{self, StoredPick};

fn places(sweep: &Sweep, tuning: &Tuning) -> Vec<usize> {
    let is_its_own = |&place: &usize| sweep.as_written(&sweep.variants[place]).name == tuning.name();
    (0..sweep.variants.len()).filter(is_its_own).collect()
}

/// Values that give the same machine code are run once.
pub async fn share_runs(database: &mut PgConnection, sweep: &Sweep, build: &Released) -> Result<()> {
    let Some((own, _)) = sweep.setting_of(&sweep.variants[build.place as usize].name) else { return Ok(()) };
    let variants = places(sweep, own).into_iter().map(i32::try_from).collect::<Result<Vec<_>, _>>()?;
    tuning::share_runs(database, build.id, &variants).await
}

/// The best value so far of one variant's parameters, on a target that has no pick yet.
pub struct Leader<'a> {
    tuning: &'a Tuning,
    target: usize,
    variant: usize,
    speedup: f64,
    tried: HashSet<&'a str>,
}

/// Every comparison must be done.
pub async fn leaders<'a>(database: &mut PgConnection, id: i64, sweep: &'a Sweep) -> Result<Vec<Leader<'a>>> {
    if sweep.tunings.is_empty() {
        return Ok(Vec::new());
    }
    let (found, picks) =
        (comparisons::with_findings(database, id, None, false).await?, tuning::picks(database, id).await?);
    let (mut findings, mut miscompiled) = (HashMap::<_, Vec<&Finding>>::new(), HashSet::new());
    for each in &found {
        let cell = Cell::from(each.cell);
        miscompiled.extend(each.finding.shows_a_miscompile().then_some(cell.variant));
        // As in every mean, the points that a kernel's search added are left out.
        if param::place_of(&sweep.workloads[cell.kernel].params, &each.params).is_some() {
            findings.entry((cell.target, cell.variant)).or_default().push(&each.finding);
        }
    }
    let leader = |tuning: &'a Tuning, target: usize| {
        let mut tried = places(sweep, tuning);
        tried.retain(|&variant| findings.contains_key(&(target, variant)));
        let is_picked =
            |pick: &StoredPick| pick.target as usize == target && tried.contains(&(pick.variant as usize));
        if tried.len() < 2 || picks.iter().any(is_picked) {
            return None;
        }
        let sound = tried.iter().filter(|variant| !miscompiled.contains(variant));
        let (variant, speedup) =
            ranking::best(sound.map(|&variant| (variant, findings[&(target, variant)].clone())))?;
        let tried = tried.iter().map(|&variant| &*sweep.variants[variant].name).collect();
        Some(Leader { tuning, target, variant, speedup, tried })
    };
    let all =
        sweep.tunings.iter().flat_map(|tuning| (0..sweep.targets.len()).map(move |target| (tuning, target)));
    Ok(all.filter_map(|(tuning, target)| leader(tuning, target)).collect())
}

/// Adds the values beside each leader. False if every search has ended.
pub async fn narrow(
    database: &mut PgConnection,
    id: i64,
    sweep: &Sweep,
    leaders: &[Leader<'_>],
) -> Result<bool> {
    let next = Vec::from_iter(leaders.iter().flat_map(|leader| {
        let settings = leader.tuning.next_to_try(&sweep.variants[leader.variant].name, &leader.tried);
        settings.into_iter().map(|setting| (leader.target, &setting.variant))
    }));
    if next.is_empty() {
        return Ok(false);
    }
    let mut cells = sweep.cells();
    cells.retain(|cell| next.contains(&(cell.target, &sweep.variants[cell.variant].name)));
    builds::insert(database, id, &cells).await?;
    comparisons::insert(database, id, &sweep.comparisons_of(&cells)).await?;
    Ok(!cells.is_empty())
}

/// Records each leader as its target's pick, and has it measured afresh.
pub async fn pick(database: &mut PgConnection, id: i64, leaders: &[Leader<'_>]) -> Result<()> {
    for leader in leaders {
        let (target, variant) = (leader.target.try_into()?, leader.variant.try_into()?);
        tuning::add_pick(database, id, &StoredPick { target, variant, first_speedup: leader.speedup })
            .await?;
    }
    Ok(())
}
