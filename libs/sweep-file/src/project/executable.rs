//! What the project's own build of the executable shows of its link, which `compile_commands.json` leaves out.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSymbol, SymbolKind};

use super::database::{Database, resolved};

/// Clang links these, or its own in their place, without being asked.
const RUNTIMES: [&str; 13] =
    ["c", "m", "dl", "rt", "pthread", "stdc++", "c++", "c++abi", "gcc_s", "gomp", "omp", "asan", "ubsan"];

/// It is empty if the project has not been built.
#[derive(Default)]
pub struct BuiltExecutable {
    /// The names of the sources in it and in the project's shared libraries, unless they were stripped.
    pub source_names: BTreeSet<String>,
    /// The symbols that it takes from libraries outside the project.
    pub imports: BTreeSet<String>,
    /// The flags that link those libraries.
    pub link_flags: IndexSet<String>,
}

/// The texts of the dynamic section's entries that have one of these tags.
fn dynamic_texts(file: &ElfFile64<'_, Endianness>, tags: &[u32]) -> Result<Vec<String>> {
    let (sections, endian, data) = (file.elf_section_table(), file.endian(), file.data());
    let Some((entries, link)) = sections.dynamic(endian, data)? else { return Ok(Vec::new()) };
    let strings = sections.strings(endian, data, link)?;
    let tagged = entries.iter().filter(|entry| entry.tag32(endian).is_some_and(|tag| tags.contains(&tag)));
    tagged.map(|entry| Ok(String::from_utf8_lossy(entry.string(endian, strings)?).into_owned())).collect()
}

struct Reader<'a> {
    /// Where the project's builds write.
    own_folders: BTreeSet<&'a Path>,
    visited: BTreeSet<PathBuf>,
    exports: BTreeSet<String>,
    built: BuiltExecutable,
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) -> Result<()> {
        if !self.visited.insert(path.to_owned()) {
            return Ok(());
        }
        let bytes = fs::read(path)?;
        let file = ElfFile64::<Endianness>::parse(&*bytes)?;
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File) {
            self.built.source_names.extend(symbol.name()?.rsplit('/').next().map(str::to_owned));
        }
        for symbol in file.dynamic_symbols() {
            let set = if symbol.is_undefined() { &mut self.built.imports } else { &mut self.exports };
            set.insert(symbol.name()?.to_owned());
        }
        let origin = path.parent().unwrap_or(path).to_string_lossy();
        let search = dynamic_texts(&file, &[DT_RUNPATH, DT_RPATH])?.join(":").replace("$ORIGIN", &origin);
        for library in dynamic_texts(&file, &[DT_NEEDED])? {
            let folders = search.split(':').map(Path::new).filter(|folder| folder.is_absolute());
            let mut paths =
                folders.chain(self.own_folders.iter().copied()).map(|folder| folder.join(&library));
            let found = paths.find(|path| path.is_file()).map(|path| resolved(&path));
            if let Some(own) =
                found.as_ref().filter(|path| path.ancestors().any(|folder| self.own_folders.contains(folder)))
            {
                self.read(own)?;
            } else if let Some((name, _)) =
                library.strip_prefix("lib").and_then(|rest| rest.split_once(".so"))
                && !RUNTIMES.contains(&name)
            {
                let folder = found.as_deref().and_then(Path::parent);
                self.built.link_flags.extend(folder.map(|folder| format!("-L{}", folder.display())));
                self.built.link_flags.insert(format!("-l{name}"));
            }
        }
        Ok(())
    }
}

impl BuiltExecutable {
    /// An error means that the file is not an executable, but a script or the like.
    pub fn read(path: &Path, database: &Database) -> Result<Self> {
        let directories = database.compilations.iter().map(|each| each.directory.as_path());
        let mut reader = Reader {
            own_folders: directories.chain(database.path.parent()).collect(),
            visited: BTreeSet::new(),
            exports: BTreeSet::new(),
            built: Self::default(),
        };
        reader.read(&path.canonicalize()?)?;
        let Reader { exports, mut built, .. } = reader;
        built.imports.retain(|name| !exports.contains(name));
        Ok(built)
    }

    pub fn holds(&self, source: &Path) -> bool {
        source.file_name().is_some_and(|name| self.source_names.contains(&*name.to_string_lossy()))
    }
}
