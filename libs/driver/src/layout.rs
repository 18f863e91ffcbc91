//! Where the numbers and addresses lie in a value, so that a driver can fill it in and compare it.

use anyhow::{Result, bail, ensure};

use crate::signature::{Extent, Kind, Member, Record, RecordForm, Scalar, SequenceForm, Type};

const MOST_FIELDS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Number(Scalar),
    Bits {
        scalar: Scalar,
        shift: usize,
        width: usize,
    },
    Address,
    /// If it points at a constant, the text there is compared.
    TextAddress,
}

/// `count` values that are `stride` bytes apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// As in `.corner.x`.
    pub path: String,
    pub content: Content,
    pub offset: usize,
    pub count: usize,
    pub stride: usize,
    /// The offset of the flag that says whether it holds a value.
    pub presence: Option<usize>,
    pub pointee: Pointee,
}

/// What a field points at, for when that is memory that the function has allocated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pointee {
    Unknown,
    /// As with `void *`.
    Untyped,
    Of(Box<Layout>),
    /// The record that has the field.
    Itself,
}

/// A vector or a string whose elements are on the heap, where the function may move them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub path: String,
    pub offset: usize,
    pub form: SequenceForm,
    pub element: Layout,
}

/// Where the elements of vectors and strings are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Elements {
    InArrays,
    OnTheHeap,
}

/// Padding is in no field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub bytes: usize,
    pub fields: Vec<Field>,
    pub containers: Vec<Container>,
}

/// Of a union, only the largest.
pub fn live_members(record: &Record) -> Vec<&Member> {
    match record.form {
        RecordForm::Struct | RecordForm::Optional => record.members.iter().collect(),
        RecordForm::Union => {
            record.members.iter().rev().max_by_key(|member| member.of.bytes()).into_iter().collect()
        }
    }
}

impl Field {
    fn new(path: &str, content: Content, offset: usize, count: usize) -> Self {
        let stride = if let Content::Number(scalar) = content { scalar.bytes } else { 8 };
        Self { path: path.into(), content, offset, count, stride, presence: None, pointee: Pointee::Unknown }
    }
}

impl Pointee {
    fn of(target: &Type) -> Self {
        Layout::of(target, Elements::InArrays).map_or(Self::Unknown, |layout| Self::Of(layout.into()))
    }
}

impl Layout {
    pub fn of(of: &Type, elements: Elements) -> Result<Self> {
        let mut layout = Self { bytes: of.bytes().max(1), ..Self::default() };
        match of {
            Type::Number(scalar) => layout.add("", Content::Number(*scalar), 0, 1),
            &Type::Bits { scalar, shift, width } => {
                layout.add("", Content::Bits { scalar, shift, width }, 0, 1);
            }
            Type::Vector { lane, lanes } => layout.add("", Content::Number(*lane), 0, *lanes),
            Type::Pointer(pointer) => {
                let content = if pointer.target.is_text() { Content::TextAddress } else { Content::Address };
                let target = (pointer.extent != Extent::Untyped).then_some(&*pointer.target);
                layout.add_address("", content, 0, target.map_or(Pointee::Untyped, Pointee::of));
            }
            Type::Link => layout.add_address("", Content::Address, 0, Pointee::Itself),
            Type::Callback(_) | Type::NumberByReference(_) => layout.add("", Content::Address, 0, 1),
            Type::Array { element, count } => layout.repeat(&Self::of_part(element, elements)?, *count)?,
            Type::Record(record) => {
                for member in live_members(record) {
                    let is_optional =
                        record.form == RecordForm::Optional && Some(member) != record.members.last();
                    let presence = record.members.last().filter(|_| is_optional).map(|flag| flag.offset);
                    let path =
                        if member.name.is_empty() { String::new() } else { format!(".{}", member.name) };
                    layout.place(&Self::of_part(&member.of, elements)?, &path, member.offset, presence)?;
                }
            }
            Type::Sequence(sequence) => {
                let (address, length) = match sequence.form {
                    form if form.is_owner() && elements == Elements::OnTheHeap => {
                        let element = Self::of(&sequence.element, elements)?;
                        ensure!(element.holds_only_numbers(), "it is a container of more than numbers");
                        layout.containers.push(Container { path: String::new(), offset: 0, form, element });
                        return Ok(layout);
                    }
                    SequenceForm::Descriptor { .. } => return Ok(layout),
                    SequenceForm::Vector => {
                        layout.add(".ends", Content::Address, 0, 2);
                        return Ok(layout);
                    }
                    SequenceForm::Span | SequenceForm::String => (0, 8),
                    SequenceForm::LengthFirst => (8, 0),
                };
                let content =
                    if sequence.element.is_text() { Content::TextAddress } else { Content::Address };
                layout.add_address(".data()", content, address, Pointee::of(&sequence.element));
                layout.add(".size()", Content::Number(Scalar::SIZE), length, 1);
            }
        }
        Ok(layout)
    }

    /// For a part of a larger type, where a record's links still lead to that record.
    fn of_part(of: &Type, elements: Elements) -> Result<Self> {
        let whole = Self::of(of, elements)?;
        let mut part = whole.clone();
        let links = part.fields.iter_mut().filter(|field| field.pointee == Pointee::Itself);
        for field in links.filter(|_| matches!(of, Type::Record(_))) {
            field.pointee = Pointee::Of(whole.clone().into());
        }
        Ok(part)
    }

    fn add_address(&mut self, path: &str, content: Content, offset: usize, pointee: Pointee) {
        self.fields.push(Field { pointee, ..Field::new(path, content, offset, 1) });
    }

    fn add(&mut self, path: &str, content: Content, offset: usize, count: usize) {
        self.fields.push(Field::new(path, content, offset, count));
    }

    fn place(&mut self, inner: &Self, path: &str, offset: usize, presence: Option<usize>) -> Result<()> {
        for field in &inner.fields {
            let presence = field.presence.map(|flag| offset + flag).or(presence);
            let (path, offset) = (format!("{path}{}", field.path), offset + field.offset);
            self.fields.push(Field { path, offset, presence, ..field.clone() });
        }
        for container in &inner.containers {
            ensure!(presence.is_none(), "it is an optional container");
            let (path, offset) = (format!("{path}{}", container.path), offset + container.offset);
            self.containers.push(Container { path, offset, ..container.clone() });
        }
        if self.fields.len() + self.containers.len() > MOST_FIELDS {
            bail!("its type has more than {MOST_FIELDS} members");
        }
        Ok(())
    }

    fn repeat(&mut self, inner: &Self, count: usize) -> Result<()> {
        let widened = |field: &Field| match field.count {
            _ if field.presence.is_some() => None,
            1 => Some(Field { count, stride: inner.bytes, ..field.clone() }),
            own if own * field.stride == inner.bytes => {
                Some(Field { count: own.checked_mul(count)?, ..field.clone() })
            }
            _ => None,
        };
        match inner.fields.iter().map(widened).collect::<Option<_>>().filter(|_| inner.containers.is_empty())
        {
            Some(fields) => self.fields = fields,
            None => (0..count)
                .try_for_each(|index| self.place(inner, &format!("[{index}]"), index * inner.bytes, None))?,
        }
        Ok(())
    }

    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.fields.iter().filter_map(|field| match field.content {
            Content::Number(scalar) | Content::Bits { scalar, .. } => Some(scalar),
            Content::Address | Content::TextAddress => None,
        })
    }

    pub fn holds_only_numbers(&self) -> bool {
        self.containers.is_empty() && self.scalars().count() == self.fields.len()
    }

    /// The one kind of number that fills it, if payoff can compare an array of those as it is.
    pub fn plain_scalar(&self) -> Option<Scalar> {
        let first = self.scalars().next().filter(|first| first.bytes <= 8)?;
        let is_float = |scalar: Scalar| scalar.kind == Kind::Float;
        let is_alike = |field: &Field| {
            matches!(field.content, Content::Number(own) if own.bytes == first.bytes && is_float(own) == is_float(first))
                && field.presence.is_none()
        };
        let is_full = self.fields.iter().map(|field| field.count * first.bytes).sum::<usize>() == self.bytes;
        (is_full && self.fields.iter().all(is_alike) && !(is_float(first) && first.bytes == 2))
            .then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(kind: Kind, bytes: usize) -> Type {
        Type::Number(Scalar { kind, bytes })
    }

    #[test]
    fn padding_is_left_out_and_a_large_array_is_one_field_for_each_member() {
        let members =
            vec![("tag".into(), number(Kind::Unsigned, 1)), ("weight".into(), number(Kind::Float, 8))];
        let array = Type::Array { element: Type::structure(members, false).into(), count: 100_000 };
        let layout = Layout::of(&array, Elements::InArrays).unwrap();
        let fields =
            layout.fields.iter().map(|field| (&*field.path, field.offset, field.count, field.stride));
        assert_eq!(Vec::from_iter(fields), [(".tag", 0, 100_000, 16), (".weight", 8, 100_000, 16)]);
        assert_eq!(layout.plain_scalar(), None);
    }

    #[test]
    fn only_numbers_of_one_kind_with_no_gap_are_plain() {
        let lane = Scalar { kind: Kind::Float, bytes: 4 };
        let plain = |of: &Type| Layout::of(of, Elements::InArrays).unwrap().plain_scalar();
        assert_eq!(plain(&Type::Vector { lane, lanes: 4 }), Some(lane));
        assert_eq!(plain(&Type::Vector { lane, lanes: 3 }), None);
        let mixed = vec![("x".into(), Type::Number(lane)), ("id".into(), number(Kind::Signed, 4))];
        assert_eq!(plain(&Type::structure(mixed, false)), None);
    }
}
