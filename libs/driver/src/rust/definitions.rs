//! Reads the structs and enums at the top of a file of Rust. MIR names them, but does not give their fields.

use indexmap::IndexMap;
use regex::{Captures, Regex};

use crate::module::text::{first_word, items};

const ROUNDS_OF_SPELLING_OUT: usize = 4;

/// A struct, or one of an enum's cases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub path: String,
    /// Each one's name or number, and its type as MIR would spell it.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    Struct {
        only: Variant,
        /// It lies in memory as in C, by its `repr` or since its fields are all alike.
        is_like_c: bool,
    },
    Enum(Vec<Variant>),
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn without_lifetimes(of: &str) -> String {
    pattern(r"<('\w+,?\s*)+>|'\w+\s*").replace_all(of, "").into_owned()
}

/// `list` follows a struct's or a case's name.
fn variant(path: String, list: &str, spell: &impl Fn(&str) -> String) -> Variant {
    let list = first_word(list).0;
    let inner =
        list.strip_prefix(['(', '{']).and_then(|rest| rest.strip_suffix([')', '}'])).unwrap_or_default();
    let field = |(place, item): (usize, &str)| match item.split_once(':').filter(|_| list.starts_with('{')) {
        Some((name, of)) => (name.trim().to_owned(), spell(of)),
        None => (place.to_string(), spell(item)),
    };
    Variant { path, fields: items(inner).enumerate().map(field).collect() }
}

/// Generic ones are left out.
pub fn read(text: &str) -> IndexMap<String, Definition> {
    let noise = pattern(
        r"(?s)//[^\n]*|/\*.*?\*/|#\[repr\((\w+)\)\]|#\[repr(.*?)\]|#!?\[.*?\]|\bpub\b(\((?:crate|super)\))?|<<",
    );
    let text = noise.replace_all(text, |found: &Captures<'_>| match (found.get(1), found.get(2)) {
        (Some(repr), _) => format!(" repr_{} ", repr.as_str()),
        (_, Some(_)) => " repr_other ".into(),
        _ => " ".into(),
    });
    let text = without_lifetimes(&Vec::from_iter(text.split_whitespace()).join(" ")).replace("; ", ";");
    // A tuple struct's list must end at a space.
    let text = text.replace(';', " ; ");
    let names = pattern(r"\btype (\w+) ?= ?((?:\[.*?\]|[^;])+);|\bconst (\w+) ?: ?usize ?= ?(\d+) ?;");
    let meanings = IndexMap::<_, _>::from_iter(names.captures_iter(&text).filter_map(|found| {
        Some((found.get(1).or(found.get(3))?.as_str(), found.get(2).or(found.get(4))?.as_str().trim()))
    }));
    let word = pattern(r"\w+");
    let spell = |of: &str| {
        let meaning = |found: &Captures<'_>| meanings.get(&found[0]).copied().unwrap_or(&found[0]).to_owned();
        let of = (0..ROUNDS_OF_SPELLING_OUT)
            .fold(of.to_owned(), |of, _| word.replace_all(&of, meaning).into_owned());
        of.trim().replace(" ;", ";")
    };
    let mut all = IndexMap::new();
    for found in pattern(r"(repr_\w+ )?\b(struct|enum) (\w+) ?([({])").captures_iter(&text) {
        let (name, start) = (found[3].to_owned(), found.get(4).map_or(0, |opening| opening.start()));
        if text[..start].matches('{').count() != text[..start].matches('}').count() {
            continue;
        }
        let list = first_word(&text[start..]).0;
        let definition = if &found[2] == "struct" {
            let only = variant(name.clone(), list, &spell);
            let are_alike = only.fields.windows(2).all(|pair| pair[0].1 == pair[1].1);
            let is_like_c = found
                .get(1)
                .map_or(are_alike, |repr| ["repr_C ", "repr_transparent "].contains(&repr.as_str()));
            Definition::Struct { only, is_like_c }
        } else {
            let case = |item: &str| {
                let (own, rest) = item.split_at(item.find([' ', '(', '{', '=']).unwrap_or(item.len()));
                variant(format!("{name}::{own}"), rest, &spell)
            };
            Definition::Enum(items(list[1..].strip_suffix('}').unwrap_or_default()).map(case).collect())
        };
        all.insert(name, definition);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variant(path: &str, fields: &[(&str, &str)]) -> Variant {
        Variant {
            path: path.into(),
            fields: fields.iter().map(|&(name, of)| (name.into(), of.into())).collect(),
        }
    }

    #[test]
    fn fields_are_spelled_as_in_mir() {
        let text = "const N: usize = 4; type Row = [u8;N];\n#[derive(Clone)] pub struct Pair(pub f32, f32);\n\
                    pub struct Mixed<'a> {\n  pub(crate) row: Row, // struct No { x: u8 }\n  text: &'a str,\n}\n\
                    #[repr(u8)] enum Step { Stop = 1 << 2, By(i8), To { x: Pair } }\n\
                    struct Generic<T> { x: T } fn f() { struct Inner(u8); }";
        let cases = [
            variant("Step::Stop", &[]),
            variant("Step::By", &[("0", "i8")]),
            variant("Step::To", &[("x", "Pair")]),
        ];
        let expected = [
            Definition::Struct { only: variant("Pair", &[("0", "f32"), ("1", "f32")]), is_like_c: true },
            Definition::Struct {
                only: variant("Mixed", &[("row", "[u8; 4]"), ("text", "&str")]),
                is_like_c: false,
            },
            Definition::Enum(cases.into()),
        ];
        assert_eq!(Vec::from_iter(read(text).into_values()), expected);
    }
}
