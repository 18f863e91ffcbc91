//! The two searches that find a pass: among the sources, and among one stage's passes.
//!
//! Both sides stop at the same place in their pipelines, so that a step shows what the variant has lost or gained by
//! then, and not what the rest of the pipeline would do.

use std::path::PathBuf;

use anyhow::Result;
use payoff_inventory::FileNames;
use payoff_model::finding::Finding;
use payoff_toolchain::build::stages::{self, Module};

use crate::bisection::Bisection;
use crate::conclusion::Conclusion;
use crate::culprit::Aligned;
use crate::effect::Effect;
use crate::hot_code::HotCode;
use crate::listing::diff_modules;
use crate::loops::blame::{Blame, Costs};
use crate::search::{Outcome, Probing, Rise};
use crate::stages::{ROLES, Stage, both};
use crate::{alignment, loops};

pub struct PassSearch<'s, 'a> {
    pub bisection: &'s mut Bisection<'a>,
    /// The comparison's own.
    pub whole: Effect,
    pub hot: HotCode<'s>,
}

/// The source whose code makes the largest difference.
pub struct Source {
    pub place: usize,
    pub name: String,
    pub effect: Effect,
    /// What the other sources are held at.
    pub modules: Vec<Module>,
}

pub enum AmongSources {
    Found(Source),
    /// Together they show less than half of the effect.
    Elsewhere,
    Concluded(Conclusion),
}

pub enum InStage {
    Found(Conclusion),
    /// The effect is there before its first pass.
    Before(Conclusion),
    /// Its end shows less than half of the effect.
    Elsewhere,
}

/// A step's two objects, from each side's machine code.
pub fn merged(
    bisection: &Bisection<'_>,
    objects: impl Fn(usize) -> Result<Vec<Module>> + Sync,
) -> Result<[PathBuf; 2]> {
    let (paths, objects) = (ROLES.map(|role| bisection.file(format!("{role}.o"))), both(objects)?);
    for (path, objects) in paths.iter().zip(&objects) {
        stages::merge(&bisection.jobs[1], objects, path, &bisection.cache)?;
    }
    Ok(paths)
}

impl PassSearch<'_, '_> {
    /// Gives the baseline the variant's `modules`, one for each source, in place of those `differing`.
    /// `finish` makes a side's machine code from them.
    pub async fn among_sources(
        &mut self,
        modules: [&[Module]; 2],
        differing: &[usize],
        finish: impl Fn(usize, Vec<Module>) -> Result<Vec<Module>> + Sync,
    ) -> Result<AmongSources> {
        let (units, files) = (self.bisection.jobs[1].units(), FileNames::of(&self.bisection.jobs[1]));
        let name = |place: usize| files.name(&units[place].source);
        let sources = Vec::from_iter(differing.iter().copied().map(name));
        let mut weighed =
            Vec::from_iter(differing.iter().copied().zip(self.hot.weights_of_sources(&sources)));
        weighed.sort_by(|one, other| other.1.total_cmp(&one.1));
        let (order, weights): (Vec<usize>, Vec<f64>) = weighed.into_iter().unzip();

        let label = |(index, place): (usize, &usize)| {
            format!("the variant's code up to {} (source {} of {})", name(*place), index + 1, order.len())
        };
        let none = "the variant's code for no source".to_owned();
        let labels = Vec::from_iter([none].into_iter().chain(order.iter().enumerate().map(label)));
        let mixed = |count: usize| {
            let side = |place| usize::from(order[..count].contains(&place));
            Vec::from_iter((0..units.len()).map(|place| modules[side(place)][place].clone()))
        };
        let objects = async |bisection: &Bisection<'_>, count| {
            merged(bisection, |side| finish(side, mixed(side * count)))
        };
        let all = async |bisection: &Bisection<'_>| objects(bisection, order.len()).await;
        let Some(effect) = self.bisection.effect_of(&labels[order.len()], self.whole, all).await? else {
            return Ok(AmongSources::Elsewhere);
        };
        let noun = self.bisection.kind.noun();
        let open = |text| Ok(AmongSources::Concluded(Conclusion::open(text)));
        // Each source has an effect of its own, so the steps need not be monotonic.
        let rise = match self
            .bisection
            .search(&labels, &weights, effect, Probing::TooCostly, objects)
            .await?
            .outcome
        {
            Outcome::FromTheStart => {
                return open(format!("the {noun} comes from how the sides are linked\n"));
            }
            Outcome::Spread => return open(format!("no source has a tenth of the {noun}\n")),
            Outcome::Single(rise) | Outcome::Shared(rise, _) | Outcome::Unconfirmed(rise) => rise,
            Outcome::NotMonotonic { rises: [first, last], .. } => {
                std::cmp::max_by(first, last, |one, other| one.share.total_cmp(&other.share))
            }
        };
        let (place, modules) = (order[rise.after - 1], mixed(rise.after - 1));
        Ok(AmongSources::Found(Source {
            place,
            name: name(place),
            effect: effect.scaled(rise.share),
            modules,
        }))
    }

    pub async fn in_stage(&mut self, stage: &dyn Stage, sought: Effect) -> Result<InStage> {
        let (passes, name) = (both(|side| stage.passes(side))?, stage.name());
        let stops = alignment::stops(&passes);
        let label = |[baseline, variant]: &[usize; 2]| {
            format!("the {name} up to pass {variant} (the baseline's {baseline})")
        };
        let (labels, last) = (Vec::from_iter(stops.iter().map(label)), stops.len() - 1);
        let objects = async |bisection: &Bisection<'_>, place: usize| {
            merged(bisection, |side| stage.objects(side, stops[place][side]))
        };
        let end = async |bisection: &Bisection<'_>| objects(bisection, last).await;
        let Some(effect) = self.bisection.effect_of(&labels[last], sought, end).await? else {
            return Ok(InStage::Elsewhere);
        };
        let first_pass = |pair: &[[usize; 2]]| {
            let side = usize::from(pair[0][1] < pair[1][1]);
            &passes[side][pair[0][side]]
        };
        let weights = self.hot.weights_of_steps(&Vec::from_iter(stops.windows(2).map(first_pass)));
        let searched =
            self.bisection.search(&labels, &weights, effect, Probing::OnBothSides, objects).await?;

        let bisection = &*self.bisection;
        let aligned = Aligned { stage, passes: &passes, stops: &stops };
        let suspect =
            async |rise: Rise| aligned.describe(bisection, rise, [&labels[rise.before], &labels[rise.after]]);
        if let Some(conclusion) = searched.conclude(bisection, self.whole, suspect).await? {
            return Ok(InStage::Found(conclusion));
        }
        let [baseline, variant] = both(|side| stage.listings(side, 0))?;
        let (unlike, equal) = (loops::unlike([&baseline, &variant]), Finding::identical());
        let costs = Costs([&equal, bisection.finding(&labels[0])]);
        Ok(InStage::Before(Conclusion::open(format!(
            "the difference is there before any pass of the {name} that can be skipped: it is in {} that cannot be\n{}\n{}",
            stage.origins(),
            Blame::of_changed(&Vec::from_iter(&unlike), costs, &FileNames::of(&bisection.jobs[1])).text,
            diff_modules(ROLES, [&baseline, &variant])
        ))))
    }
}
