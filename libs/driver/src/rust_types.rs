//! How a value of Rust crosses between a driver in C and a function in Rust.

use anyhow::{Context, Result, bail};

use crate::module::text::items;
use crate::signature::{Access, Extent, Kind, Pointer, RecordForm, Scalar, Sequence, SequenceForm, Type};

/// What the types of a [`Crossing`] refer to.
pub const DEFINITIONS: &str = "#[repr(C)] pub struct Span<T>(*mut T, usize);
#[repr(C)] pub struct Of1<A>(A);
#[repr(C)] pub struct Of2<A, B>(A, B);
#[repr(C)] pub struct Of3<A, B, C>(A, B, C);
#[repr(C)] pub struct Of4<A, B, C, D>(A, B, C, D);
";
const MOST_IN_A_TUPLE: usize = 4;

pub struct Crossing {
    pub in_c: Type,
    /// The same, as Rust spells it.
    pub spelled: String,
    /// An expression for the value on the other side.
    pub converted: String,
}

/// The `T` of `Name<T>`, after any path.
fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (path, rest) = text.split_once('<')?;
    rest.strip_suffix('>')
        .filter(|_| path.rsplit("::").next() == Some(name) && !path.starts_with(['&', '(', '[']))
}

/// A number, or an array of them. It lies in memory as in C.
fn plain(text: &str) -> Option<Type> {
    if let Some(array) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        let (element, count) = array.rsplit_once("; ")?;
        return Some(Type::Array { element: plain(element)?.into(), count: count.parse().ok()? });
    }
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

fn members(text: &str) -> Option<Vec<&str>> {
    let members = Vec::from_iter(items(text.strip_prefix('(')?.strip_suffix(')')?));
    (1..=MOST_IN_A_TUPLE).contains(&members.len()).then_some(members)
}

/// `opening` begins the expression that puts the members together.
fn record(members: &[Crossing], opening: &str) -> Crossing {
    let list = |part: fn(&Crossing) -> &str| Vec::from_iter(members.iter().map(part)).join(", ");
    let named = members.iter().enumerate().map(|(place, member)| (format!("_{place}"), member.in_c.clone()));
    Crossing {
        in_c: Type::structure(named.collect(), false),
        spelled: format!("Of{}<{}>", members.len(), list(|member| &member.spelled)),
        converted: format!("{opening}{},)", list(|member| &member.converted)),
    }
}

fn same(text: &str, value: &str) -> Option<Crossing> {
    Some(Crossing { in_c: plain(text)?, spelled: text.into(), converted: value.into() })
}

fn sequence(target: &str, access: Access, value: &str) -> Option<Crossing> {
    let slice = format!("::core::ptr::slice_from_raw_parts_mut({value}.0, {value}.1)");
    let text = Type::Number(Scalar { kind: Kind::Character, bytes: 1 });
    let (name, element, converted) = match (target, inside(target, "Vec"), access) {
        ("str", _, Access::Read) => ("u8", text, format!("&*({slice} as *const str)")),
        // It could grow, and so free the driver's memory.
        (_, Some(_), Access::Updated | Access::Written) => return None,
        (_, Some(name), Access::Read) => {
            let vector = format!("::std::vec::Vec::from_raw_parts({value}.0, {value}.1, {value}.1)");
            (name, plain(name)?, format!("&*::core::mem::ManuallyDrop::new({vector})"))
        }
        _ => {
            let name = target.strip_prefix('[')?.strip_suffix(']')?;
            (name, plain(name)?, format!("&{}*{slice}", if access == Access::Read { "" } else { "mut " }))
        }
    };
    let in_c = Type::Sequence(Sequence { element: element.into(), form: SequenceForm::Span, access });
    Some(Crossing { in_c, spelled: format!("Span<{name}>"), converted })
}

fn pointer(text: &str, value: &str) -> Option<Crossing> {
    let (target, access) = pointee(text)?;
    let Some(whole) = plain(target) else {
        return sequence(target, access, value).filter(|_| text.starts_with('&'));
    };
    let (element, extent, converted) = match (text.starts_with('&'), whole) {
        (false, whole) => (whole, Extent::Open(1), value.to_owned()),
        (true, whole) => {
            let converted = format!("&{}*{value}", if access == Access::Read { "" } else { "mut " });
            match whole {
                Type::Array { element, count } => (*element, Extent::Declared(count.to_string()), converted),
                number => (number, Extent::Declared("1".into()), converted),
            }
        }
    };
    let in_c = Type::Pointer(Pointer { target: element.into(), extent, access });
    Some(Crossing { in_c, spelled: format!("*mut {target}"), converted })
}

/// From C's `value` to a parameter of this type.
pub fn argument(text: &str, value: &str) -> Result<Crossing> {
    let place = |(place, member)| argument(member, &format!("{value}.{place}"));
    if let Some(members) = members(text) {
        return Ok(record(&members.into_iter().enumerate().map(place).collect::<Result<Vec<_>>>()?, "("));
    }
    if text == "char" {
        let in_c = Type::Number(Scalar { kind: Kind::Character, bytes: 1 });
        return Ok(Crossing { in_c, spelled: "u8".into(), converted: format!("{value} as char") });
    }
    // C passes an array by value only within a struct.
    if let Some(array) = same(text, &format!("{value}.0")).filter(|_| text.starts_with('[')) {
        return Ok(Crossing { converted: array.converted.clone(), ..record(&[array], "(") });
    }
    same(text, value).or_else(|| pointer(text, value)).with_context(|| format!("it is a `{text}`"))
}

/// From a result of this type, in `value`, to C's.
pub fn result(text: &str, value: &str) -> Result<Crossing> {
    let place = |(place, member)| result(member, &format!("{value}.{place}"));
    if let Some(members) = members(text) {
        let members = members.into_iter().enumerate().map(place).collect::<Result<Vec<_>>>()?;
        return Ok(record(&members, &format!("Of{}(", members.len())));
    }
    if let Some(content) = inside(text, "Option") {
        // A reference is kept as what it refers to, since addresses differ between builds.
        let flag = same("bool", "true").context("bool is plain")?;
        let mut some = record(&[result(content, "some")?, flag], "Of2(");
        if let Type::Record(record) = &mut some.in_c {
            record.form = RecordForm::Optional;
        }
        let converted =
            format!("match {value} {{ Some(some) => {}, None => ::core::mem::zeroed() }}", some.converted);
        return Ok(Crossing { converted, ..some });
    }
    let crossing = match (text, pointee(text)) {
        (_, Some((target, _))) if text.starts_with('&') && plain(target).is_some() => {
            return result(target, &format!("(*{value})"));
        }
        ("char", _) => same("u32", &format!("{value} as u32")),
        ("std::cmp::Ordering" | "core::cmp::Ordering", _) => same("i8", &format!("{value} as i8")),
        _ if text.starts_with('[') => same(text, value).map(|array| record(&[array], "Of1(")),
        _ => same(text, value),
    };
    let Some(crossing) = crossing else { bail!("it is a `{text}`") };
    Ok(crossing)
}
