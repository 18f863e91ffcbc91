//! What a function's pointers point into, and what it does with them.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::Function;
use super::text::{call, instruction, items, names, words};

/// The object that a pointer was worked out from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    Global(&'a str),
    /// By the name of its `alloca`.
    Local {
        name: &'a str,
        is_at_start: bool,
    },
    Unknown,
}

pub struct Origins<'a>(HashMap<&'a str, Origin<'a>>);

impl<'a> Origins<'a> {
    pub fn of(function: &Function<'a>) -> Self {
        let mut origins = Self(HashMap::new());
        for line in &function.body {
            let (name, origin) = match instruction(line) {
                (Some(name), "alloca", _) => (name, Origin::Local { name, is_at_start: true }),
                (Some(name), "getelementptr", operands) => {
                    let mut rest = items(operands).skip(1).filter(|item| !item.starts_with('!'));
                    let mut origin = origins.origin(rest.next().unwrap_or_default());
                    if let Origin::Local { is_at_start, .. } = &mut origin {
                        *is_at_start &= rest.all(|index| index.ends_with(" 0"));
                    }
                    (name, origin)
                }
                (Some(name), "call", operands) if operands.contains("@llvm.threadlocal.address") => {
                    (name, names(operands, '@').nth(1).map_or(Origin::Unknown, Origin::Global))
                }
                _ => continue,
            };
            origins.0.insert(name, origin);
        }
        origins
    }

    /// Of an operand with its type, such as `ptr %p`.
    pub fn origin(&self, operand: &'a str) -> Origin<'a> {
        if let Some(symbol) = names(operand, '@').next() {
            return Origin::Global(symbol);
        }
        let value = words(operand).last().and_then(|value| names(value, '%').next());
        value.and_then(|value| self.0.get(value)).copied().unwrap_or(Origin::Unknown)
    }

    fn globals_in(&self, text: &'a str) -> Vec<&'a str> {
        let derived = names(text, '%').filter_map(|value| match self.0.get(value) {
            Some(Origin::Global(symbol)) => Some(*symbol),
            _ => None,
        });
        names(text, '@').chain(derived).collect()
    }
}

/// The symbols that some functions may read and write. One whose address gets away may be either.
#[derive(Default)]
pub struct Uses<'a> {
    pub read: HashSet<&'a str>,
    pub written: HashSet<&'a str>,
    /// Those whose addresses get away.
    pub escaped: HashSet<&'a str>,
    /// Those that a stub is given, which neither reads nor writes them.
    pub shown: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    pub fn of<'b>(functions: impl Iterator<Item = &'b Function<'a>>) -> Self
    where
        'a: 'b,
    {
        Self::with_stubs(functions, &IndexSet::new())
    }

    pub fn with_stubs<'b>(functions: impl Iterator<Item = &'b Function<'a>>, stubs: &IndexSet<&str>) -> Self
    where
        'a: 'b,
    {
        let mut uses = Self::default();
        for function in functions {
            let origins = Origins::of(function);
            for line in &function.body {
                let (_, opcode, operands) = instruction(line);
                let operand = |index| items(operands).nth(index).unwrap_or_default();
                let (read, written, escaped) = match opcode {
                    "getelementptr" => continue,
                    "load" => (operand(1), "", ""),
                    "store" => ("", operand(1), operand(0)),
                    "call" | "invoke" if call(operands).is_some_and(|(callee, _)| stubs.contains(callee)) => {
                        uses.shown.extend(origins.globals_in(operands));
                        continue;
                    }
                    _ => ("", "", operands),
                };
                if !operands.contains("@llvm.") {
                    uses.escaped.extend(origins.globals_in(escaped));
                }
                uses.read.extend([read, escaped].into_iter().flat_map(|text| origins.globals_in(text)));
                uses.written.extend([written, escaped].into_iter().flat_map(|text| origins.globals_in(text)));
            }
        }
        uses
    }
}
