//! Searches the passes. Both sides stop at the same place in their pipelines, so that a step
//! shows what the variant has lost by then, and not what the rest of the pipeline would gain.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;
use payoff_agent::build::stages::{self, Objects, Pass, Pipeline};
use payoff_stats::bisection::Judgement;
use similar::{Algorithm, DiffTag};

use super::trial::Hunt;
use super::{Conclusion, diff};

const ROLES: [&str; 2] = ["baseline", "variant"];

/// Releases differ in how they write a pass's name: `InstCombinePass`, `instcombine`.
fn identity(pass: &Pass) -> (String, &str) {
    let name: String = pass.name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    (name.trim_end_matches("pass").to_owned(), pass.unit.rsplit(' ').next().unwrap_or_default())
}

/// The limits at which both pipelines have done the same work. Where neither list shows
/// which of its passes answers to the other's, the whole stretch is one step.
fn stops(passes: &[Vec<Pass>; 2]) -> Vec<[usize; 2]> {
    let [baseline, variant] = passes.each_ref().map(|list| Vec::from_iter(list.iter().map(identity)));
    let mut stops = vec![[0, 0]];
    for operation in similar::capture_diff_slices(Algorithm::Myers, &baseline, &variant) {
        let ((tag, old, new), [left, right]) = (operation.as_tag_tuple(), stops[stops.len() - 1]);
        let first = if tag == DiffTag::Replace { old.len().max(new.len()) } else { 1 };
        stops.extend(
            (first..=old.len().max(new.len()))
                .map(|step| [left + step.min(old.len()), right + step.min(new.len())]),
        );
    }
    stops
}

/// One source of the program, with the rest held fixed.
struct Suspect {
    place: usize,
    others: Vec<PathBuf>,
    pipelines: [Pipeline; 2],
    /// Flags such as `-mtune` reach the back end through the IR, so then each side keeps its own.
    shares_ir: bool,
}

/// The part of the compiler that is being searched.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Optimizer,
    BackEnd,
}

impl Suspect {
    /// The side whose back end can read both sides' bitcode.
    fn newer(&self) -> usize {
        usize::from(self.pipelines[1].llvm_major > self.pipelines[0].llvm_major)
    }

    /// In the optimizer's stage the sides share a back end. In the back end's they share their IR.
    fn bitcode(
        &self,
        hunt: &Hunt,
        stage: Stage,
        side: usize,
        limit: Option<usize>,
    ) -> Result<(PathBuf, Vec<Pass>)> {
        let path = hunt.file(format!("{}.bc", ROLES[side]));
        let passes = match stage {
            Stage::Optimizer => self.pipelines[side].optimize(limit, &path)?,
            Stage::BackEnd if !self.shares_ir => self.pipelines[side].optimize(None, &path)?,
            Stage::BackEnd => self.pipelines[1 - self.newer()].optimize(None, &path)?,
        };
        Ok((path, passes))
    }

    /// The whole program's object, and the passes of this stage that ran.
    fn compile(
        &self,
        hunt: &Hunt,
        stage: Stage,
        side: usize,
        limit: Option<usize>,
    ) -> Result<(PathBuf, Vec<Pass>)> {
        let (bitcode, mut passes) = self.bitcode(hunt, stage, side, limit)?;
        let (mut objects, all) = (self.others.clone(), hunt.file(format!("{}.o", ROLES[side])));
        objects[self.place] = hunt.file("unit.o");
        match stage {
            Stage::Optimizer => {
                drop(self.pipelines[self.newer()].generate(&bitcode, None, &objects[self.place])?);
            }
            Stage::BackEnd => {
                passes = self.pipelines[side].generate(&bitcode, limit, &objects[self.place])?;
            }
        }
        stages::merge(&hunt.jobs[1], &objects, &all, &hunt.cache)?;
        Ok((all, passes))
    }

    fn objects(&self, hunt: &Hunt, stage: Stage, limits: [Option<usize>; 2]) -> Result<[PathBuf; 2]> {
        Ok([self.compile(hunt, stage, 0, limits[0])?.0, self.compile(hunt, stage, 1, limits[1])?.0])
    }

    fn listing(&self, hunt: &Hunt, stage: Stage, side: usize, limit: usize) -> Result<String> {
        let (bitcode, _) = self.bitcode(hunt, stage, side, Some(limit))?;
        match stage {
            Stage::Optimizer => self.pipelines[side].ir(&bitcode),
            Stage::BackEnd => self.pipelines[side].assembly(&bitcode, Some(limit)),
        }
    }

    /// The passes in a stretch that change the code, and their diff.
    fn work(
        &self,
        hunt: &Hunt,
        stage: Stage,
        side: usize,
        passes: &[Pass],
        stretch: Range<usize>,
    ) -> Result<(Vec<String>, String)> {
        let listings = (stretch.start..=stretch.end)
            .map(|limit| self.listing(hunt, stage, side, limit))
            .collect::<Result<Vec<_>>>()?;
        let changes = listings.windows(2).zip(stretch).filter(|(pair, _)| pair[0] != pair[1]);
        let names = changes.map(|(_, index)| {
            format!(
                "{} on {} (pass {} of the {})",
                passes[index].name,
                passes[index].unit,
                index + 1,
                ROLES[side]
            )
        });
        let headers = ["before", "after"].map(|when| format!("the {} {when}", ROLES[side]));
        Ok((names.collect(), diff([&headers[0], &headers[1]], [&listings[0], &listings[listings.len() - 1]])))
    }

    async fn search(&self, hunt: &mut Hunt, stage: Stage) -> Result<Option<Conclusion>> {
        let passes = [self.compile(hunt, stage, 0, None)?.1, self.compile(hunt, stage, 1, None)?.1];
        let (stops, part) =
            (stops(&passes), if stage == Stage::Optimizer { "optimizer" } else { "back end" });
        let labels: Vec<_> = stops
            .iter()
            .map(|[baseline, variant]| format!("the {part} up to pass {variant} (the baseline's {baseline})"))
            .collect();
        let objects = async |hunt: &Hunt, place: usize| self.objects(hunt, stage, stops[place].map(Some));
        let last = stops.len() - 1;
        if hunt.judge(&labels[last], async |hunt| objects(hunt, last).await).await? != Judgement::Bad {
            return Ok(None);
        }
        let (good, bad) = hunt.narrow(&labels, true, objects).await?;
        if good == 0 && hunt.judge(&labels[0], async |hunt| objects(hunt, 0).await).await? != Judgement::Good
        {
            let [baseline, variant] = [self.listing(hunt, stage, 0, 0)?, self.listing(hunt, stage, 1, 0)?];
            let what = if stage == Stage::Optimizer {
                "the source, the front end or a pass"
            } else {
                "instruction selection or another pass"
            };
            let text = format!(
                "the difference is there before any pass of the {part} that can be skipped: it is in {what} that cannot be\n\n{}",
                diff(ROLES, [&baseline, &variant])
            );
            return Ok(Some(Conclusion { is_single: false, text }));
        }
        let work =
            |side: usize| self.work(hunt, stage, side, &passes[side], stops[good][side]..stops[bad][side]);
        let ((theirs, their_diff), (own, own_diff)) = (work(0)?, work(1)?);
        let (names, preface, listing) = if own.is_empty() {
            (theirs, "the variant misses what this does for the baseline: ", their_diff)
        } else if theirs.is_empty() {
            (own, "", own_diff)
        } else {
            let after =
                [self.listing(hunt, stage, 0, stops[bad][0])?, self.listing(hunt, stage, 1, stops[bad][1])?];
            (
                own,
                "",
                format!(
                    "{own_diff}\n{}",
                    diff(["the baseline after", "the variant after"], [&after[0], &after[1]])
                ),
            )
        };
        let culprit = match &names[..] {
            [only] => format!("culprit: {preface}{only}"),
            _ => format!("the culprit is among these: {preface}\n  {}", names.join("\n  ")),
        };
        let [before, after] = [good, bad].map(|place| hunt.describe(&labels[place]));
        Ok(Some(Conclusion {
            is_single: names.len() == 1,
            text: format!("{culprit}\n  before it: {before}\n  after it: {after}\n\n{listing}"),
        }))
    }
}

/// The baseline's program, with the variant's objects for the sources in `taken`.
fn mixed(objects: &[Objects; 2], taken: &[usize]) -> Vec<PathBuf> {
    (0..objects[0].paths.len())
        .map(|unit| objects[usize::from(taken.contains(&unit))].paths[unit].clone())
        .collect()
}

/// Such as `"tune-cpu"="znver3"`.
fn target_settings(ir: &str) -> BTreeSet<&str> {
    let words = ir.lines().filter(|line| line.starts_with("attributes #")).flat_map(str::split_whitespace);
    words.filter(|word| word.starts_with('"')).collect()
}

fn instructions(ir: &str) -> impl Iterator<Item = &str> {
    ir.lines().filter(|line| line.starts_with("  ")).map(|line| line.split(", !").next().unwrap_or(line))
}

pub async fn search(hunt: &mut Hunt) -> Result<Conclusion> {
    let objects =
        [stages::objects(&hunt.jobs[0], &hunt.cache)?, stages::objects(&hunt.jobs[1], &hunt.cache)?];
    let [baseline_units, units] = hunt.jobs.each_ref().map(payoff_model::build::BuildJob::units);
    let differing: Vec<_> =
        (0..units.len()).filter(|&unit| objects[0].hashes[unit] != objects[1].hashes[unit]).collect();
    let names =
        differing.iter().map(|&unit| format!("the variant's code up to {}", units[unit].0.source.display()));
    let labels =
        Vec::from_iter(IndexSet::<String>::from_iter(["no source".to_owned()].into_iter().chain(names)));
    anyhow::ensure!(
        labels.len() == differing.len() + 1,
        "one source is compiled twice, so the passes cannot be searched"
    );
    let programs = async |hunt: &Hunt, count: usize| {
        let paths = ROLES.map(|role| hunt.file(format!("{role}.o")));
        stages::merge(&hunt.jobs[1], &mixed(&objects, &[]), &paths[0], &hunt.cache)?;
        stages::merge(&hunt.jobs[1], &mixed(&objects, &differing[..count]), &paths[1], &hunt.cache)?;
        Ok(paths)
    };
    hunt.confirm(&labels[differing.len()], async |hunt| programs(hunt, differing.len()).await).await?;
    anyhow::ensure!(
        !differing.is_empty(),
        "both sides compile to the same code, so the cause is in how they are linked"
    );
    let (good, bad) = hunt.narrow(&labels, false, programs).await?;

    let place = differing[bad - 1];
    let pipelines =
        [Pipeline::new(&baseline_units[place].0, &hunt.cache)?, Pipeline::new(&units[place].0, &hunt.cache)?];
    let irs = [
        stages::objects(&baseline_units[place].0, &hunt.cache)?.ir,
        stages::objects(&units[place].0, &hunt.cache)?.ir,
    ];
    let shares_ir = pipelines[0].llvm_major != pipelines[1].llvm_major
        || target_settings(&irs[0]) == target_settings(&irs[1]);
    let only_settings_differ = !shares_ir && instructions(&irs[0]).eq(instructions(&irs[1]));
    let suspect = Suspect { place, others: mixed(&objects, &differing[..good]), pipelines, shares_ir };
    let within = format!("in {}\n", units[place].0.source.display());
    for stage in [Stage::Optimizer, Stage::BackEnd].into_iter().skip(only_settings_differ.into()) {
        if let Some(Conclusion { is_single, text }) = suspect.search(hunt, stage).await? {
            let is_sure = shares_ir || stage == Stage::BackEnd;
            let doubt = if is_sure {
                ""
            } else {
                "the sides' target settings differ too, so the cause may lie in the back end\n"
            };
            return Ok(Conclusion {
                is_single: is_single && is_sure,
                text: format!("{within}{doubt}{text}"),
            });
        }
    }
    let listing = diff(ROLES, [&objects[0].ir, &objects[1].ir]);
    Ok(Conclusion {
        is_single: false,
        text: format!("{within}neither the optimizer nor the back end alone shows half of it\n\n{listing}"),
    })
}
