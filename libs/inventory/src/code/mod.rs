//! Lists the functions of machine-code objects, each with a hash that does not depend on where it lies.
//!
//! The hash covers a function's instructions, with each address replaced by what is there: one of its own
//! instructions, another function's name, a variable's name, or a constant's bytes. Padding is left out.

mod aarch64;
mod hash;
mod instruction;
mod object_map;
mod riscv;
mod x86;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use self::hash::Hashing;
use self::object_map::{Linkage, ObjectMap};
use crate::names::readable_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub symbol: String,
    /// Other symbols for the same code.
    pub aliases: Vec<String>,
    /// Static functions of several files may share one.
    pub name: String,
    /// On RISC-V, before the linker shortens its calls.
    pub bytes: u64,
    pub hash: u64,
}

fn of_object(data: &[u8]) -> Result<Vec<(Linkage, Function)>> {
    let map = ObjectMap::parse(data)?;
    let mut hashing = Hashing::new(&map);
    let listed = map.functions().map(|(section, named)| {
        let function = Function {
            symbol: named.symbol.to_owned(),
            aliases: named.aliases.iter().map(|&alias| alias.to_owned()).collect(),
            name: readable_name(named.symbol),
            bytes: named.size,
            hash: hashing.function(section, named),
        };
        (named.linkage, function)
    });
    Ok(listed.collect())
}

/// In the order of the objects. Of the copies of an inline function, it has the one that the linker keeps.
pub fn functions(objects: &[PathBuf]) -> Result<Vec<Function>> {
    let mut all = Vec::new();
    for path in objects {
        let listed = fs::read(path).map_err(Into::into).and_then(|data| of_object(&data));
        all.extend(listed.with_context(|| format!("cannot list the functions of {}", path.display()))?);
    }
    let strong = all.iter().filter(|(linkage, _)| *linkage == Linkage::Strong);
    let mut defined: HashSet<_> = strong.map(|(_, function)| function.symbol.clone()).collect();
    all.retain(|(linkage, function)| *linkage != Linkage::Weak || defined.insert(function.symbol.clone()));
    Ok(all.into_iter().map(|(_, function)| function).collect())
}
