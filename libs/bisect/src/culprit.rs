//! Says what the passes between two stops did.

use std::ops::Range;

use anyhow::Result;
use payoff_inventory::{FileNames, readable_name};
use payoff_toolchain::build::stages::{Pass, Scope};

use crate::bisection::Bisection;
use crate::conclusion::Suspect;
use crate::effect::Kind;
use crate::listing::{Listing, diff_modules};
use crate::loops::blame::{Blame, Costs};
use crate::loops::{self, CodeLoop, LoopChange};
use crate::search::Rise;
use crate::stages::{ROLES, Stage, both};

/// Each takes a few compilations to find.
const MOST_NAMED: usize = 8;

/// One side's passes between the stops.
struct Work {
    /// The places of those that change the code.
    active: Vec<usize>,
    before: Vec<Listing>,
    after: Vec<Listing>,
    loops: LoopChange,
}

fn find_active(
    listings: &impl Fn(usize) -> Result<Vec<Listing>>,
    stretch: Range<usize>,
    [before, after]: [&[Listing]; 2],
    active: &mut Vec<usize>,
) -> Result<()> {
    if before == after || active.len() > MOST_NAMED {
        return Ok(());
    }
    if stretch.len() == 1 {
        active.push(stretch.start);
        return Ok(());
    }
    let middle = stretch.start.midpoint(stretch.end);
    let between = listings(middle)?;
    find_active(listings, stretch.start..middle, [before, &between], active)?;
    find_active(listings, middle..stretch.end, [&between, after], active)
}

impl Work {
    fn new(stage: &dyn Stage, side: usize, passes: &[Pass], stretch: Range<usize>) -> Result<Self> {
        let listings = |limit| stage.listings(side, limit);
        let (before, after, mut active) = (listings(stretch.start)?, listings(stretch.end)?, Vec::new());
        find_active(&listings, stretch, [&before, &after], &mut active)?;
        let loops =
            LoopChange::new(&Vec::from_iter(active.iter().map(|place| &passes[*place])), &before, &after);
        Ok(Self { active, before, after, loops })
    }
}

fn unit(scope: &Scope) -> String {
    let functions = Vec::from_iter(scope.functions().iter().map(|symbol| readable_name(symbol))).join(", ");
    match scope {
        Scope::Module => "the module".into(),
        Scope::Functions(_) => functions,
        Scope::Loop { .. } => format!("a loop of {functions}"),
    }
}

/// A stage, with each side's passes and the stops that they share.
pub struct Aligned<'a> {
    pub stage: &'a dyn Stage,
    pub passes: &'a [Vec<Pass>; 2],
    pub stops: &'a [[usize; 2]],
}

impl Aligned<'_> {
    fn pass(&self, side: usize, place: usize) -> String {
        let pass = &self.passes[side][place];
        // Newer releases print the name that `opt -passes` takes, and older ones the class.
        let spellings = self.passes.iter().flatten().filter(|other| other.class == pass.class);
        let name = spellings.map(|other| &other.name).find(|name| **name != pass.class).unwrap_or(&pass.name);
        format!("{name} on {} (pass {} of the {})", unit(&pass.scope), place + 1, ROLES[side])
    }

    fn works(&self, before: usize, after: usize) -> Result<[Work; 2]> {
        let stretch = |side: usize| self.stops[before][side]..self.stops[after][side];
        both(|side| Work::new(self.stage, side, &self.passes[side], stretch(side)))
    }

    /// For a loop that differs between the sides at the stop `unlike`, the pass that made it so. That pass costs little
    /// itself, but may be what helps or hinders the later one. Finding it takes compilations, and no run.
    fn earlier_pass(&self, blamed: &CodeLoop, mut unlike: usize) -> Result<Option<String>> {
        let is_alike = |stop: usize| {
            let [baseline, variant] = both(|side| self.stage.listings(side, self.stops[stop][side]))?;
            anyhow::Ok(loops::is_alike(blamed, [&baseline, &variant]))
        };
        let mut alike = 0;
        if !is_alike(alike)? {
            return Ok(None);
        }
        while alike + 1 < unlike {
            let middle = alike.midpoint(unlike);
            *if is_alike(middle)? { &mut alike } else { &mut unlike } = middle;
        }
        let works = self.works(alike, unlike)?;
        Ok([1, 0].into_iter().find_map(|side| Some(self.pass(side, *works[side].active.first()?))))
    }

    /// `labels` are those of the steps before and after.
    pub fn describe(&self, bisection: &Bisection<'_>, rise: Rise, labels: [&str; 2]) -> Result<Suspect> {
        let works = self.works(rise.before, rise.after)?;
        let changed = [0, 1].map(|side| works[side].loops.changed(&works[1 - side].loops));
        let (costs, files) =
            (Costs(labels.map(|label| bisection.finding(label))), &FileNames::of(&bisection.jobs[1]));
        let blame = match works[1].loops.unit().or(works[0].loops.unit()) {
            Some(unit) => Blame::of_unit(unit, files),
            None => Blame::of_changed(&changed.concat(), costs, files),
        };
        let is_blamed = |one: &&CodeLoop| blame.loops.iter().any(|blamed| blamed.start == one.start);
        let only_the_baseline_acts = works[1].active.is_empty()
            || changed[0].iter().any(is_blamed) && !changed[1].iter().any(is_blamed);
        let (side, preface) = match bisection.kind {
            _ if !only_the_baseline_acts => (1, ""),
            Kind::Gain => (0, "the variant is spared what this does to the baseline: "),
            Kind::Loss | Kind::Miscompile => (0, "the variant misses what this does for the baseline: "),
        };
        let work = &works[side];
        let named =
            work.active.iter().take(MOST_NAMED).map(|place| format!("{preface}{}", self.pass(side, *place)));
        let names =
            named.chain((work.active.len() > MOST_NAMED).then(|| "and later passes".to_owned())).collect();

        let mut details = blame.text;
        if let [blamed] = blame.loops[..]
            && !loops::is_alike(blamed, [&works[0].before, &works[1].before])
            && let Some(pass) = self.earlier_pass(blamed, rise.before)?
        {
            details.extend(["  the sides' loops differ since: ", &pass, "\n"]);
        }
        let headers = ["before", "after"].map(|when| format!("the {} {when}", ROLES[side]));
        let mut diff = diff_modules([&headers[0], &headers[1]], [&work.before, &work.after]);
        if works.iter().all(|work| !work.active.is_empty()) {
            let sides =
                diff_modules(["the baseline after", "the variant after"], [&works[0].after, &works[1].after]);
            diff = format!("{diff}\n{sides}");
        }
        Ok(Suspect { names, details, diff })
    }
}
