//! Takes a search for a pass through the stages of the compiler.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use payoff_model::finding::Finding;
use payoff_toolchain::build::stages::{self, Build, Linker, Module, NO_LIMIT, Pipeline};

use crate::bisection::Bisection;
use crate::conclusion::Conclusion;
use crate::effect::Effect;
use crate::hot_code::HotCode;
use crate::listing::diff;
use crate::pass_search::{AmongSources, InStage, PassSearch, merged};
use crate::stages::{BackEnd, LinkTime, Optimizer, ROLES, Scratch, Stage, bitcode, both, newer};

/// Each side's modules, and the text of those that are bitcode.
struct Bitcode {
    modules: [Vec<Module>; 2],
    ir: [String; 2],
    /// Flags such as `-mtune` reach the back end through the IR, so then the sides cannot share one.
    settings_differ: bool,
}

/// Such as `"tune-cpu"="znver3"`.
fn target_settings(ir: &str) -> BTreeSet<&str> {
    let words = ir.lines().filter(|line| line.starts_with("attributes #")).flat_map(str::split_whitespace);
    words.filter(|word| word.starts_with('"')).collect()
}

fn instructions(ir: &str) -> impl Iterator<Item = &str> {
    ir.lines().filter(|line| line.starts_with("  ")).map(|line| line.split(", !").next().unwrap_or(line))
}

impl Bitcode {
    fn new(pipelines: &[Pipeline; 2], modules: [Vec<Module>; 2]) -> Result<Self> {
        let ir: [String; 2] = both(|side| {
            bitcode(&modules[side]).map(|module| Ok(stages::strip_ir(&pipelines[side].ir(module)?))).collect()
        })?;
        let settings_differ = pipelines[0].llvm_major == pipelines[1].llvm_major
            && target_settings(&ir[0]) != target_settings(&ir[1]);
        Ok(Self { modules, ir, settings_differ })
    }

    fn differs_only_in_settings(&self) -> bool {
        self.settings_differ && instructions(&self.ir[0]).eq(instructions(&self.ir[1]))
    }

    /// Searches the `optimizer` that made it, and then the back end.
    async fn search(
        &self,
        search: &mut PassSearch<'_, '_>,
        optimizer: &dyn Stage,
        pipelines: &[Pipeline; 2],
        sought: Effect,
    ) -> Result<Conclusion> {
        if !self.differs_only_in_settings()
            && let InStage::Found(conclusion) | InStage::Before(conclusion) =
                search.in_stage(optimizer, sought).await?
        {
            let doubt = "the sides' target settings differ too, so the cause may lie in the back end\n";
            return Ok(if self.settings_differ {
                Conclusion::open(conclusion.text).after(doubt)
            } else {
                conclusion
            });
        }
        let inputs = [0, 1]
            .map(|side| &self.modules[if self.settings_differ { side } else { 1 - newer(pipelines) }][..]);
        let back_end = BackEnd::new(pipelines, inputs, Scratch::new(&search.bisection.cache)?)?;
        Ok(match search.in_stage(&back_end, sought).await? {
            InStage::Found(conclusion) | InStage::Before(conclusion) => conclusion,
            InStage::Elsewhere => Conclusion::open(format!(
                "no stage of the compiler shows half of it alone\n\n{}",
                diff(ROLES, [&self.ir[0], &self.ir[1]])
            )),
        })
    }
}

fn pipelines(bisection: &Bisection<'_>, place: usize) -> Result<[Pipeline; 2]> {
    let Bisection { jobs, cache, .. } = bisection;
    both(|side| Pipeline::new(&jobs[side], &jobs[side].units()[place], cache))
}

async fn without_lto(search: &mut PassSearch<'_, '_>, objects: [&[Module]; 2]) -> Result<Conclusion> {
    let hashes: [Vec<_>; 2] =
        both(|side| objects[side].iter().map(|each| stages::code_hash(&each.path)).collect())?;
    let differing =
        Vec::from_iter((0..objects[0].len()).filter(|place| hashes[0][*place] != hashes[1][*place]));
    ensure!(
        !differing.is_empty(),
        "both sides compile to the same code, so the cause is in how they are linked"
    );
    let source = match search.among_sources(objects, &differing, |_, objects| Ok(objects)).await? {
        AmongSources::Found(source) => source,
        AmongSources::Concluded(conclusion) => return Ok(conclusion),
        AmongSources::Elsewhere => {
            return Ok(Conclusion::open("the sources' code does not show half of it\n".into()));
        }
    };
    let (pipelines, scratch) =
        (&pipelines(search.bisection, source.place)?, Scratch::new(&search.bisection.cache)?);
    let optimizer =
        Optimizer { pipelines, modules: &source.modules, place: source.place, linker: None, scratch };
    let optimized = Bitcode::new(pipelines, both(|side| optimizer.optimized(side, NO_LIMIT))?)?;
    Ok(optimized
        .search(search, &optimizer, pipelines, source.effect)
        .await?
        .after(&format!("in {}\n", source.name)))
}

/// None if the sources' bitcode, linked alike, does not show the effect.
async fn at_compile_time(
    search: &mut PassSearch<'_, '_>,
    unlinked: [&[Module]; 2],
    linker: &Linker<'_>,
) -> Result<Option<Conclusion>> {
    let contents: [Vec<_>; 2] =
        both(|side| unlinked[side].iter().map(|each| Ok(fs::read(&each.path)?)).collect())?;
    let differing =
        Vec::from_iter((0..unlinked[0].len()).filter(|place| contents[0][*place] != contents[1][*place]));
    if differing.is_empty() {
        return Ok(None);
    }
    let scratch = Scratch::new(&search.bisection.cache)?;
    let link = |side, modules: Vec<Module>| linker.link(&modules, &scratch.empty_folder(side)?);
    let source = match search.among_sources(unlinked, &differing, link).await? {
        AmongSources::Found(source) => source,
        AmongSources::Concluded(conclusion) => return Ok(Some(conclusion)),
        AmongSources::Elsewhere => return Ok(None),
    };
    let pipelines = &pipelines(search.bisection, source.place)?;
    let optimizer =
        Optimizer { pipelines, modules: &source.modules, place: source.place, linker: Some(linker), scratch };
    let conclusion = match search.in_stage(&optimizer, source.effect).await? {
        InStage::Found(conclusion) | InStage::Before(conclusion) => conclusion,
        InStage::Elsewhere => {
            Conclusion::open("its optimizer does not show half of it when run alone\n".into())
        }
    };
    Ok(Some(conclusion.after(&format!("in {}, at compile time\n", source.name))))
}

async fn with_lto(search: &mut PassSearch<'_, '_>, linkers: &[Linker<'_>; 2]) -> Result<Conclusion> {
    let (pipelines, unlinked) =
        (&linkers.each_ref().map(|each| each.pipeline.clone()), linkers.each_ref().map(|each| each.unlinked));
    let (newer, whole) = (newer(pipelines), search.whole);
    // Target settings would show at once at compile time, though only a later pass acts on them.
    let inputs = if Bitcode::new(pipelines, unlinked.map(<[_]>::to_vec))?.settings_differ {
        unlinked
    } else if let Some(conclusion) = at_compile_time(search, unlinked, &linkers[newer]).await? {
        return Ok(conclusion);
    } else {
        [unlinked[1 - newer]; 2]
    };
    let scratch = Scratch::new(&search.bisection.cache)?;
    let link_time = LinkTime { linkers, inputs, back_end: &pipelines[newer], scratch };
    let optimized = Bitcode::new(pipelines, both(|side| link_time.optimized(side, NO_LIMIT))?)?;
    Ok(optimized.search(search, &link_time, pipelines, whole).await?.after("at link time\n"))
}

/// `finding` is the comparison's own.
pub async fn search(bisection: &mut Bisection<'_>, finding: &Finding) -> Result<Conclusion> {
    let (jobs, cache) = (&bisection.jobs, &bisection.cache);
    let builds = both(|side| Build::new(&jobs[side], cache))?;
    let (objects, linkers) = (builds.each_ref().map(Build::objects), builds.each_ref().map(Build::linker));
    let lto = |linker: &Option<Linker<'_>>| match linker {
        Some(linker) if linker.is_thin() => "ThinLTO",
        Some(_) => "full LTO",
        None => "no LTO",
    };
    let [baseline, variant] = linkers.each_ref().map(lto);
    ensure!(
        baseline == variant,
        "the baseline has {baseline} and the variant {variant}, so their passes cannot be lined up; \
         `payoff show` gives the functions and loops whose cost moved"
    );
    let ends = async |bisection: &Bisection<'_>| merged(bisection, |side| Ok(objects[side].clone()));
    let whole = bisection.confirm("both sides as they were built", ends).await?;
    let search = &mut PassSearch { bisection, whole, hot: HotCode::of(finding) };
    match linkers {
        [Some(baseline), Some(variant)] => with_lto(search, &[baseline, variant]).await,
        _ => without_lto(search, objects.each_ref().map(Vec::as_slice)).await,
    }
}
