//! Reads declarations from the debug information in IR, which C, C++ and Fortran share.

mod types;

use anyhow::{Context, Result, ensure};

use self::types::TypeReader;
use super::text::{debug_id, first_word, items, names};
use super::{Function, Module, Variable};
use crate::signature::{Access, Extent, Pointer, Prototype, Type};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    id: &'a str,
    class: &'a str,
    body: &'a str,
}

impl<'a> Node<'a> {
    pub(super) fn parse(line: &'a str) -> Option<(&'a str, Self)> {
        let (id, rest) = line.split_once(" = ").filter(|(id, _)| id.starts_with('!'))?;
        let (class, body) = rest.trim_start_matches("distinct ").split_once(['(', '{'])?;
        Some((id, Self { id, class: class.trim_start_matches('!'), body: body.strip_suffix([')', '}'])? }))
    }

    fn field(self, name: &str) -> Option<&'a str> {
        let value = items(self.body).find_map(|item| item.strip_prefix(name)?.strip_prefix(": "))?;
        Some(value.trim_matches('"'))
    }

    pub fn name(self) -> Option<&'a str> {
        self.field("name")
    }

    pub fn line(self) -> usize {
        self.number("line")
    }

    fn tag(self) -> &'a str {
        self.field("tag").and_then(|tag| tag.strip_prefix("DW_TAG_")).unwrap_or(self.class)
    }

    fn number(self, name: &str) -> usize {
        self.field(name).and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }

    fn has_flag(self, flag: &str) -> bool {
        self.field("flags").is_some_and(|flags| flags.contains(flag))
    }
}

/// A variable of the source. A Fortran common block is one symbol with several.
pub struct Declared<'a> {
    pub node: Node<'a>,
    pub offset: usize,
}

impl<'a> Module<'a> {
    fn child(&self, node: Node<'a>, field: &str) -> Option<Node<'a>> {
        self.nodes.get(node.field(field)?).copied()
    }

    /// None stands for `void`.
    fn list(&self, node: Node<'a>, field: &str) -> Vec<Option<Node<'a>>> {
        let ids = self.child(node, field).into_iter().flat_map(|list| items(list.body));
        ids.map(|id| self.nodes.get(id).copied()).collect()
    }

    /// The node that a function's head or an instruction names.
    pub fn node_of(&self, line: &str) -> Option<Node<'a>> {
        self.nodes.get(debug_id(line)?).copied()
    }

    /// Whether the source itself declares it, and no header.
    pub fn is_in_main_file(&self, node: Node<'a>, file_name: &str) -> bool {
        let path = self.child(node, "file").and_then(|file| file.field("filename")).unwrap_or_default();
        // Other bytes are escaped there.
        let is_escaped = !file_name.is_ascii() && path.contains('\\');
        (is_escaped || path.rsplit('/').next() == Some(file_name)) && !node.has_flag("Artificial")
    }

    /// An instruction's line in the source, unless it was inlined.
    pub fn source_line(&self, instruction: &str) -> Option<usize> {
        let place = self.node_of(instruction).filter(|place| place.field("inlinedAt").is_none())?;
        Some(place.number("line")).filter(|&line| line > 0)
    }

    /// What the end of the file would call it. None if it is a function's or a class's own.
    pub fn qualified_name(&self, node: Node<'a>) -> Option<String> {
        let (mut parts, mut scope) = (vec![node.name()?], self.child(node, "scope"));
        while let Some(namespace) = scope.filter(|scope| scope.class == "DINamespace") {
            parts.splice(..0, namespace.name());
            scope = self.child(namespace, "scope");
        }
        scope.is_none_or(|scope| ["DIFile", "DICompileUnit"].contains(&scope.class)).then(|| parts.join("::"))
    }

    /// Whether a function declares this variable.
    pub fn is_local(&self, variable: Node<'a>) -> bool {
        self.child(variable, "scope")
            .is_some_and(|scope| ["DISubprogram", "DILexicalBlock"].contains(&scope.class))
    }

    pub fn declared(&self, variable: &Variable<'a>) -> Vec<Declared<'a>> {
        let one = |attachment: &str| {
            let expression = *self.nodes.get(first_word(attachment).0)?;
            let offset =
                expression.body.split_once("DW_OP_plus_uconst, ").map(|(_, rest)| rest.trim_end_matches(')'));
            Some(Declared {
                node: self.child(expression, "var")?,
                offset: offset.map_or(Ok(0), str::parse).ok()?,
            })
        };
        variable.line.split(", !dbg ").skip(1).filter_map(one).collect()
    }

    /// Of a global or a local variable.
    pub fn declared_type(&self, variable: Node<'a>) -> Result<Type> {
        TypeReader::new(self).stored(self.child(variable, "type"), false)
    }

    /// The variable that an `alloca` holds.
    pub fn local_variable(&self, function: &Function<'a>, alloca: &str) -> Option<Node<'a>> {
        let mut declarations = function
            .body
            .iter()
            .filter(|line| line.contains("dbg_declare(") || line.contains("dbg.declare("));
        let line = declarations.find(|line| names(line, '%').next() == Some(alloca))?;
        self.nodes.get(first_word(&line[line.find('!')?..]).0).copied()
    }

    /// A function's parameters and result. Fortran passes by reference whatever is a pointer in the IR.
    pub fn prototype(&self, function: &Function<'a>, is_fortran: bool) -> Result<Prototype> {
        let own = self.node_of(function.head).context("it has no debug information")?;
        let types = self.child(own, "type").map(|node| self.list(node, "types")).unwrap_or_default();
        let is_own =
            |node: &&Node<'a>| node.class == "DILocalVariable" && node.field("scope") == Some(own.id);
        let variables = Vec::from_iter(self.nodes.values().filter(is_own));
        let mut parameters = Vec::new();
        for (position, node) in types.iter().enumerate().skip(1) {
            let variable = variables.iter().find(|node| node.number("arg") == position);
            let name = variable.and_then(|node| node.name());
            let name = name.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
            let name = name.map_or_else(|| format!("arg{position}"), str::to_owned);
            let node = node.context("it takes a variable number of arguments")?;
            let is_pointer =
                function.parameters.get(position - 1).is_some_and(|text| text.starts_with("ptr"));
            let mut reader = TypeReader::new(self);
            let of = if is_fortran && is_pointer {
                reader.dummy_argument(node)
            } else {
                reader.stored(Some(node), false)
            };
            parameters.push((name.clone(), of.with_context(|| format!("cannot make up `{name}`"))?));
        }
        ensure!(!is_fortran || function.parameters.len() == parameters.len(), "it takes hidden arguments");
        let returns = TypeReader::new(self).result(types.first().copied().flatten());
        Ok(Prototype { parameters, returns: returns.context("cannot check its result")? })
    }
}

fn pointer(target: Type, extent: Extent, is_const: bool) -> Type {
    let access = if is_const { Access::Read } else { Access::Updated };
    Type::Pointer(Pointer { target: target.into(), extent, access })
}
