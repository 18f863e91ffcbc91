//! Gives the names that ThinLTO invents the same spelling in every build.
//!
//! To call another source's `static f`, ThinLTO exports it as `f.llvm.HASH`. The hash covers that source's bitcode, with
//! the compiler's version in it, so builds with the same machine code would not be found identical.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};

use super::debug_text::map_numbers;

const MARK: &str = ".llvm.";

/// For each hash, the place of the object that it belongs to.
pub type Places = HashMap<usize, usize>;

fn hash_in(name: &str) -> Option<usize> {
    name.rsplit_once(MARK)?.1.parse().ok()
}

pub fn renumber_text(text: &str, places: &Places) -> String {
    let renumber = |hash| format!("{MARK}{}", places.get(&hash).copied().unwrap_or(hash));
    text.split_inclusive('\n').map(|line| map_numbers(line, MARK, renumber)).collect()
}

/// Every name stays where it is, since symbols and sections refer to it by its offset.
fn renumber_strings(table: &mut [u8], places: &Places) {
    for name in table.split_mut(|&byte| byte == 0) {
        let Some(hash) = str::from_utf8(name).ok().and_then(hash_in) else { continue };
        let (Some(place), digits) = (places.get(&hash), hash.to_string().len()) else { continue };
        let start = name.len() - digits;
        name[start..].copy_from_slice(&format!("{place:\0<digits$}").as_bytes()[..digits]);
    }
}

pub fn renumber_objects(objects: &[PathBuf]) -> Result<Places> {
    let mut places = Places::new();
    for (place, path) in objects.iter().enumerate() {
        let data = fs::read(path)?;
        let file = object::File::parse(&*data)?;
        let defined = file.symbols().filter(ObjectSymbol::is_definition);
        places.extend(defined.filter_map(|symbol| Some((hash_in(symbol.name().ok()?)?, place))));
    }
    for path in objects.iter().filter(|_| !places.is_empty()) {
        let mut data = fs::read(path)?;
        let range =
            object::File::parse(&*data)?.section_by_name(".strtab").and_then(|table| table.file_range());
        let (start, size) = range.context("an object has no table of names")?;
        renumber_strings(&mut data[start as usize..][..size as usize], &places);
        fs::write(path, data)?;
    }
    Ok(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_becomes_its_objects_place() {
        let places = Places::from([(98765, 12)]);
        let mut table = *b"\0.text.f.llvm.98765\0g.llvm.4321\0";
        renumber_strings(&mut table, &places);
        assert_eq!(&table, b"\0.text.f.llvm.12\0\0\0\0g.llvm.4321\0");
        assert_eq!(renumber_text("call f.llvm.98765@PLT\n", &places), "call f.llvm.12@PLT\n");
    }
}
