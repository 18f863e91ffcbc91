//! How a value of Rust crosses between a driver in C and a function in Rust.

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;

use super::definitions::{Definition, Variant};
use crate::module::text::items;
use crate::signature::{Access, Extent, Kind, Pointer, Scalar, Sequence, SequenceForm, Type};

const MOST_MEMBERS: usize = 24;
const ZEROS: &str = "::core::mem::zeroed()";
/// A vector is laid out as C++ has it. Rust allocates with `malloc`, so either language can free its elements.
const HELPERS: &str = "use super::*;
#[repr(C)] pub struct PayoffSpan<T>(*mut T, usize);
#[repr(C)] pub struct PayoffVector<T>(*mut T, *mut T, *mut T);
impl<T> PayoffVector<T> {
    fn of(all: ::std::vec::Vec<T>) -> Self { unsafe {
        let mut all = ::core::mem::ManuallyDrop::new(all);
        let start = if all.capacity() == 0 { ::core::ptr::null_mut() } else { all.as_mut_ptr() };
        Self(start, start.add(all.len()), start.add(all.capacity()))
    } }
    fn take(&mut self) -> ::std::vec::Vec<T> { unsafe {
        let Self(start, end, limit) = ::core::mem::replace(self, ::core::mem::zeroed());
        ::std::vec::Vec::from_raw_parts(start, end.offset_from(start) as usize, limit.offset_from(start) as usize)
    } }
}
";

/// What the types of a [`Crossing`] refer to.
pub fn helpers() -> String {
    let record = |count: usize| {
        let members = Vec::from_iter((0..count).map(|place| format!("T{place}"))).join(", ");
        format!("#[repr(C)] pub struct PayoffOf{count}<{members}>({members});\n")
    };
    String::from_iter([HELPERS.to_owned()].into_iter().chain((1..=MOST_MEMBERS).map(record)))
}

pub struct Crossing {
    pub in_c: Type,
    /// The same, as Rust spells it.
    pub spelled: String,
    /// An expression for the value on the other side.
    pub converted: String,
}

/// An argument, with the statements that go before and after the call.
pub struct Passing {
    pub crossing: Crossing,
    pub before: String,
    pub after: String,
}

/// The `T` of `Name<T>`, after any path.
fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (path, rest) = text.split_once('<')?;
    rest.strip_suffix('>')
        .filter(|_| path.rsplit("::").next() == Some(name) && !path.starts_with(['&', '(', '[']))
}

/// The target of a reference or a raw pointer, and what may be done to it.
fn pointee(text: &str) -> Option<(&str, Access)> {
    let starts = [
        ("&mut ", Access::Updated),
        ("&", Access::Read),
        ("*mut ", Access::Updated),
        ("*const ", Access::Read),
    ];
    starts.into_iter().find_map(|(start, access)| Some((text.strip_prefix(start)?, access)))
}

fn number(text: &str) -> Option<Type> {
    let (kind, bits) = match text.split_at_checked(1)? {
        ("b", "ool") => (Kind::Flag, "8"),
        ("i", bits) => (Kind::Signed, bits),
        ("u", bits) => (Kind::Unsigned, bits),
        ("f", bits) => (Kind::Float, bits),
        _ => return None,
    };
    let bytes = if bits == "size" { 8 } else { bits.parse::<usize>().ok()? / 8 };
    Some(Type::Number(Scalar { kind, bytes }))
}

fn byte(kind: Kind, converted: String) -> Crossing {
    Crossing { in_c: Type::Number(Scalar { kind, bytes: 1 }), spelled: "u8".into(), converted }
}

/// Puts named members together, in the way of a result.
fn record(members: &[(String, Crossing)]) -> Result<Crossing> {
    ensure!((1..=MOST_MEMBERS).contains(&members.len()), "it has {} fields", members.len());
    let list =
        |part: fn(&Crossing) -> &str| Vec::from_iter(members.iter().map(|(_, each)| part(each))).join(", ");
    let named = members.iter().map(|(name, member)| (name.clone(), member.in_c.clone()));
    Ok(Crossing {
        in_c: Type::structure(named.collect(), false),
        spelled: format!("PayoffOf{}<{}>", members.len(), list(|member| &member.spelled)),
        converted: format!("PayoffOf{}({})", members.len(), list(|member| &member.converted)),
    })
}

fn vector(element: Type, name: &str, converted: String) -> Crossing {
    let sequence = Sequence { element: element.into(), form: SequenceForm::Vector, access: Access::Updated };
    Crossing { in_c: Type::Sequence(sequence), spelled: format!("PayoffVector<{name}>"), converted }
}

impl Variant {
    /// A pattern or an expression, given one for each field. A tuple has no path.
    fn spelled(&self, values: impl Iterator<Item = String>) -> String {
        let field = |((name, _), value): (&(String, String), String)| {
            if self.path.is_empty() { value + "," } else { [name, ": ", &value, ","].concat() }
        };
        let list = String::from_iter(self.fields.iter().zip(values).map(field));
        if self.path.is_empty() { format!("({list})") } else { format!("{} {{ {list} }}", self.path) }
    }

    /// As in `Some.0`.
    fn member_name(&self, field: &str) -> String {
        self.path.rsplit_once("::").map_or_else(|| field.to_owned(), |(_, case)| format!("{case}.{field}"))
    }
}

impl Definition {
    fn variants(&self) -> &[Variant] {
        match self {
            Self::Struct { only, .. } => std::slice::from_ref(only),
            Self::Enum(all) => all,
        }
    }

    /// In C, an enum is the number of its case and then the fields of every case.
    fn first_members(&self, case: usize) -> Vec<(String, Crossing)> {
        Vec::from_iter(
            matches!(self, Self::Enum(_)).then(|| ("case".into(), byte(Kind::Unsigned, case.to_string()))),
        )
    }
}

/// The file's own structs and enums.
pub struct Types(pub IndexMap<String, Definition>);

impl Types {
    /// With the types that its fields may have, which do not include itself.
    fn definition(&self, text: &str) -> Option<(Definition, Self)> {
        let mut others = self.0.clone();
        let variant = |path: &str, types: &[&str]| Variant {
            path: path.into(),
            fields: types.iter().enumerate().map(|(place, &of)| (place.to_string(), of.into())).collect(),
        };
        let definition = if let Some(own) = others.swap_remove(text) {
            own
        } else if let Some(content) = inside(text, "Option") {
            Definition::Enum(vec![variant("Option::None", &[]), variant("Option::Some", &[content])])
        } else if let Some(list) = inside(text, "Result") {
            let [good, bad] = Vec::from_iter(items(list))[..] else { return None };
            Definition::Enum(vec![
                variant("::core::result::Result::Err", &[bad]),
                variant("::core::result::Result::Ok", &[good]),
            ])
        } else {
            let types = Vec::from_iter(items(text.strip_prefix('(')?.strip_suffix(')')?));
            let is_like_c = types.windows(2).all(|pair| pair[0] == pair[1]);
            Definition::Struct { only: variant("", &types), is_like_c }
        };
        Some((definition, Self(others)))
    }

    /// One that lies in memory as in C, and holds only numbers.
    fn plain(&self, text: &str) -> Option<Type> {
        if let Some(array) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (element, count) = array.rsplit_once("; ")?;
            return Some(Type::Array { element: self.plain(element)?.into(), count: count.parse().ok()? });
        }
        let Some((Definition::Struct { only, is_like_c: true }, others)) = self.definition(text) else {
            return number(text);
        };
        let members = only.fields.iter().map(|(name, of)| Some((name.clone(), others.plain(of)?)));
        Some(Type::structure(members.collect::<Option<_>>()?, false)).filter(|whole| whole.bytes() > 0)
    }

    /// C passes an array by value only within a struct.
    fn same(&self, text: &str, value: &str) -> Result<Crossing> {
        let in_c = self.plain(text).with_context(|| format!("it involves `{text}`"))?;
        let own = Crossing { in_c, spelled: text.into(), converted: value.into() };
        if text.starts_with('[') { record(&[(String::new(), own)]) } else { Ok(own) }
    }

    fn sequence(&self, target: &str, access: Access, value: &str) -> Option<Crossing> {
        let slice = format!("::core::ptr::slice_from_raw_parts_mut({value}.0, {value}.1)");
        let text = Type::Number(Scalar { kind: Kind::Character, bytes: 1 });
        let (name, element, converted) = match (target, inside(target, "Vec"), access) {
            ("str", _, Access::Read) => ("u8", text, format!("&*({slice} as *const str)")),
            (_, Some(name), Access::Read) => {
                let vector = format!("::std::vec::Vec::from_raw_parts({value}.0, {value}.1, {value}.1)");
                (name, self.plain(name)?, format!("&*::core::mem::ManuallyDrop::new({vector})"))
            }
            _ => {
                let name = target.strip_prefix('[')?.strip_suffix(']')?;
                (
                    name,
                    self.plain(name)?,
                    format!("&{}*{slice}", if access == Access::Read { "" } else { "mut " }),
                )
            }
        };
        let in_c = Type::Sequence(Sequence { element: element.into(), form: SequenceForm::Span, access });
        Some(Crossing { in_c, spelled: format!("PayoffSpan<{name}>"), converted })
    }

    fn pointer(&self, text: &str, value: &str) -> Option<Crossing> {
        let (target, access) = pointee(text)?;
        let Some(whole) = self.plain(target) else {
            return self.sequence(target, access, value).filter(|_| text.starts_with('&'));
        };
        let (element, extent, converted) = match (text.starts_with('&'), whole) {
            (false, whole) => (whole, Extent::Open(1), value.to_owned()),
            (true, whole) => {
                let converted = format!("&{}*{value}", if access == Access::Read { "" } else { "mut " });
                match whole {
                    Type::Array { element, count } => {
                        (*element, Extent::Declared(count.to_string()), converted)
                    }
                    one => (one, Extent::Declared("1".into()), converted),
                }
            }
        };
        let in_c = Type::Pointer(Pointer { target: element.into(), extent, access });
        Some(Crossing { in_c, spelled: format!("*mut {target}"), converted })
    }

    fn built(&self, definition: &Definition, value: &str) -> Result<Crossing> {
        let (mut members, mut arms) = (definition.first_members(0), Vec::new());
        for variant in definition.variants() {
            let mut values = Vec::new();
            for (name, of) in &variant.fields {
                let member = (of != "()")
                    .then(|| self.argument(of, &format!("{value}.{}", members.len())))
                    .transpose()?;
                values.push(member.as_ref().map_or("()".into(), |member| member.converted.clone()));
                members.extend(member.map(|member| (variant.member_name(name), member)));
            }
            arms.push(variant.spelled(values.into_iter()));
        }
        let (count, last) = (arms.len(), arms.pop().context("it has no cases")?);
        let earlier =
            Vec::from_iter(arms.iter().enumerate().map(|(case, arm)| format!("{case} => {arm},"))).concat();
        let converted = if arms.is_empty() {
            last
        } else {
            format!("match {value}.0 as usize % {count} {{ {earlier} _ => {last} }}")
        };
        Ok(Crossing { converted, ..record(&members)? })
    }

    fn taken_apart(&self, definition: &Definition, value: &str) -> Result<Crossing> {
        let (mut arms, mut whole) = (Vec::new(), None);
        for (case, variant) in definition.variants().iter().enumerate() {
            let mut members = definition.first_members(case);
            for other in definition.variants() {
                for (place, (name, of)) in other.fields.iter().enumerate().filter(|(_, (_, of))| of != "()") {
                    let own = self.result(of, &format!("field{place}"))?;
                    let converted = if other == variant { own.converted.clone() } else { ZEROS.into() };
                    members.push((other.member_name(name), Crossing { converted, ..own }));
                }
            }
            let pattern = variant.spelled((0..variant.fields.len()).map(|place| format!("field{place}")));
            arms.push(format!("{pattern} => {},", whole.insert(record(&members)?).converted));
        }
        let converted = format!("match {value} {{ {} }}", arms.concat());
        Ok(Crossing { converted, ..whole.context("it has no cases")? })
    }

    /// From C's `value` to one of this type.
    fn argument(&self, text: &str, value: &str) -> Result<Crossing> {
        if let Some((definition, others)) = self.definition(text) {
            return others.built(&definition, value);
        }
        if let Some(pointer) = self.pointer(text, value) {
            return Ok(pointer);
        }
        match pointee(text) {
            Some((target, Access::Read)) if text.starts_with('&') => {
                let own = self.argument(target, value)?;
                Ok(Crossing { converted: format!("&{}", own.converted), ..own })
            }
            _ if text == "char" => Ok(byte(Kind::Character, format!("{value} as char"))),
            _ if text.starts_with('[') => {
                Ok(Crossing { converted: format!("{value}.0"), ..self.same(text, value)? })
            }
            _ => self.same(text, value),
        }
    }

    /// From C's `value` to a parameter of this type.
    pub fn parameter(&self, text: &str, value: &str) -> Result<Passing> {
        let alone = |crossing| Passing { crossing, before: String::new(), after: String::new() };
        let owned = |text: &str| {
            let name = inside(text, "Vec")?;
            Some(vector(self.plain(name)?, name, format!("(*{value}).take()")))
        };
        if let Some(own) = owned(text) {
            return Ok(alone(Crossing { spelled: format!("*mut {}", own.spelled), ..own }));
        }
        let Some(target) = text.strip_prefix("&mut ").filter(|_| self.pointer(text, value).is_none()) else {
            return self.argument(text, value).map(alone);
        };
        // The function changes a copy, which then goes back.
        let copy = format!("{value}_copy");
        let there = owned(target).map_or_else(|| self.argument(target, &format!("(*{value})")), Ok)?;
        let back = self.result(target, &copy).ok().filter(|back| back.spelled == there.spelled);
        let Some(back) = back else { bail!("it is a `{text}`") };
        let pointer = Pointer {
            target: there.in_c.into(),
            extent: Extent::Declared("1".into()),
            access: Access::Updated,
        };
        let (spelled, converted) = (format!("*mut {}", there.spelled), format!("&mut {copy}"));
        Ok(Passing {
            crossing: Crossing { in_c: Type::Pointer(pointer), spelled, converted },
            before: format!("let mut {copy} = {};", there.converted),
            after: format!("*{value} = {};", back.converted),
        })
    }

    /// From a result of this type, in `value`, to C's.
    pub fn result(&self, text: &str, value: &str) -> Result<Crossing> {
        if let Some((definition, others)) = self.definition(text) {
            return others.taken_apart(&definition, value);
        }
        let in_a_box = || inside(text, "Box")?.strip_prefix('[')?.strip_suffix(']');
        let element = inside(text, "Vec")
            .or_else(in_a_box)
            .or(["String", "std::string::String"].contains(&text).then_some("u8"));
        if let Some((name, element)) = element.and_then(|name| Some((name, self.plain(name)?))) {
            return Ok(vector(element, name, format!("PayoffVector::<{name}>::of({value}.into())")));
        }
        match (text, pointee(text)) {
            // A reference is kept as what it refers to, since addresses differ between builds.
            (_, Some((target, _))) if text.starts_with('&') => self.result(target, &format!("(*{value})")),
            ("char", _) => self.same("u32", &format!("{value} as u32")),
            ("std::cmp::Ordering" | "core::cmp::Ordering", _) => self.same("i8", &format!("{value} as i8")),
            _ => self.same(text, value),
        }
    }
}
