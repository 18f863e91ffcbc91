//! Finds the sources, flags and libraries of one executable in a project's `compile_commands.json`.

pub mod command;
mod database;
mod executable;
mod flags;
mod linkage;
mod places;
mod symbols;

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use indexmap::IndexSet;
use payoff_host::cache::Cache;
use payoff_host::home;
use payoff_model::program::Unit;
use payoff_model::sweep::Sweep;
use payoff_model::text::count;
use payoff_toolchain::compiler::Toolchain;
use rayon::prelude::*;

use self::database::{Compilation, Database, resolved};
use self::executable::BuiltExecutable;
use self::flags::{Translated, Translator};
use self::linkage::{Linkage, Linked, Part};
use self::places::Places;
use self::symbols::Symbols;
use crate::surroundings::Surroundings;

/// The starts of the flags that the link must share with the compilations.
const ALSO_FOR_THE_LINK: [&str; 3] = ["-pthread", "-fopenmp", "-stdlib="];

/// What an executable is built from.
#[derive(Default)]
pub struct Ingredients {
    pub units: Vec<Unit>,
    /// For its link.
    pub flags: Vec<String>,
}

/// A compilation, as payoff would repeat it.
struct Source<'a> {
    compilation: &'a Compilation,
    unit: Unit,
    left_out: Vec<String>,
    symbols: Symbols,
    /// Why it cannot be compiled, or its symbols are unknown. That matters only if the executable needs it.
    obstacle: Option<Obstacle>,
}

enum Obstacle {
    /// The project's build makes a file that is not there yet.
    Missing(anyhow::Error),
    Uncompiled(anyhow::Error),
}

impl<'a> Source<'a> {
    fn new(compilation: &'a Compilation, translator: &mut Translator<'_>, places: &Places<'_>) -> Self {
        let translated =
            compilation.source.metadata().map_err(Into::into).and_then(|_| translator.translate(compilation));
        let (Translated { flags, left_out }, obstacle) = match translated {
            Ok(translated) => (translated, None),
            Err(error) => (Translated::default(), Some(Obstacle::Missing(error))),
        };
        let source = places.name(&compilation.directory, &compilation.source);
        let unit = Unit { source, flags, in_library: false };
        Self { compilation, unit, left_out, symbols: Symbols::default(), obstacle }
    }

    fn part(&self) -> Part<'_> {
        Part {
            source: &self.compilation.source,
            target: self.compilation.target_folder(),
            is_shared: self.unit.flags.iter().any(|flag| flag.eq_ignore_ascii_case("-fPIC")),
            symbols: &self.symbols,
        }
    }

    fn trouble(&self) -> Option<String> {
        let source = self.unit.source.display();
        Some(match self.obstacle.as_ref()? {
            Obstacle::Missing(error) => {
                format!("{source}: {error:#}; build the project once, for the files that it generates")
            }
            Obstacle::Uncompiled(error) => format!("{source}: {error:#}"),
        })
    }
}

fn learn_symbols(
    sources: &mut [Source<'_>],
    flags: &[String],
    toolchain: &Toolchain,
    surroundings: &Surroundings<'_>,
    cache: &Cache,
) {
    let mut unbuilt = Vec::new();
    for source in sources.iter_mut().filter(|source| source.obstacle.is_none()) {
        match Symbols::of_own_object(source.compilation) {
            Some(symbols) => source.symbols = symbols,
            None => unbuilt.push(source),
        }
    }
    let &Surroundings { folder, note, .. } = surroundings;
    if !unbuilt.is_empty() {
        note(&format!("finding what each of {} defines", count(unbuilt.len(), "source")));
    }
    unbuilt.into_par_iter().for_each(|source| {
        let flags = [&source.unit.flags, flags].concat();
        match Symbols::by_compiling(&source.unit.source, &flags, toolchain, folder, cache) {
            Ok(symbols) => source.symbols = symbols,
            Err(error) => source.obstacle = Some(Obstacle::Uncompiled(error)),
        }
    });
}

/// Tells what was chosen, since a wrong choice would otherwise show only as a failed link.
fn describe(
    name: &str,
    all: &[Source<'_>],
    chosen: &[&Source<'_>],
    link_flags: &IndexSet<String>,
    note: &dyn Fn(&str),
) {
    let words = |words: &IndexSet<String>| Vec::from_iter(words.iter().cloned()).join(" ");
    let libraries =
        if link_flags.is_empty() { String::new() } else { format!(", linked with {}", words(link_flags)) };
    let main = chosen.iter().find(|source| source.part().has_main());
    let main =
        main.map(|source| format!(", with `main` in {}", source.unit.source.display())).unwrap_or_default();
    note(&format!(
        "{name} is built from {} of the project's {}{libraries}{main}",
        chosen.len(),
        count(all.len(), "source")
    ));
    let left_out = IndexSet::from_iter(chosen.iter().flat_map(|source| source.left_out.clone()));
    if !left_out.is_empty() {
        note(&format!("leaving out the project's {}", words(&left_out)));
    }
    let is_chosen = |source: &Source<'_>| chosen.iter().any(|&other| std::ptr::eq(other, source));
    let troubles = Vec::from_iter(all.iter().filter(|source| !is_chosen(source)).filter_map(Source::trouble));
    if let Some(first) = troubles.first() {
        let first = Vec::from_iter(first.lines().take(3)).join("\n");
        note(&format!(
            "leaving out {} that cannot be compiled, such as {first}",
            count(troubles.len(), "source")
        ));
    }
}

/// `executable` is the first word of the command that runs it, and `flags` are the program's own.
pub fn ingredients(
    database: &Path,
    executable: &Path,
    flags: &[String],
    sweep: &Sweep,
    surroundings: &Surroundings<'_>,
) -> Result<Ingredients> {
    let &Surroundings { folder, host, note } = surroundings;
    let (database, cache) = (Database::read(&folder.join(database))?, home::cache()?);
    let baseline = sweep.variants.first().and_then(|baseline| baseline.toolchain.as_deref());
    let (toolchain, places) =
        (Toolchain::clang_for(baseline, folder, &cache)?, Places::new(&database, folder));
    let mut translator = Translator::new(&toolchain, &places, &sweep.targets, host);
    let mut all =
        Vec::from_iter(database.compilations.iter().map(|each| Source::new(each, &mut translator, &places)));
    learn_symbols(&mut all, flags, &toolchain, surroundings, &cache);

    let path = resolved(&folder.join(executable));
    let built = path.is_file().then(|| BuiltExecutable::read(&path, &database));
    let is_surely_own = match &built {
        Some(built) => built.is_ok() && places.name(folder, executable).is_relative(),
        None => executable.components().count() > 1,
    };
    let built = built.and_then(Result::ok).unwrap_or_default();
    let parts = Vec::from_iter(all.iter().map(Source::part));
    let linkage = Linkage { parts: &parts, executable: &path, built: &built };
    let roots = linkage.roots(is_surely_own).map_err(|why| match all.iter().find_map(Source::trouble) {
        Some(trouble) => anyhow!("{why}\nNot every source can be compiled: {trouble}"),
        None => anyhow!(why),
    })?;
    let linked = linkage.close(&roots);
    // The `main` that was found may only be the best of those that could be seen.
    for (index, source) in all.iter().enumerate().filter(|(index, _)| !linked.contains_key(index)) {
        if let Some(trouble) = source.trouble().filter(|_| linkage.is_likelier(index, &roots)) {
            bail!(trouble);
        }
    }

    let (mut chosen, mut units) = (Vec::new(), Vec::new());
    for (index, linked) in linked {
        let source = &all[index];
        match (&source.obstacle, source.compilation.target_folder()) {
            // Only its folder suggested that it belongs.
            (Some(_), None) => continue,
            (Some(Obstacle::Missing(_)), Some(_)) => bail!(source.trouble().unwrap_or_default()),
            (Some(Obstacle::Uncompiled(_)), Some(_)) | (None, _) => {}
        }
        units.push(Unit { in_library: linked == Linked::IfNeeded, ..source.unit.clone() });
        chosen.push(source);
    }
    let mut link_flags = built.link_flags.clone();
    let is_shared = |flag: &&String| ALSO_FOR_THE_LINK.iter().any(|start| flag.starts_with(start));
    link_flags.extend(units.iter().flat_map(|unit| &unit.flags).filter(is_shared).cloned());
    describe(&executable.display().to_string(), &all, &chosen, &link_flags, note);
    Ok(Ingredients { units, flags: link_flags.into_iter().collect() })
}
