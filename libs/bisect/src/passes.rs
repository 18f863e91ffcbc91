//! Searches the passes. Both sides stop at the same place in their pipelines, so that a step
//! shows what the variant has lost by then, and not what the rest of the pipeline would gain.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexSet;
use payoff_model::build::BuildJob;
use payoff_stats::bisection::StepResult;
use payoff_toolchain::build::stages::{self, Objects, Pass, Pipeline};
use similar::{Algorithm, DiffTag};

use crate::bisection::Bisection;
use crate::conclusion::{Conclusion, diff};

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
struct SourceUnderSearch {
    place: usize,
    others: Vec<PathBuf>,
    pipelines: [Pipeline; 2],
    /// Flags such as `-mtune` reach the back end through the IR, so then each side keeps its own.
    shares_ir: bool,
}

/// The part of the compiler that is being searched.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Optimizer,
    BackEnd,
}

impl SourceUnderSearch {
    /// The side whose back end can read both sides' bitcode.
    fn newer(&self) -> usize {
        usize::from(self.pipelines[1].llvm_major > self.pipelines[0].llvm_major)
    }

    /// In the optimizer's part the sides share a back end. In the back end's they share their IR.
    fn bitcode(
        &self,
        bisection: &Bisection<'_>,
        part: Part,
        side: usize,
        limit: Option<usize>,
    ) -> Result<(PathBuf, Vec<Pass>)> {
        let path = bisection.file(format!("{}.bc", ROLES[side]));
        let passes = match part {
            Part::Optimizer => self.pipelines[side].optimize(limit, &path)?,
            Part::BackEnd if !self.shares_ir => self.pipelines[side].optimize(None, &path)?,
            Part::BackEnd => self.pipelines[1 - self.newer()].optimize(None, &path)?,
        };
        Ok((path, passes))
    }

    /// The whole program's object, and the passes of this part that ran.
    fn compile(
        &self,
        bisection: &Bisection<'_>,
        part: Part,
        side: usize,
        limit: Option<usize>,
    ) -> Result<(PathBuf, Vec<Pass>)> {
        let (bitcode, mut passes) = self.bitcode(bisection, part, side, limit)?;
        let (mut objects, all) = (self.others.clone(), bisection.file(format!("{}.o", ROLES[side])));
        objects[self.place] = bisection.file("unit.o");
        match part {
            Part::Optimizer => {
                drop(self.pipelines[self.newer()].generate(&bitcode, None, &objects[self.place])?);
            }
            Part::BackEnd => {
                passes = self.pipelines[side].generate(&bitcode, limit, &objects[self.place])?;
            }
        }
        stages::merge(&bisection.jobs[1], &objects, &all, &bisection.cache)?;
        Ok((all, passes))
    }

    fn objects(
        &self,
        bisection: &Bisection<'_>,
        part: Part,
        limits: [Option<usize>; 2],
    ) -> Result<[PathBuf; 2]> {
        Ok([self.compile(bisection, part, 0, limits[0])?.0, self.compile(bisection, part, 1, limits[1])?.0])
    }

    fn listing(&self, bisection: &Bisection<'_>, part: Part, side: usize, limit: usize) -> Result<String> {
        let (bitcode, _) = self.bitcode(bisection, part, side, Some(limit))?;
        match part {
            Part::Optimizer => self.pipelines[side].ir(&bitcode),
            Part::BackEnd => self.pipelines[side].assembly(&bitcode, Some(limit)),
        }
    }

    /// The passes in a stretch that change the code, and their diff.
    fn work(
        &self,
        bisection: &Bisection<'_>,
        part: Part,
        side: usize,
        passes: &[Pass],
        stretch: Range<usize>,
    ) -> Result<(Vec<String>, String)> {
        let listings = (stretch.start..=stretch.end)
            .map(|limit| self.listing(bisection, part, side, limit))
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

    async fn search(&self, bisection: &mut Bisection<'_>, part: Part) -> Result<Option<Conclusion>> {
        let passes = [self.compile(bisection, part, 0, None)?.1, self.compile(bisection, part, 1, None)?.1];
        let (stops, name) = (stops(&passes), if part == Part::Optimizer { "optimizer" } else { "back end" });
        let labels: Vec<_> = stops
            .iter()
            .map(|[baseline, variant]| format!("the {name} up to pass {variant} (the baseline's {baseline})"))
            .collect();
        let objects = async |bisection: &Bisection<'_>, place: usize| {
            self.objects(bisection, part, stops[place].map(Some))
        };
        let last = stops.len() - 1;
        if bisection.judge(&labels[last], async |bisection| objects(bisection, last).await).await?
            != StepResult::Bad
        {
            return Ok(None);
        }
        let (good, bad) = bisection.narrow(&labels, true, objects).await?;
        if good == 0
            && bisection.judge(&labels[0], async |bisection| objects(bisection, 0).await).await?
                != StepResult::Good
        {
            let [baseline, variant] =
                [self.listing(bisection, part, 0, 0)?, self.listing(bisection, part, 1, 0)?];
            let what = if part == Part::Optimizer {
                "the source, the front end or a pass"
            } else {
                "instruction selection or another pass"
            };
            let text = format!(
                "the difference is there before any pass of the {name} that can be skipped: it is in {what} that cannot be\n\n{}",
                diff(ROLES, [&baseline, &variant])
            );
            return Ok(Some(Conclusion { is_single: false, text }));
        }
        let work = |side: usize| {
            self.work(bisection, part, side, &passes[side], stops[good][side]..stops[bad][side])
        };
        let ((theirs, their_diff), (own, own_diff)) = (work(0)?, work(1)?);
        let (names, preface, listing) = if own.is_empty() {
            (theirs, "the variant misses what this does for the baseline: ", their_diff)
        } else if theirs.is_empty() {
            (own, "", own_diff)
        } else {
            let after = [
                self.listing(bisection, part, 0, stops[bad][0])?,
                self.listing(bisection, part, 1, stops[bad][1])?,
            ];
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
        let [before, after] = [good, bad].map(|place| bisection.describe(&labels[place]));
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

pub async fn search(bisection: &mut Bisection<'_>) -> Result<Conclusion> {
    let [baseline_units, units] = bisection.jobs.each_ref().map(BuildJob::units);
    let ([baseline_job, job], cache) = (&bisection.jobs.clone(), &bisection.cache.clone());
    let objects =
        [stages::objects(baseline_job, &baseline_units, cache)?, stages::objects(job, &units, cache)?];
    let differing: Vec<_> =
        (0..units.len()).filter(|&unit| objects[0].hashes[unit] != objects[1].hashes[unit]).collect();
    let names =
        differing.iter().map(|&unit| format!("the variant's code up to {}", units[unit].source.display()));
    let labels =
        Vec::from_iter(IndexSet::<String>::from_iter(["no source".to_owned()].into_iter().chain(names)));
    anyhow::ensure!(
        labels.len() == differing.len() + 1,
        "one source is compiled twice, so the passes cannot be searched"
    );
    let programs = async |bisection: &Bisection<'_>, count: usize| {
        let paths = ROLES.map(|role| bisection.file(format!("{role}.o")));
        stages::merge(&bisection.jobs[1], &mixed(&objects, &[]), &paths[0], &bisection.cache)?;
        stages::merge(
            &bisection.jobs[1],
            &mixed(&objects, &differing[..count]),
            &paths[1],
            &bisection.cache,
        )?;
        Ok(paths)
    };
    bisection
        .confirm(&labels[differing.len()], async |bisection| programs(bisection, differing.len()).await)
        .await?;
    anyhow::ensure!(
        !differing.is_empty(),
        "both sides compile to the same code, so the cause is in how they are linked"
    );
    let (good, bad) = bisection.narrow(&labels, false, programs).await?;

    let place = differing[bad - 1];
    let pipelines = [
        Pipeline::new(baseline_job, &baseline_units[place], cache)?,
        Pipeline::new(job, &units[place], cache)?,
    ];
    let irs = [
        stages::objects(baseline_job, &baseline_units[place..=place], cache)?.ir(cache)?,
        stages::objects(job, &units[place..=place], cache)?.ir(cache)?,
    ];
    let shares_ir = pipelines[0].llvm_major != pipelines[1].llvm_major
        || target_settings(&irs[0]) == target_settings(&irs[1]);
    let only_settings_differ = !shares_ir && instructions(&irs[0]).eq(instructions(&irs[1]));
    let source =
        SourceUnderSearch { place, others: mixed(&objects, &differing[..good]), pipelines, shares_ir };
    let within = format!("in {}\n", units[place].source.display());
    for part in [Part::Optimizer, Part::BackEnd].into_iter().skip(only_settings_differ.into()) {
        if let Some(Conclusion { is_single, text }) = source.search(bisection, part).await? {
            let is_sure = shares_ir || part == Part::BackEnd;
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
    let listing = diff(ROLES, [&objects[0].ir(cache)?, &objects[1].ir(cache)?]);
    Ok(Conclusion {
        is_single: false,
        text: format!("{within}neither the optimizer nor the back end alone shows half of it\n\n{listing}"),
    })
}
