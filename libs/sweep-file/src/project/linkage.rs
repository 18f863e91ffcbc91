//! Decides which of a project's sources make up one executable. Nothing here does I/O.
//!
//! The executable's own sources are always linked. A library that defines something they need is compiled whole, since
//! another variant or target may need other parts of it, and the linker takes from it what it needs.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::executable::BuiltExecutable;
use super::symbols::Symbols;

const MAIN: &str = "main";

pub struct Part<'a> {
    pub source: &'a Path,
    /// The folder of its target's objects, if the build has targets.
    pub target: Option<&'a Path>,
    /// It was compiled for a shared library.
    pub is_shared: bool,
    pub symbols: &'a Symbols,
}

impl Part<'_> {
    pub fn has_main(&self) -> bool {
        self.symbols.defines(MAIN)
    }

    /// Without targets, the sources of a folder are taken for one library.
    fn library(&self) -> Option<&Path> {
        self.target.or(self.source.parent())
    }

    /// What the executable that it starts would be called.
    fn name(&self) -> &OsStr {
        self.target.unwrap_or(self.source).file_stem().unwrap_or_default()
    }

    fn target_is_in(&self, folder: &Path) -> bool {
        let beside = self.target.and_then(Path::parent);
        beside.is_some_and(|beside| beside == folder || beside == folder.join("CMakeFiles"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linked {
    Always,
    IfNeeded,
}

pub struct Linkage<'a> {
    pub parts: &'a [Part<'a>],
    /// As the command names it.
    pub executable: &'a Path,
    pub built: &'a BuiltExecutable,
}

impl<'a> Linkage<'a> {
    fn indices(&self, is_wanted: impl Fn(&Part<'a>) -> bool) -> Vec<usize> {
        (0..self.parts.len()).filter(|&index| is_wanted(&self.parts[index])).collect()
    }

    /// The sources that are linked with this one whatever they define.
    fn with_its_target(&self, index: usize) -> Vec<usize> {
        let target = self.parts[index].target;
        if target.is_some() { self.indices(|part| part.target == target) } else { vec![index] }
    }

    /// Signs that a `main` is the executable's, the surest first.
    fn signs(&self, part: &Part<'_>) -> [bool; 5] {
        let name = self.executable.file_stem();
        let is_named =
            |path: &Path| path.file_stem() == name || path.file_stem() == self.executable.file_name();
        [
            part.target.is_some_and(is_named),
            self.built.holds(part.source),
            is_named(part.source),
            part.source.ancestors().skip(1).take(2).any(is_named),
            self.executable.parent().is_some_and(|folder| part.target_is_in(folder)),
        ]
    }

    /// A target of the executable's name that gets its `main` from a library, as a test does from its framework.
    fn namesake_without_main(&self, mains: &[usize]) -> Option<Vec<usize>> {
        let is_namesake =
            |part: &Part<'_>| part.target.is_some() && Some(part.name()) == self.executable.file_name();
        let members = self.with_its_target(self.parts.iter().position(is_namesake)?);
        let provides =
            |name: &String| members.iter().any(|&index| self.parts[index].symbols.strong.contains(name));
        let mut users = mains.iter().flat_map(|&main| self.with_its_target(main));
        let is_library = users.any(|index| self.parts[index].symbols.needed.iter().any(provides));
        let has_main = mains.iter().any(|&main| is_namesake(&self.parts[main]));
        (!is_library && !has_main).then_some(members)
    }

    /// The executable's own sources. `is_surely_own` is false if the command may name some other program.
    pub fn roots(&self, is_surely_own: bool) -> Result<Vec<usize>, String> {
        let mains = self.indices(Part::has_main);
        let by_signs = |&main: &usize| (self.signs(&self.parts[main]), Reverse(self.parts[main].is_shared));
        let best =
            *mains.iter().min_by_key(|main| Reverse(by_signs(main))).ok_or("no source defines `main`")?;
        if let Some(mut members) = self.namesake_without_main(&mains) {
            let libraries =
                mains.iter().filter(|&&main| self.parts[main].name().to_string_lossy().contains(MAIN));
            let likeliest = libraries.max_by_key(|&&main| {
                let is_met = |name: &String| {
                    members.iter().any(|&index| self.parts[index].symbols.needed.contains(name))
                };
                let shares_needs = self.parts[main].symbols.needed.iter().filter(|name| is_met(name)).count();
                (self.built.holds(self.parts[main].source), shares_needs)
            });
            if let Some(&main) = likeliest {
                members.push(main);
                return Ok(members);
            }
        }
        let rivals = mains.iter().filter(|&&main| self.parts[main].source != self.parts[best].source);
        let signs = self.signs(&self.parts[best]);
        let is_clear = match rivals.map(|&main| self.signs(&self.parts[main])).max() {
            Some(second) => signs > second && (is_surely_own || signs[..4].contains(&true)),
            None => is_surely_own || signs[..4].contains(&true),
        };
        if is_clear {
            return Ok(self.with_its_target(best));
        }
        let names =
            IndexSet::<_>::from_iter(mains.iter().map(|&main| self.parts[main].name().to_string_lossy()));
        Err(format!(
            "cannot tell which of the project's executables `{}` is; start the command with one of these: {}",
            self.executable.file_name().unwrap_or_default().display(),
            Vec::from_iter(names).join(", ")
        ))
    }

    /// Whether a source whose symbols are unknown looks more like the executable's than any of `roots` does.
    pub fn is_likelier(&self, index: usize, roots: &[usize]) -> bool {
        let by_name = |index: usize| {
            let [target, _, source, ..] = self.signs(&self.parts[index]);
            (target, source)
        };
        roots.iter().all(|&root| by_name(index) > by_name(root))
    }

    /// Those that belong to no other executable.
    fn library_members(&self) -> Vec<usize> {
        let executables = HashSet::<_>::from_iter(
            self.parts.iter().filter(|part| part.has_main()).filter_map(|part| part.target),
        );
        self.indices(|part| {
            !part.has_main() && part.target.is_none_or(|target| !executables.contains(target))
        })
    }

    /// Each source of the executable, with `roots` first.
    pub fn close(&self, roots: &[usize]) -> IndexMap<usize, Linked> {
        let (parts, members) = (self.parts, self.library_members());
        let mut providers: HashMap<&String, Vec<usize>> = HashMap::new();
        for &index in &members {
            for name in parts[index].symbols.strong.iter().chain(&parts[index].symbols.weak) {
                providers.entry(name).or_default().push(index);
            }
        }
        let mut choice =
            Choice { parts, chosen: IndexMap::new(), strong: HashSet::new(), weak: HashSet::new() };
        for &index in roots {
            choice.add(index, Linked::Always);
        }
        let is_whole_project = self.indices(Part::has_main).len() == 1 && self.built.source_names.is_empty();
        let registers_itself = |part: &Part<'_>| {
            part.symbols.has_constructor
                && (self.built.holds(part.source) || is_whole_project && part.target.is_none())
        };
        for &index in members.iter().filter(|&&index| registers_itself(&parts[index])) {
            if choice.fits(index) {
                choice.add(index, Linked::Always);
            }
        }
        let (mut next, mut libraries) = (0, BTreeSet::new());
        while let Some((&user, _)) = choice.chosen.get_index(next) {
            libraries.insert(parts[user].library());
            for name in &parts[user].symbols.needed {
                if choice.strong.contains(name)
                    || choice.weak.contains(name)
                    || self.built.imports.contains(name)
                {
                    continue;
                }
                let best = providers.get(name).into_iter().flatten().min_by_key(|&&index| {
                    let part = &parts[index];
                    let is_near = libraries.contains(&part.library());
                    (
                        !self.built.holds(part.source),
                        !part.symbols.strong.contains(name),
                        !is_near,
                        part.is_shared,
                    )
                });
                if let Some(&best) = best {
                    libraries.insert(parts[best].library());
                    choice.add(best, Linked::IfNeeded);
                }
            }
            next += 1;
        }
        for &index in members.iter().filter(|&&index| libraries.contains(&parts[index].library())) {
            let replaces_an_import = !parts[index].symbols.strong.is_disjoint(&self.built.imports);
            if choice.fits(index) && !replaces_an_import {
                choice.add(index, Linked::IfNeeded);
            }
        }
        // Placement depends on the order, so keep the project's.
        choice.chosen.sort_by_key(|&index, _| (!roots.contains(&index), index));
        choice.chosen
    }
}

struct Choice<'a> {
    parts: &'a [Part<'a>],
    chosen: IndexMap<usize, Linked>,
    strong: HashSet<&'a String>,
    weak: HashSet<&'a String>,
}

impl Choice<'_> {
    fn add(&mut self, index: usize, linked: Linked) {
        self.chosen.entry(index).or_insert(linked);
        self.strong.extend(&self.parts[index].symbols.strong);
        self.weak.extend(&self.parts[index].symbols.weak);
    }

    /// It is no second copy of a chosen source, and no other version of one.
    fn fits(&self, index: usize) -> bool {
        let part = &self.parts[index];
        !self.chosen.keys().any(|&other| self.parts[other].source == part.source)
            && !part.symbols.strong.iter().any(|name| self.strong.contains(name))
    }
}

#[cfg(test)]
mod tests;
