//! Expands the macros that hold a loop or part of a block. Line tables put their code on the line that uses them.

use std::collections::{HashMap, HashSet};

use super::statements::after_brackets;
use super::tokens::{Definition, Token, opened};

const DEEPEST_EXPANSION: usize = 6;
/// For one use, since macros that use each other can grow without bound.
const MOST_TOKENS: usize = 20_000;

#[derive(Clone)]
pub struct Macros<'a>(HashMap<&'a str, &'a Definition<'a>>);

impl<'a> Macros<'a> {
    pub fn new(definitions: impl IntoIterator<Item = &'a Definition<'a>>) -> Self {
        let mut macros = Self(HashMap::new());
        macros.add(&Vec::from_iter(definitions));
        macros
    }

    fn matters(&self, definition: &Definition<'_>) -> bool {
        let is_sign = |token: &Token<'_>| {
            matches!(token.text, "for" | "while" | "do") || self.0.contains_key(token.text)
        };
        definition.body.iter().any(is_sign) || opened(&definition.body) != 0
    }

    /// Of a macro's definitions, the first that matters is taken.
    fn add(&mut self, definitions: &[&'a Definition<'a>]) {
        for _ in 0..DEEPEST_EXPANSION {
            let known = self.0.len();
            for definition in definitions {
                if !self.0.contains_key(definition.name) && self.matters(definition) {
                    self.0.insert(definition.name, definition);
                }
            }
            if self.0.len() == known {
                break;
            }
        }
    }

    /// As one file sees them. Another file may have used a name for something else.
    pub fn overridden_by(&self, own: &'a [Definition<'a>]) -> Self {
        let (mut macros, names) = (self.clone(), HashSet::<_>::from_iter(own.iter().map(|own| own.name)));
        macros.0.retain(|name, _| !names.contains(name));
        macros.add(&Vec::from_iter(own));
        macros
    }

    pub fn expand(&self, code: &[Token<'a>]) -> Vec<Token<'a>> {
        let mut expanded = Vec::new();
        self.expand_into(&mut expanded, code, &mut Vec::new());
        expanded
    }

    /// `within` holds the uses that are being expanded, each with the place in `out` where it began.
    fn expand_into(
        &self,
        out: &mut Vec<Token<'a>>,
        code: &[Token<'a>],
        within: &mut Vec<(Token<'a>, usize)>,
    ) {
        let mut at = 0;
        while let Some(&token) = code.get(at) {
            at += 1;
            let (outermost, began) = within.first().copied().unwrap_or((token, out.len()));
            let has_arguments = code.get(at).is_some_and(|next| next.text == "(");
            let definition = self.0.get(token.text).filter(|definition| {
                (has_arguments || !definition.takes_arguments)
                    && within.len() < DEEPEST_EXPANSION
                    && out.len() - began < MOST_TOKENS
                    && within.iter().all(|(used, _)| used.text != token.text)
            });
            let Some(definition) = definition else {
                out.push(Token { line: outermost.line, ..token });
                continue;
            };
            if definition.takes_arguments {
                at = after_brackets(code, at);
            }
            within.push((token, out.len()));
            self.expand_into(out, &definition.body, within);
            within.pop();
        }
    }
}
