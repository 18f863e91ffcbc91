//! Where a loop's statement ends.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::Token;

/// Of statements without braces. Deeper ones are taken to end at their first semicolon.
const DEEPEST: usize = 100;

pub struct LoopStatement {
    pub whole: Range<usize>,
    /// What stands in its parentheses.
    pub head: Range<usize>,
}

fn text<'a>(tokens: &[Token<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |token| token.text)
}

/// Past the bracket that closes the one at `opener`. Other kinds are ignored, so a stray one does little harm.
pub fn after_brackets(tokens: &[Token<'_>], opener: usize) -> usize {
    let (open, close) = match text(tokens, opener) {
        "(" => ("(", ")"),
        "{" => ("{", "}"),
        "[" => ("[", "]"),
        _ => return opener,
    };
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate().skip(opener) {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        if depth == 0 {
            return at + 1;
        }
    }
    tokens.len()
}

/// `for`, `while`, or a macro of the system's headers such as `TAILQ_FOREACH`.
fn heads_a_loop(tokens: &[Token<'_>], at: usize) -> bool {
    let word = text(tokens, at);
    let has_body = || !matches!(text(tokens, after_brackets(tokens, at + 1)), ";" | "," | ")");
    text(tokens, at + 1) == "("
        && (matches!(word, "for" | "while") || (word.contains("FOREACH") && has_body()))
}

fn after_expression(tokens: &[Token<'_>], mut at: usize) -> usize {
    loop {
        match text(tokens, at) {
            ";" => return at + 1,
            "}" | "" => return at,
            _ => at = after_brackets(tokens, at).max(at + 1),
        }
    }
}

fn after_statement(tokens: &[Token<'_>], mut at: usize, depth: usize) -> usize {
    loop {
        at = match text(tokens, at) {
            _ if depth > DEEPEST => return after_expression(tokens, at),
            "{" => return after_brackets(tokens, at),
            "[" if text(tokens, at + 1) == "[" => after_brackets(tokens, at),
            "switch" | "_Pragma" => after_brackets(tokens, at + 1),
            _ if heads_a_loop(tokens, at) => after_brackets(tokens, at + 1),
            "do" => return after_expression(tokens, after_statement(tokens, at + 1, depth + 1)),
            "if" => {
                let condition = at + 1 + usize::from(text(tokens, at + 1) == "constexpr");
                let end = after_statement(tokens, after_brackets(tokens, condition), depth + 1);
                if text(tokens, end) != "else" {
                    return end;
                }
                end + 1
            }
            "try" => {
                let mut end = after_brackets(tokens, at + 1);
                while text(tokens, end) == "catch" {
                    end = after_brackets(tokens, after_brackets(tokens, end + 1));
                }
                return end;
            }
            _ => return after_expression(tokens, at),
        };
    }
}

/// In the order of their first tokens.
pub fn loops(tokens: &[Token<'_>]) -> Vec<LoopStatement> {
    let (mut found, mut ends_of_do) = (Vec::new(), HashSet::new());
    for start in 0..tokens.len() {
        let is_do = text(tokens, start) == "do";
        let keyword = if is_do { after_statement(tokens, start + 1, 0) } else { start };
        if !heads_a_loop(tokens, keyword) || ends_of_do.contains(&start) {
            continue;
        }
        let head = keyword + 1..after_brackets(tokens, keyword + 1);
        ends_of_do.extend(is_do.then_some(keyword));
        let is_once =
            head.len() == 3 && matches!(text(tokens, head.start + 1), "0" | "false" | "False" | "FALSE");
        if !is_once {
            let end = if is_do { head.end } else { after_statement(tokens, head.end, 0) };
            found.push(LoopStatement { whole: start..end, head });
        }
    }
    found
}
