//! Reads functions' signatures from the debug information in a compiler's IR, which C, C++ and Fortran share.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

const MOST_FIELDS: usize = 1024;
const MOST_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    /// A plain `char`, which may be text.
    Character,
    /// A bool or an enum: most bit patterns are not values.
    Flag,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub bytes: usize,
}

/// What a pointer points at, flattened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub bytes: usize,
    /// By their offsets.
    pub fields: Vec<(usize, Scalar)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Value(Scalar),
    /// A Fortran scalar.
    ByReference(Scalar),
    /// `dimensions` counts those whose extent the type does not give, so a C++ reference has none.
    Array {
        element: Element,
        dimensions: usize,
        is_const: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    Nothing,
    Value(Scalar),
    Pointer,
}

pub struct Signature {
    pub name: String,
    pub symbol: String,
    pub parameters: Vec<(String, Shape)>,
    pub returns: Returns,
}

/// Splits at the commas that are outside brackets and quotes.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quoted) = (0, false);
    let is_boundary = move |c: char| {
        quoted ^= c == '"';
        depth += i32::from(!quoted && "({[<".contains(c)) - i32::from(!quoted && ")}]>".contains(c));
        c == ',' && depth == 0 && !quoted
    };
    list.split(is_boundary).map(str::trim).filter(|item| !item.is_empty())
}

/// Each parameter's type and attributes, as `symbol` is defined in `ir`.
pub fn ir_parameters<'a>(ir: &'a str, symbol: &str) -> Option<Vec<&'a str>> {
    let opening = format!("@{symbol}(");
    let mut definitions = ir.lines().filter(|line| line.starts_with("define "));
    let rest = definitions.find_map(|line| line.split_once(&opening))?.1;
    let mut depth = 1;
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some(items(&rest[..end]).collect())
}

#[derive(Clone, Copy)]
struct Node<'a> {
    class: &'a str,
    body: &'a str,
}

impl<'a> Node<'a> {
    fn field(self, name: &str) -> Option<&'a str> {
        let value = items(self.body).find_map(|item| item.strip_prefix(name)?.strip_prefix(": "))?;
        Some(value.trim_matches('"'))
    }

    fn tag(self) -> &'a str {
        self.field("tag").and_then(|tag| tag.strip_prefix("DW_TAG_")).unwrap_or(self.class)
    }

    fn bytes(self, name: &str) -> usize {
        self.field(name).and_then(|bits| bits.parse::<usize>().ok()).unwrap_or(0) / 8
    }
}

pub struct Module<'a> {
    ir: &'a str,
    nodes: HashMap<&'a str, Node<'a>>,
}

impl<'a> Module<'a> {
    pub fn new(ir: &'a str) -> Self {
        let node = |line: &'a str| {
            let (id, rest) = line.split_once(" = ").filter(|(id, _)| id.starts_with('!'))?;
            let (class, body) = rest.trim_start_matches("distinct ").split_once(['(', '{'])?;
            Some((id, Node { class: class.trim_start_matches('!'), body: body.strip_suffix([')', '}'])? }))
        };
        Self { ir, nodes: ir.lines().filter_map(node).collect() }
    }

    fn child(&self, node: Node<'a>, field: &str) -> Option<Node<'a>> {
        self.nodes.get(node.field(field)?).copied()
    }

    /// None stands for `void`.
    fn list(&self, node: Node<'a>, field: &str) -> Vec<Option<Node<'a>>> {
        let ids = self.child(node, field).into_iter().flat_map(|list| items(list.body));
        ids.map(|id| self.nodes.get(id).copied()).collect()
    }

    /// The type behind typedefs and qualifiers, and whether one of them is `const`.
    fn bare(&self, node: Option<Node<'a>>) -> (Option<Node<'a>>, bool) {
        let (mut node, mut is_const) = (node, false);
        while let Some(wrapper) = node
            .filter(|node| ["typedef", "const_type", "restrict_type", "volatile_type"].contains(&node.tag()))
        {
            is_const |= wrapper.tag() == "const_type";
            node = self.child(wrapper, "baseType");
        }
        (node, is_const)
    }

    fn scalar(node: Node<'a>) -> Result<Scalar> {
        let (name, bytes) = (node.field("name").unwrap_or("an unnamed type"), node.bytes("size"));
        let kind = match (node.tag(), node.field("encoding").unwrap_or_default()) {
            ("enumeration_type", _) | (_, "DW_ATE_boolean") => Kind::Flag,
            _ if name == "char" => Kind::Character,
            (_, "DW_ATE_signed" | "DW_ATE_signed_char") => Kind::Signed,
            (_, "DW_ATE_unsigned" | "DW_ATE_unsigned_char" | "DW_ATE_UTF") => Kind::Unsigned,
            (_, "DW_ATE_float") if bytes >= 4 => Kind::Float,
            ("pointer_type" | "reference_type", _) => bail!("it leads to further pointers"),
            ("subroutine_type" | "DISubroutineType", _) => bail!("it is a function"),
            ("structure_type" | "class_type", _) => bail!("it is a `{name}`, passed by value"),
            _ => bail!("it involves `{name}`"),
        };
        ensure!([1, 2, 4, 8].contains(&bytes), "it involves `{name}`");
        Ok(Scalar { kind, bytes })
    }

    /// The product of an array's constant extents, and how many are not constant.
    fn extents(&self, array: Node<'a>) -> (usize, usize) {
        let count = |range: &Option<Node<'a>>| (*range)?.field("count")?.parse::<usize>().ok();
        let ranges = self.list(array, "elements");
        let known: Vec<_> = ranges.iter().filter_map(count).collect();
        (known.iter().copied().fold(1, usize::saturating_mul), ranges.len() - known.len())
    }

    fn element(&self, node: Option<Node<'a>>, depth: usize) -> Result<Element> {
        ensure!(depth < MOST_DEPTH, "its type is nested more than {MOST_DEPTH} deep");
        let single = |scalar: Scalar| Element { bytes: scalar.bytes, fields: vec![(0, scalar)] };
        let Some(node) = self.bare(node).0 else {
            return Ok(single(Scalar { kind: Kind::Unsigned, bytes: 1 }));
        };
        let too_large = format!("one element of it holds more than {MOST_FIELDS} numbers");
        let mut fields = Vec::new();
        let mut place = |offset: usize, inner: &Element| {
            fields.extend(inner.fields.iter().map(|(within, scalar)| (offset + within, *scalar)));
            ensure!(fields.len() <= MOST_FIELDS, "{too_large}");
            Ok(())
        };
        let bytes = match node.tag() {
            "array_type" => {
                ensure!(node.field("dataLocation").is_none(), "it has an assumed shape; declare it as x(n)");
                let (inner, count) =
                    (self.element(self.child(node, "baseType"), depth + 1)?, self.extents(node).0);
                (0..count).try_for_each(|index| place(index * inner.bytes, &inner))?;
                count * inner.bytes
            }
            "structure_type" | "class_type" => {
                for member in self.list(node, "elements").into_iter().flatten() {
                    if ["member", "inheritance"].contains(&member.tag()) {
                        let flags = member.field("flags").unwrap_or_default();
                        ensure!(!flags.contains("BitField"), "it has a bit-field");
                        if !flags.contains("Static") {
                            place(
                                member.bytes("offset"),
                                &self.element(self.child(member, "baseType"), depth + 1)?,
                            )?;
                        }
                    }
                }
                node.bytes("size")
            }
            _ if node.field("encoding") == Some("DW_ATE_complex_float")
                && [8, 16].contains(&node.bytes("size")) =>
            {
                let half = single(Scalar { kind: Kind::Float, bytes: node.bytes("size") / 2 });
                [0, half.bytes].into_iter().try_for_each(|offset| place(offset, &half))?;
                2 * half.bytes
            }
            _ => return Self::scalar(node).map(single),
        };
        ensure!(!fields.is_empty(), "its type has no known members");
        Ok(Element { bytes, fields })
    }

    fn shape(&self, node: Option<Node<'a>>, is_pointer_in_ir: bool) -> Result<Shape> {
        let node = self.bare(node).0.context("the function takes a variable number of arguments")?;
        let (target, own_dimensions) = match node.tag() {
            "pointer_type" => (self.child(node, "baseType"), 1),
            "reference_type" => (self.child(node, "baseType"), 0),
            "array_type" if is_pointer_in_ir => (Some(node), 0),
            _ if is_pointer_in_ir => return Self::scalar(node).map(Shape::ByReference),
            _ => return Self::scalar(node).map(Shape::Value),
        };
        let (bare, is_const) = self.bare(target);
        let inner_dimensions =
            bare.filter(|inner| inner.tag() == "array_type").map_or(0, |inner| self.extents(inner).1);
        Ok(Shape::Array {
            element: self.element(target, 0)?,
            dimensions: own_dimensions + inner_dimensions,
            is_const,
        })
    }

    /// The functions that another file could call: each one's name, and its debug node's id.
    pub fn functions(&self) -> Vec<(&'a str, &'a str)> {
        let callable = |line: &'a str| {
            let (head, rest) = line.strip_prefix("define ")?.split_once('@')?;
            let is_hidden = ["internal", "private", "linkonce", "available_externally"]
                .iter()
                .any(|word| head.contains(word));
            let id = rest.rsplit_once("!dbg ")?.1.split(' ').next()?;
            let name = self.nodes.get(id)?.field("name")?;
            (!is_hidden && name != "main" && !rest.starts_with("_QQmain")).then_some((name, id))
        };
        self.ir.lines().filter_map(callable).collect()
    }

    pub fn signature(&self, id: &str) -> Result<Signature> {
        let function = self.nodes[id];
        let name = function.field("name").unwrap_or_default();
        let symbol = function.field("linkageName").unwrap_or(name);
        let in_ir =
            ir_parameters(self.ir, symbol).with_context(|| format!("the IR does not define {symbol}"))?;
        let types = self.child(function, "type").map(|node| self.list(node, "types")).unwrap_or_default();
        let variables: Vec<_> = self.nodes.values().filter(|node| node.field("scope") == Some(id)).collect();
        let mut parameters = Vec::new();
        for (position, node) in types.iter().enumerate().skip(1) {
            let variable = variables.iter().find(|node| node.field("arg") == Some(&position.to_string()));
            let own_name = variable.and_then(|node| node.field("name"));
            let own_name =
                own_name.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
            let own_name = own_name.map_or_else(|| format!("arg{position}"), str::to_owned);
            let is_pointer = in_ir.get(position - 1).is_some_and(|text| text.starts_with("ptr"));
            let shape =
                self.shape(*node, is_pointer).with_context(|| format!("cannot make up `{own_name}`"))?;
            parameters.push((own_name, shape));
        }
        let returns = match self.bare(types.first().copied().flatten()).0 {
            None => Returns::Nothing,
            Some(node) if ["pointer_type", "reference_type"].contains(&node.tag()) => Returns::Pointer,
            Some(node) => Returns::Value(Self::scalar(node).context("cannot check its result")?),
        };
        ensure!(in_ir.len() == parameters.len(), "it takes hidden arguments");
        Ok(Signature { name: name.to_owned(), symbol: symbol.to_owned(), parameters, returns })
    }
}
