//! Reads the IR's own types, for what has no debug information.

use anyhow::{Context, Result, bail, ensure};

use super::Module;
use super::text::{first_word, items};
use crate::signature::{Access, Extent, Kind, Pointer, Scalar, Type};

const MOST_DEPTH: usize = 16;

fn scalar(text: &str) -> Option<Scalar> {
    let (kind, bytes) = match text {
        "i1" => (Kind::Flag, 1),
        "i8" | "i16" | "i32" | "i64" | "i128" => (Kind::Signed, text[1..].parse::<usize>().ok()? / 8),
        "half" => (Kind::Float, 2),
        "float" => (Kind::Float, 4),
        "double" => (Kind::Float, 8),
        "x86_fp80" => (Kind::Float, 16),
        _ => return None,
    };
    Some(Scalar { kind, bytes })
}

impl Module<'_> {
    /// Of the type that `text` starts with. A pointer leads to bytes, which may be updated.
    pub fn ir_type(&self, text: &str) -> Result<Type> {
        self.nested_type(text, 0)
    }

    fn nested_type(&self, text: &str, depth: usize) -> Result<Type> {
        ensure!(depth < MOST_DEPTH, "its type is nested more than {MOST_DEPTH} deep");
        let text = first_word(text).0;
        let unknown = || format!("it involves `{text}`");
        let within = |start: &str, end: &str| text.strip_prefix(start)?.strip_suffix(end);
        let counted = |inner: &str| {
            let (count, element) = inner.split_once(" x ")?;
            Some((count.parse::<usize>().ok()?, element.to_owned()))
        };
        if let Some(scalar) = scalar(text) {
            Ok(Type::Number(scalar))
        } else if text == "ptr" || text.ends_with('*') {
            let target = Box::new(Type::Number(Scalar::BYTE));
            Ok(Type::Pointer(Pointer { target, extent: Extent::Untyped, access: Access::Updated }))
        } else if let Some(members) = within("<{", "}>").or(within("{", "}")) {
            let member = |(index, text)| Ok((format!("m{index}"), self.nested_type(text, depth + 1)?));
            let members = items(members).enumerate().map(member).collect::<Result<_>>()?;
            Ok(Type::structure(members, text.starts_with('<')))
        } else if let Some((count, element)) = within("[", "]").and_then(counted) {
            Ok(Type::Array { element: self.nested_type(&element, depth + 1)?.into(), count })
        } else if let Some((lanes, lane)) = within("<", ">").and_then(counted) {
            let lane = scalar(&lane).filter(|lane| lane.kind != Kind::Flag).with_context(unknown)?;
            Ok(Type::Vector { lane, lanes })
        } else if let Some(definition) = self.named_types.get(text) {
            self.nested_type(definition, depth + 1)
        } else {
            bail!(unknown())
        }
    }
}
