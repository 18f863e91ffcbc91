//! What a function takes and gives, in the same terms for every language.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    /// A plain `char`, which may be text.
    Character,
    /// A bool or an enum: most bit patterns are not values.
    Flag,
    /// Of 2 bytes it is `_Float16`, and of 16 `long double`.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    /// 1, 2, 4, 8 or 16.
    pub bytes: usize,
}

impl Scalar {
    pub const BYTE: Self = Self { kind: Kind::Unsigned, bytes: 1 };
    pub const SIZE: Self = Self { kind: Kind::Signed, bytes: 8 };

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned)
    }
}

/// By value, each is passed as C would pass it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Number(Scalar),
    /// A Fortran scalar argument.
    NumberByReference(Scalar),
    /// Only in a record. `shift` counts from the member's offset.
    Bits {
        scalar: Scalar,
        shift: usize,
        width: usize,
    },
    Vector {
        lane: Scalar,
        lanes: usize,
    },
    Array {
        element: Box<Type>,
        count: usize,
    },
    Record(Record),
    Pointer(Pointer),
    /// A pointer to a record that encloses it, as in a list or a tree.
    Link,
    /// A pointer to a function.
    Callback(Box<Prototype>),
    Sequence(Sequence),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub bytes: usize,
    pub members: Vec<Member>,
    pub form: RecordForm,
    /// C++ passes and returns it through a hidden pointer.
    pub is_passed_by_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordForm {
    Struct,
    Union,
    /// Its last member is a flag, without which the others mean nothing.
    Optional,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub of: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub target: Box<Type>,
    pub extent: Extent,
    pub access: Access,
}

/// How many elements a pointer leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Arithmetic on the scalar parameters, as in `int counts[256]`. A reference has `1`.
    Declared(String),
    /// The type does not say, in this many dimensions.
    Open(usize),
    /// Nor does it say what they are, as with `void *`. They are taken for bytes.
    Untyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Written,
    Updated,
}

/// Elements that carry their own length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    pub element: Box<Type>,
    pub form: SequenceForm,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SequenceForm {
    /// A struct of a pointer and a length: `std::span`, or a slice.
    Span,
    /// A struct of a length and a pointer: libstdc++'s `string_view`.
    LengthFirst,
    /// `std::vector`.
    Vector,
    /// libstdc++'s `std::string`.
    String,
    /// A Fortran array of assumed shape.
    Descriptor { rank: usize, is_allocatable: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prototype {
    pub parameters: Vec<(String, Type)>,
    pub returns: Option<Type>,
}

/// How a driver reaches a function or a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// By its own symbol.
    Direct,
    /// By its own symbol, in each thread.
    ThreadLocal,
    /// It is `static`, and this symbol holds its address.
    Through(String),
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    /// As the IR has it.
    pub symbol: String,
    pub linkage: Linkage,
    pub prototype: Prototype,
}

impl SequenceForm {
    pub fn bytes(self) -> usize {
        match self {
            Self::Span | Self::LengthFirst => 16,
            Self::Vector => 24,
            Self::String => 32,
            // With room for flang's addendum and for gfortran's longer head.
            Self::Descriptor { rank, .. } => 40 + 24 * rank,
        }
    }

    /// Whether it frees its elements.
    pub fn is_owner(self) -> bool {
        matches!(self, Self::Vector | Self::String)
    }
}

impl Type {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Number(scalar) => scalar.bytes,
            Self::Bits { shift, width, .. } => (shift + width).div_ceil(8),
            Self::Vector { lane, lanes } => (lane.bytes * lanes).next_power_of_two(),
            Self::Array { element, count } => element.bytes().saturating_mul(*count),
            Self::Record(record) => record.bytes,
            Self::NumberByReference(_) | Self::Pointer(_) | Self::Link | Self::Callback(_) => 8,
            Self::Sequence(sequence) => sequence.form.bytes(),
        }
    }

    pub fn alignment(&self) -> usize {
        match self {
            Self::Bits { scalar, .. } => scalar.bytes,
            Self::Array { element, .. } => element.alignment(),
            Self::Record(record) => record.members.iter().map(|each| each.of.alignment()).max().unwrap_or(1),
            Self::Sequence(_) => 8,
            _ => self.bytes(),
        }
    }

    /// Whether this type, or one that is stored inside it, passes the test.
    pub fn holds(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Array { element, .. } => element.holds(test),
                Self::Record(record) => record.members.iter().any(|member| member.of.holds(test)),
                _ => false,
            }
    }

    pub fn has_addresses(&self) -> bool {
        self.holds(&|part| {
            matches!(part, Self::Pointer(_) | Self::Sequence(_) | Self::Link | Self::Callback(_))
        })
    }

    pub fn is_passed_by_address(&self) -> bool {
        match self {
            Self::Record(record) => record.is_passed_by_address,
            Self::Sequence(sequence) => {
                !matches!(sequence.form, SequenceForm::Span | SequenceForm::LengthFirst)
            }
            _ => false,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Number(Scalar { kind: Kind::Character, .. }))
    }

    /// Members laid out as C would.
    pub fn structure(members: Vec<(String, Self)>, is_packed: bool) -> Self {
        let (mut end, mut alignment) = (0_usize, 1);
        let place = |(name, of): (String, Self)| {
            let own = if is_packed { 1 } else { of.alignment().max(1) };
            let offset = end.next_multiple_of(own);
            (end, alignment) = (offset.saturating_add(of.bytes()), alignment.max(own));
            Member { name, offset, of }
        };
        let members = members.into_iter().map(place).collect();
        let bytes = end.next_multiple_of(alignment);
        Self::Record(Record { bytes, members, form: RecordForm::Struct, is_passed_by_address: false })
    }
}
