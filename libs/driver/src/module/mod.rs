//! A module of LLVM IR, as a compiler prints it. Every language that `compare` takes is read through one.

pub mod debug;
pub mod text;
mod types;
pub mod uses;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use self::debug::Node;
use self::text::{first_word, items, name, names, parenthesized, words};

/// A variable whose name starts so holds the address of something that the driver could not name.
pub const EXPORT_PREFIX: &str = "payoff_export_";

pub struct Function<'a> {
    pub symbol: &'a str,
    /// Its `define` or `declare` line.
    pub head: &'a str,
    /// Each with its attributes and its name.
    pub parameters: Vec<&'a str>,
    pub returns: &'a str,
    /// Empty if it is only declared.
    pub body: Vec<&'a str>,
}

pub struct Variable<'a> {
    pub symbol: &'a str,
    pub line: &'a str,
    /// The words before its type, of which the last is `global` or `constant`.
    pub qualifiers: Vec<&'a str>,
    pub type_text: &'a str,
    /// None if it is only declared.
    pub initializer: Option<&'a str>,
}

pub struct Module<'a> {
    pub ir: &'a str,
    pub functions: IndexMap<&'a str, Function<'a>>,
    pub variables: IndexMap<&'a str, Variable<'a>>,
    named_types: HashMap<&'a str, &'a str>,
    /// By their numbers, as in `#0`.
    attribute_groups: HashMap<&'a str, &'a str>,
    nodes: HashMap<&'a str, Node<'a>>,
}

impl<'a> Function<'a> {
    fn parse(head: &'a str) -> Option<Self> {
        let (before, rest) = head.split_once(" @")?;
        let (symbol, rest) = name(rest);
        let parameters = items(parenthesized(rest)).collect();
        Some(Self { symbol, head, parameters, returns: words(before).last()?, body: Vec::new() })
    }

    pub fn is_defined(&self) -> bool {
        !self.body.is_empty()
    }

    /// Whether every build keeps it under its symbol.
    pub fn is_visible(&self) -> bool {
        let hiding = ["internal", "private", "linkonce", "linkonce_odr", "available_externally"];
        self.is_defined() && !self.head.split(' ').take(3).any(|word| hiding.contains(&word))
    }
}

impl<'a> Variable<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (symbol, rest) = name(&line[1..]);
        let (mut rest, mut qualifiers) = (rest.strip_prefix(" = ")?, Vec::new());
        while !matches!(qualifiers.last(), Some(&("global" | "constant"))) {
            let word;
            (word, rest) = first_word(rest);
            qualifiers.push(Some(word).filter(|word| !word.is_empty())?);
        }
        let (type_text, rest) = first_word(rest);
        let initializer = items(rest).next().filter(|_| !rest.starts_with(','));
        Some(Self { symbol, line, qualifiers, type_text, initializer })
    }

    /// The symbol by which a driver finds it, if it is an export. One within a function has a section to itself.
    pub fn export_symbol(&self) -> Option<String> {
        match self.line.split_once(&format!(", section \"{EXPORT_PREFIX}")) {
            Some((_, rest)) => Some(format!("__start_{EXPORT_PREFIX}{}", name(rest).0)),
            None => self.symbol.starts_with(EXPORT_PREFIX).then(|| self.symbol.to_owned()),
        }
    }

    pub fn is(&self, qualifier: &str) -> bool {
        self.qualifiers.iter().any(|word| word.starts_with(qualifier))
    }

    pub fn is_visible(&self) -> bool {
        !["internal", "private", "linkonce", "appending"].iter().any(|word| self.is(word))
    }
}

impl<'a> Module<'a> {
    pub fn new(ir: &'a str) -> Self {
        let (mut functions, mut variables) = (IndexMap::new(), IndexMap::new());
        let (mut named_types, mut attribute_groups, mut nodes) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        let mut lines = ir.lines();
        while let Some(line) = lines.next() {
            if line.starts_with("define ") || line.starts_with("declare ") {
                let Some(mut function) = Function::parse(line) else { continue };
                if line.starts_with("define ") {
                    function.body.extend(lines.by_ref().take_while(|line| *line != "}"));
                }
                functions.insert(function.symbol, function);
            } else if line.starts_with('@') {
                variables.extend(Variable::parse(line).map(|variable| (variable.symbol, variable)));
            } else if line.starts_with('%') {
                named_types.extend(line.split_once(" = type "));
            } else if let Some(group) = line.strip_prefix("attributes ") {
                attribute_groups.extend(group.split_once(" = "));
            } else {
                nodes.extend(Node::parse(line));
            }
        }
        Self { ir, functions, variables, named_types, attribute_groups, nodes }
    }

    pub fn attributes(&self, function: &Function<'_>) -> &'a str {
        let group = function.head.split(' ').find_map(|word| self.attribute_groups.get(word));
        group.copied().unwrap_or_default()
    }

    /// `symbol`, and every function and variable that it mentions, directly or through others.
    pub fn reached_from(&self, symbol: &str) -> IndexSet<&'a str> {
        let mut reached: IndexSet<&'a str> =
            self.functions.get(symbol).map(|own| own.symbol).into_iter().collect();
        let mut next = 0;
        while let Some(&symbol) = reached.get_index(next) {
            next += 1;
            let body = self.functions.get(symbol).into_iter().flat_map(|function| &function.body).copied();
            let value = self.variables.get(symbol).and_then(|variable| variable.initializer);
            let is_known =
                |name: &&str| self.functions.contains_key(name) || self.variables.contains_key(name);
            reached.extend(body.chain(value).flat_map(|line| names(line, '@')).filter(is_known));
        }
        reached
    }

    /// The defined functions among `symbols`.
    pub fn bodies<'b>(&'b self, symbols: &'b IndexSet<&str>) -> impl Iterator<Item = &'b Function<'a>> {
        symbols
            .iter()
            .filter_map(|symbol| self.functions.get(*symbol))
            .filter(|function| function.is_defined())
    }

    /// The variable that holds the address of `symbol`.
    pub fn export_of(&self, symbol: &str) -> Option<&Variable<'a>> {
        let mut exports = self.variables.values().filter(|variable| variable.export_symbol().is_some());
        exports.find(|export| export.initializer.and_then(|value| names(value, '@').next()) == Some(symbol))
    }
}
