//! The command that runs the link-time optimizer.
//!
//! It is the link that the variant's own clang would ask of its own lld, so symbols are resolved and internalized as in
//! the user's build. The executable is thrown away. The objects that lld generated on the way are what gets measured.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_model::language::Language;
use payoff_model::workload::WorkloadKind;

use super::inputs::named_files;
use super::recipe::{Lto, Recipe};
use super::unit_objects::{UnitObject, linker_words};
use super::{flags, runtime, support};
use crate::compiler::{CompilerKind, fingerprint, planned_command};

/// It does most of the work of compiling a whole program.
const TIME_LIMIT: Duration = Duration::from_mins(30);
/// lld numbers the files after the first: `generated.o1` and so on.
const GENERATED: &str = "generated.o";
pub const EXECUTABLE: &str = "linked";
/// Stands for the folder of one run, in a command that serves many.
const OUT: &str = "/payoff-link-time";

pub struct LinkTime {
    pub mode: Lto,
    /// The one that most sources share. Its flags are the link's.
    pub recipe: Arc<Recipe>,
    /// lld and its arguments.
    words: Vec<String>,
    pub folder: PathBuf,
}

/// The order of these names is the order in which ThinLTO imports, so it must not depend on the cache's.
fn input_name(place: usize) -> String {
    format!("{place:05}.in.o")
}

/// The recipe of most of the sources that became bitcode. A file or two often have flags of their own.
fn commonest_recipe(objects: &[UnitObject]) -> Option<(&Arc<Recipe>, Lto)> {
    let compiled = objects.iter().filter_map(UnitObject::compiled);
    let recipes = Vec::from_iter(compiled.filter_map(|each| Some((&each.recipe, each.recipe.lto()?))));
    let uses = |recipe| recipes.iter().filter(|(other, _)| Arc::ptr_eq(recipe, other)).count();
    recipes.iter().rev().max_by_key(|(recipe, _)| uses(recipe)).copied()
}

/// The language's own library may call a function that the program replaces, such as `operator new`.
fn runtime_flags(job: &BuildJob, objects: &[UnitObject], recipe: &Recipe) -> Result<Vec<String>> {
    let toolchain = &recipe.invocation.toolchain;
    if toolchain.kind == CompilerKind::Flang {
        return runtime::of_flang(toolchain, job.target.arch);
    }
    let has_cpp = objects.iter().any(|object| Language::of(&object.unit.source) == Some(Language::Cpp));
    let flags =
        ["-Qunused-arguments", "-x", "none"].into_iter().chain(has_cpp.then_some("--driver-mode=g++"));
    Ok(flags.map(str::to_owned).collect())
}

impl LinkTime {
    /// None if no source was compiled with `-flto`.
    pub fn new(job: &BuildJob, objects: &[UnitObject], cache: &Cache) -> Result<Option<Self>> {
        let Some((recipe, mode)) = commonest_recipe(objects) else { return Ok(None) };
        let (invocation, out) = (&recipe.invocation, Path::new(OUT));
        let lld = invocation.toolchain.link_time_optimizer()?;
        // Clang's driver would look for a bare input, and these do not exist yet.
        let input = |(place, object): (usize, &UnitObject)| {
            linker_words(Path::new(&format!("-Wl,{OUT}/{}", input_name(place))), object.unit.in_library)
        };
        let mut clang = invocation.command.clone().args(runtime_flags(job, objects, recipe)?);
        clang = clang.args(objects.iter().enumerate().flat_map(input));
        if let WorkloadKind::Kernel { driver, .. } = &job.workload {
            // As machine code, it keeps what it calls from being dropped, and inlines none of it.
            let toolchain = support::linking_toolchain(job, &invocation.toolchain, cache)?;
            clang = clang.arg(support::driver(job, driver, &toolchain, cache)?.object);
        }
        let clang = clang.args(flags::for_linking(&job.target, &job.flags)).args(["-lm", "-fuse-ld=lld"]);
        let (_, planned) = planned_command(&clang.arg("-o").arg(out.join(EXECUTABLE)))?;

        let mut words = vec![lld.display().to_string()];
        words.extend(flags::switches_for_link_time(&invocation.flags));
        words.extend(flags::for_link_time(&invocation.front_end, &planned));
        words.extend_from_slice(&planned[1..]);
        words.push(format!("--lto-obj-path={OUT}/{GENERATED}"));
        words.extend(flags::float_unit(&invocation.front_end));
        // ThinLTO's cache overlooks plugins. What is still undefined is for the layouts' links to find or report.
        let own =
            ["--threads=1", "--thinlto-jobs=1", "--thinlto-cache-dir=", "--unresolved-symbols=ignore-all"];
        words.extend(own.map(str::to_owned));
        Ok(Some(Self { mode, recipe: recipe.clone(), words, folder: job.folder.clone() }))
    }

    /// Covers lld, its arguments, and the plugins, profiles and objects that they name.
    pub fn key(&self, cache: &Cache) -> Result<String> {
        let files = named_files(&self.words[1..], &self.folder);
        let hashes = files.iter().map(|file| cache.hash_file(file)).collect::<Result<Vec<_>>>()?;
        Ok(cache::key(&(fingerprint(Path::new(&self.words[0]), cache)?, &self.words, &self.folder, hashes)))
    }

    /// Copies `inputs`, one for each unit, into `out`, and gives the command that optimizes them there.
    pub fn command(&self, inputs: &[PathBuf], out: &Path) -> Result<Tool> {
        for (place, input) in inputs.iter().enumerate() {
            fs::copy(input, out.join(input_name(place)))?;
        }
        let words = self.words[1..].iter().map(|word| word.replace(OUT, &out.to_string_lossy()));
        Ok(Tool::new(&self.words[0]).args(words).within(&self.folder).limited_to(TIME_LIMIT))
    }
}

/// What a run in `out` generated, in lld's order: one file for full LTO, and one for each source under ThinLTO.
pub fn generated(out: &Path) -> Result<Vec<PathBuf>> {
    let numbered = (1..).map(|task| out.join(format!("{GENERATED}{task}"))).take_while(|path| path.exists());
    let mut paths = Vec::from_iter([out.join(GENERATED)].into_iter().chain(numbered));
    paths.retain(|path| fs::metadata(path).is_ok_and(|status| status.len() > 0));
    ensure!(!paths.is_empty(), Fault::tool("the link-time optimizer generated no code"));
    Ok(paths)
}
