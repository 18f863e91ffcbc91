//! Turns the nodes that describe a type into a [`Type`].

use anyhow::{Context, Result, bail, ensure};

use super::{Node, pointer};
use crate::module::Module;
use crate::signature::{
    Access, Extent, Kind, Member, Prototype, Record, RecordForm, Scalar, Sequence, SequenceForm, Type,
};

const MOST_DEPTH: usize = 64;
const MOST_NODES: usize = 4096;

pub struct TypeReader<'m, 'a> {
    module: &'m Module<'a>,
    /// The records being read, outermost first.
    enclosing: Vec<&'a str>,
    depth: usize,
    nodes_read: usize,
}

fn scalar(node: Node<'_>) -> Result<Scalar> {
    let (name, bytes) = (node.name().unwrap_or("an unnamed type"), node.number("size") / 8);
    let kind = match (node.tag(), node.field("encoding").unwrap_or_default()) {
        ("enumeration_type", _) if name == "byte" => Kind::Unsigned,
        ("enumeration_type", _) | (_, "DW_ATE_boolean") => Kind::Flag,
        _ if ["__bf16", "__float128"].contains(&name) || name.contains("_BitInt") => {
            bail!("it involves `{name}`")
        }
        _ if name == "char" => Kind::Character,
        (_, "DW_ATE_signed" | "DW_ATE_signed_char") => Kind::Signed,
        (_, "DW_ATE_unsigned" | "DW_ATE_unsigned_char" | "DW_ATE_UTF") => Kind::Unsigned,
        (_, "DW_ATE_float") if bytes != 16 || name == "long double" => Kind::Float,
        _ => bail!("it involves `{name}`"),
    };
    ensure!([1, 2, 4, 8, 16].contains(&bytes), "it involves `{name}`");
    Ok(Scalar { kind, bytes })
}

fn sequence(element: Type, form: SequenceForm, is_const: bool) -> Type {
    let access = if is_const { Access::Read } else { Access::Updated };
    Type::Sequence(Sequence { element: element.into(), form, access })
}

fn leads_elsewhere(of: &Type) -> bool {
    matches!(of, Type::Pointer(_) | Type::Link | Type::Callback(_))
}

impl<'m, 'a> TypeReader<'m, 'a> {
    pub fn new(module: &'m Module<'a>) -> Self {
        Self { module, enclosing: Vec::new(), depth: 0, nodes_read: 0 }
    }

    /// The type behind typedefs and qualifiers, and whether one of them is `const`.
    fn bare(&self, mut node: Option<Node<'a>>) -> (Option<Node<'a>>, bool) {
        let wrappers = ["typedef", "const_type", "restrict_type", "volatile_type", "atomic_type"];
        let mut is_const = false;
        while let Some(wrapper) = node.filter(|node| wrappers.contains(&node.tag())) {
            is_const |= wrapper.tag() == "const_type";
            node = self.module.child(wrapper, "baseType");
        }
        (node, is_const)
    }

    fn base(&self, node: Node<'a>) -> Option<Node<'a>> {
        self.module.child(node, "baseType")
    }

    /// The product of an array's constant extents, and how many are not constant.
    fn extents(&self, array: Node<'a>) -> (usize, usize) {
        let count = |range: &Option<Node<'a>>| (*range)?.field("count")?.parse::<usize>().ok();
        let ranges = self.module.list(array, "elements");
        let known: Vec<_> = ranges.iter().filter_map(count).collect();
        (known.iter().copied().fold(1, usize::saturating_mul), ranges.len() - known.len())
    }

    /// As it lies in memory. `void` is a byte.
    pub fn stored(&mut self, node: Option<Node<'a>>, is_in_const: bool) -> Result<Type> {
        let (node, is_const) = self.bare(node);
        let Some(node) = node else { return Ok(Type::Number(Scalar::BYTE)) };
        (self.depth, self.nodes_read) = (self.depth + 1, self.nodes_read + 1);
        ensure!(self.depth < MOST_DEPTH, "its type is nested more than {MOST_DEPTH} deep");
        ensure!(self.nodes_read < MOST_NODES, "its type has more than {MOST_NODES} parts");
        let is_const = is_const || is_in_const;
        let of = match node.tag() {
            "pointer_type" => self.pointer_to(self.base(node), 1),
            "reference_type" | "rvalue_reference_type" => self.pointer_to(self.base(node), 0),
            "array_type" => self.array(node, is_const),
            "structure_type" | "class_type" | "union_type" => self.record(node, is_const),
            _ if node.field("encoding") == Some("DW_ATE_complex_float") => {
                let part = Type::Number(Scalar { kind: Kind::Float, bytes: node.number("size") / 16 });
                ensure!([4, 8].contains(&part.bytes()), "it is a complex number of an unusual size");
                Ok(Type::structure(vec![("re".into(), part.clone()), ("im".into(), part)], false))
            }
            _ => scalar(node).map(Type::Number),
        };
        self.depth -= 1;
        of
    }

    /// A returned pointer is only located, so what it points at need not be known.
    pub fn result(&mut self, node: Option<Node<'a>>) -> Result<Option<Type>> {
        let Some(node) = self.bare(node).0 else { return Ok(None) };
        let of = self.stored(Some(node), false);
        let is_pointer = node.tag().contains("pointer") || node.tag().contains("reference");
        let opaque = || pointer(Type::Number(Scalar::BYTE), Extent::Untyped, true);
        of.or_else(|error| if is_pointer { Ok(opaque()) } else { Err(error) }).map(Some)
    }

    /// A Fortran argument that is passed by reference.
    pub fn dummy_argument(&mut self, node: Node<'a>) -> Result<Type> {
        if node.field("dataLocation").is_some() {
            let is_allocatable = node.field("allocated").is_some();
            let form = SequenceForm::Descriptor { rank: self.extents(node).1, is_allocatable };
            return Ok(sequence(self.stored(self.base(node), false)?, form, false));
        }
        ensure!(node.tag() != "pointer_type", "it is a scalar pointer");
        scalar(node).map(Type::NumberByReference).or_else(|_| self.pointer_to(Some(node), 0))
    }

    fn pointer_to(&mut self, target: Option<Node<'a>>, mut dimensions: usize) -> Result<Type> {
        let (bare, mut is_const) = self.bare(target);
        let extent = |dimensions| {
            if dimensions == 0 { Extent::Declared("1".into()) } else { Extent::Open(dimensions) }
        };
        let of = match bare {
            Some(node) if self.enclosing.contains(&node.id) => {
                ensure!(self.enclosing.last() == Some(&node.id), "its types point at each other");
                return Ok(Type::Link);
            }
            Some(node) if node.class == "DISubroutineType" => return self.callback(node),
            _ if bare.is_none_or(|node| node.has_flag("FwdDecl")) => {
                return Ok(pointer(Type::Number(Scalar::BYTE), Extent::Untyped, is_const));
            }
            Some(node) if node.tag() == "array_type" && !node.has_flag("Vector") => {
                let (count, open) = self.extents(node);
                is_const |= self.bare(self.base(node)).1;
                let element = self.stored(self.base(node), is_const)?;
                dimensions += open;
                match (count, dimensions) {
                    (_, 0) => return Ok(pointer(element, Extent::Declared(count.to_string()), is_const)),
                    (1, _) => element,
                    _ => Type::Array { element: element.into(), count },
                }
            }
            _ => self.stored(target, false)?,
        };
        Ok(pointer(of, extent(dimensions), is_const))
    }

    fn callback(&mut self, node: Node<'a>) -> Result<Type> {
        let types = self.module.list(node, "types");
        let mut parameters = Vec::new();
        for (position, node) in types.iter().skip(1).flatten().enumerate() {
            parameters
                .push((format!("arg{position}"), self.result(Some(*node))?.context("it takes a `void`")?));
        }
        let returns = self.result(types.first().copied().flatten())?;
        Ok(Type::Callback(Prototype { parameters, returns }.into()))
    }

    fn array(&mut self, node: Node<'a>, is_const: bool) -> Result<Type> {
        ensure!(node.field("dataLocation").is_none(), "it holds an allocatable or a pointer array");
        let (element, (count, open)) = (self.stored(self.base(node), is_const)?, self.extents(node));
        match element {
            Type::Number(lane) if node.has_flag("Vector") => {
                ensure!(open == 0, "it is a scalable vector");
                ensure!(lane.kind != Kind::Flag, "it is a vector of bools");
                Ok(Type::Vector { lane, lanes: count })
            }
            _ => Ok(Type::Array { element: element.into(), count: if open == 0 { count } else { 0 } }),
        }
    }

    /// The standard library's classes that are known by name.
    fn standard(&mut self, node: Node<'a>, is_const: bool) -> Result<Option<Type>> {
        let name = node.name().unwrap_or_default();
        let arguments = self.module.list(node, "templateParams");
        let class = name.split('<').next().unwrap_or_default();
        let first = arguments.first().copied().flatten().and_then(|first| self.module.child(first, "type"));
        let is_libcxx = node.field("identifier").is_some_and(|symbol| symbol.starts_with("_ZTSNSt3__1"));
        let has_const_elements = self.bare(first).1;
        let (form, is_const) = match class {
            "__normal_iterator" | "__wrap_iter" => return self.stored(first, false).map(Some),
            "span" if node.number("size") == 64 => {
                let count = name.rsplit(' ').next().unwrap_or_default().trim_end_matches(['>', 'U', 'L']);
                let element = self.stored(first, false)?;
                return Ok(Some(pointer(element, Extent::Declared(count.into()), has_const_elements)));
            }
            "span" => (SequenceForm::Span, has_const_elements),
            "basic_string_view" if is_libcxx => (SequenceForm::Span, true),
            "basic_string_view" | "initializer_list" => (
                if class == "initializer_list" { SequenceForm::Span } else { SequenceForm::LengthFirst },
                true,
            ),
            "vector" if node.number("size") == 192 && !name.starts_with("vector<bool") => {
                (SequenceForm::Vector, is_const)
            }
            "basic_string" if name.starts_with("basic_string<char,") && !is_libcxx => {
                (SequenceForm::String, is_const)
            }
            "optional" => {
                let flag = Type::Number(Scalar { kind: Kind::Flag, bytes: 1 });
                let members =
                    vec![("value".into(), self.stored(first, is_const)?), ("has_value".into(), flag)];
                let Type::Record(record) = Type::structure(members, false) else { return Ok(None) };
                let is_passed_by_address = node.has_flag("PassByReference");
                return Ok(Some(Type::Record(Record {
                    form: RecordForm::Optional,
                    is_passed_by_address,
                    ..record
                })));
            }
            "variant" | "expected" => bail!("it involves `std::{class}`"),
            _ => return Ok(None),
        };
        Ok(Some(sequence(self.stored(first, is_const && form.is_owner())?, form, is_const)))
    }

    fn record(&mut self, node: Node<'a>, is_const: bool) -> Result<Type> {
        let (name, symbol) = (node.name().unwrap_or_default(), node.field("identifier").unwrap_or_default());
        let is_standard =
            ["_ZTSSt", "_ZTSNSt", "_ZTSN9__gnu_cxx"].iter().any(|start| symbol.starts_with(start));
        if is_standard && let Some(known) = self.standard(node, is_const)? {
            return Ok(known);
        }
        ensure!(!node.has_flag("FwdDecl"), "`{name}` is not defined");
        self.enclosing.push(node.id);
        let members = self.members(node, is_const);
        self.enclosing.pop();
        let form = if node.tag() == "union_type" { RecordForm::Union } else { RecordForm::Struct };
        let (bytes, is_passed_by_address) = (node.number("size") / 8, node.has_flag("PassByReference"));
        let class = name.split('<').next().unwrap_or_default();
        let is_transparent = ["pair", "array", "tuple", "_Tuple_impl", "_Head_base"].contains(&class);
        match members.map(|members| Type::Record(Record { bytes, members, form, is_passed_by_address })) {
            Ok(of) if !is_standard || is_transparent || !of.holds(&leads_elsewhere) => Ok(of),
            Err(error) if !is_standard || is_transparent => Err(error),
            _ => bail!("it involves `std::{class}`"),
        }
    }

    fn members(&mut self, record: Node<'a>, is_const: bool) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for node in self.module.list(record, "elements").into_iter().flatten() {
            if !["member", "inheritance"].contains(&node.tag()) || node.has_flag("Static") {
                continue;
            }
            let (name, first_bit) = (node.name().unwrap_or_default(), node.number("offset"));
            ensure!(!name.starts_with("_vptr") && !node.has_flag("Virtual"), "its class has virtual members");
            let mut of = self.stored(self.base(node), is_const)?;
            if let (Type::Number(scalar), true) = (&of, node.has_flag("BitField")) {
                ensure!(first_bit % 8 + node.number("size") <= 64, "it has a very wide bit-field");
                of = Type::Bits { scalar: *scalar, shift: first_bit % 8, width: node.number("size") };
            }
            let is_empty = matches!(&of, Type::Record(inner) if inner.members.is_empty()) || of.bytes() == 0;
            members.extend((!is_empty).then(|| Member { name: name.into(), offset: first_bit / 8, of }));
        }
        Ok(members)
    }
}
