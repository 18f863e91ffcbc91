//! Spells types in C, so that clang passes them as the function expects, and layouts as tables.

use std::fmt::Write;

use crate::layout::{Content, Field, Layout, Pointee};
use crate::signature::{Kind, Record, RecordForm, Scalar, SequenceForm, Type};

/// Every convention passes a larger struct in memory, whatever it holds.
const MOST_BYTES_IN_REGISTERS: usize = 64;
/// And returns one through a hidden pointer, if it is of bytes and at least this large.
const LEAST_BYTES_IN_MEMORY: usize = 24;

pub fn scalar(Scalar { kind, bytes }: Scalar) -> String {
    match (kind, bytes) {
        (Kind::Float, 2) => "_Float16".into(),
        (Kind::Float, 4) => "float".into(),
        (Kind::Float, 8) => "double".into(),
        (Kind::Float, _) => "long double".into(),
        (Kind::Character, _) => "char".into(),
        (Kind::Flag, 1) => "_Bool".into(),
        (_, 16) => "__int128".into(),
        (Kind::Unsigned, _) => format!("uint{}_t", bytes * 8),
        (Kind::Signed | Kind::Flag, _) => format!("int{}_t", bytes * 8),
    }
}

/// As a string literal.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 127.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

pub fn form(form: SequenceForm) -> &'static str {
    match form {
        SequenceForm::Span => "SPAN",
        SequenceForm::LengthFirst => "LENGTH_FIRST",
        SequenceForm::Vector => "VECTOR",
        SequenceForm::String => "STRING",
        SequenceForm::Descriptor { .. } => "DESCRIPTOR",
    }
}

/// `pointee` is the address of a layout.
fn field(Field { path, content, offset, count, stride, presence, .. }: &Field, pointee: &str) -> String {
    let kind = |scalar: Scalar| format!("{:?}", scalar.kind).to_uppercase();
    let (kind, bytes, shift, width) = match *content {
        Content::Number(scalar) => (kind(scalar), scalar.bytes, 0, 0),
        Content::Bits { scalar, shift, width } => (kind(scalar), scalar.bytes.min(8), shift, width),
        Content::Address => ("ADDRESS".into(), 8, 0, 0),
        Content::TextAddress => ("TEXT_ADDRESS".into(), 8, 0, 0),
    };
    let presence = presence.map_or(0, |flag| flag + 1);
    format!(
        "{{{}, {kind}, {bytes}, {offset}, {count}, {stride}, {shift}, {width}, {presence}, {pointee}}}, ",
        quoted(path)
    )
}

/// The definitions that the names given out so far need.
#[derive(Default)]
pub struct Definitions {
    pub text: String,
    types: Vec<Type>,
    layouts: Vec<Layout>,
}

impl Definitions {
    fn record(&mut self, record: &Record) -> String {
        let mut members = String::new();
        for (place, member) in record.members.iter().enumerate() {
            let _ = match member.of {
                Type::Bits { scalar: own, width, .. } => {
                    write!(members, "{} m{place} : {width}; ", scalar(own))
                }
                _ => write!(members, "{} m{place}; ", self.name(&member.of)),
            };
        }
        let plain = record.members.iter().map(|member| (String::new(), member.of.clone())).collect();
        let is_plain = record.form != RecordForm::Union
            && !record.members.iter().any(|each| matches!(each.of, Type::Bits { .. }));
        let attribute = match Type::structure(plain, false).bytes() {
            bytes if is_plain && bytes > record.bytes => "__attribute__((packed)) ".into(),
            bytes if is_plain && bytes < record.bytes => {
                format!("__attribute__((aligned({}))) ", 1 << record.bytes.trailing_zeros())
            }
            _ => String::new(),
        };
        format!(
            "{} {attribute}{{ {members}}}",
            if record.form == RecordForm::Union { "union" } else { "struct" }
        )
    }

    /// For a type that is passed or returned by value.
    pub fn name(&mut self, of: &Type) -> String {
        if let Some(place) = self.types.iter().position(|known| known == of) {
            return format!("type_{place}");
        }
        let mut bytes = of.bytes();
        let definition = match of {
            Type::Number(own) | Type::Bits { scalar: own, .. } => return scalar(*own),
            Type::NumberByReference(_) | Type::Pointer(_) | Type::Link | Type::Callback(_) => {
                return "void *".into();
            }
            Type::Vector { lane, .. } => format!("{} __attribute__((vector_size({bytes})))", scalar(*lane)),
            _ if of.is_passed_by_address() || bytes > 4 * MOST_BYTES_IN_REGISTERS => {
                bytes = bytes.max(LEAST_BYTES_IN_MEMORY).next_multiple_of(of.alignment());
                format!("struct {{ _Alignas({}) char bytes[{bytes}]; }}", of.alignment())
            }
            Type::Array { element, count } => {
                format!("struct {{ {} elements[{count}]; }}", self.name(element))
            }
            Type::Record(record) if record.members.is_empty() => {
                bytes = 0;
                "struct {}".into()
            }
            Type::Record(record) => self.record(record),
            Type::Sequence(_) => "struct { uint64_t first, second; }".into(),
        };
        let name = format!("type_{}", self.types.len());
        self.types.push(of.clone());
        let _ = writeln!(self.text, "typedef {definition} {name};");
        let _ = writeln!(
            self.text,
            "_Static_assert(sizeof({name}) == {bytes}, \"C cannot spell an argument's type\");"
        );
        name
    }

    /// Gives its address.
    pub fn layout(&mut self, layout: &Layout) -> String {
        if let Some(place) = self.layouts.iter().position(|known| known == layout) {
            return format!("&layout_{place}");
        }
        let mut containers = String::new();
        for each in &layout.containers {
            let element = self.layout(&each.element);
            let _ = write!(
                containers,
                "{{{}, {}, {}, {element}}}, ",
                quoted(&each.path),
                each.offset,
                form(each.form)
            );
        }
        let pointees = Vec::from_iter(layout.fields.iter().map(|field| match &field.pointee {
            Pointee::Unknown => Some("NULL".into()),
            Pointee::Untyped => Some("UNTYPED".into()),
            Pointee::Of(pointee) => Some(self.layout(pointee)),
            Pointee::Itself => None,
        }));
        let place = self.layouts.len();
        let itself = format!("&layout_{place}");
        let fields = layout.fields.iter().zip(&pointees);
        let fields =
            String::from_iter(fields.map(|(each, pointee)| field(each, pointee.as_ref().unwrap_or(&itself))));
        self.layouts.push(layout.clone());
        let _ = writeln!(
            self.text,
            "static const struct layout layout_{place} = {{{}, (const struct field[]){{{fields}{{0}}}}, (const struct container[]){{{containers}{{0}}}}}};",
            layout.bytes
        );
        itself
    }
}
