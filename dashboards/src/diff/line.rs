//! One line of a listing: how it is laid out, and which of its tokens differ from another's.

use std::iter::repeat_n;

use maud::{Markup, html};
use payoff_model::text::is_code;
use similar::{Algorithm, DiffTag, capture_diff_slices};

const MNEMONIC_WIDTH: usize = 10;
/// Unchanged text that is longer keeps only its ends.
const MOST_CHARACTERS: usize = 160;
const KEPT_AT_EACH_END: usize = 50;
/// Lines with more are not compared token by token.
const MOST_TOKENS: usize = 2000;

pub struct Line {
    /// In its file.
    pub number: usize,
    pub text: String,
}

impl Line {
    /// Its mnemonic, or the opcode after an assignment.
    pub fn operation(&self) -> &str {
        let statement = self.text.split_once(" = ").map_or(&*self.text, |(_, value)| value);
        statement.split_whitespace().next().unwrap_or_default()
    }

    /// The symbol whose code begins here.
    pub fn function(&self) -> Option<&str> {
        let label = || self.operation().strip_suffix(':').filter(|_| !self.text.starts_with(['.', ' ', '#']));
        match self.text.strip_prefix("define ") {
            Some(signature) => signature.split_once('@')?.1.split('(').next(),
            None => label().filter(|name| !name.starts_with(|c: char| c.is_ascii_digit())),
        }
    }
}

/// An instruction, with its operands in a column of their own.
pub fn aligned(instruction: &str) -> String {
    let mut text = String::with_capacity(MNEMONIC_WIDTH + instruction.len());
    for (index, word) in instruction.split_ascii_whitespace().enumerate() {
        let gap = if index == 1 { MNEMONIC_WIDTH.saturating_sub(text.len()) + 1 } else { index.min(1) };
        text.extend(repeat_n(' ', gap));
        text.push_str(word);
    }
    text
}

fn lines(listing: &str, lay_out: fn(&str) -> String) -> Vec<Line> {
    let kept = (1..).zip(listing.lines()).filter(|(_, text)| is_code(text));
    kept.map(|(number, text)| Line { number, text: lay_out(text) }).collect()
}

pub fn assembly_lines(listing: &str) -> Vec<Line> {
    lines(listing, |text| match text.strip_prefix('\t') {
        // The spaces in a string are data.
        Some(directive) if directive.contains('"') => format!("  {}", directive.replacen('\t', " ", 1)),
        Some(instruction) => ["  ", &aligned(instruction)].concat(),
        None => Vec::from_iter(text.split_whitespace()).join(" "),
    })
}

pub fn ir_lines(listing: &str) -> Vec<Line> {
    lines(listing, |text| match text.split_once("  ; preds") {
        Some((label, others)) => format!("{}  ; preds{others}", label.trim_end()),
        None => text.to_owned(),
    })
}

pub fn folded(text: &str) -> Markup {
    if text.len() <= MOST_CHARACTERS {
        return html! { (text) };
    }
    let (head, tail) =
        (text.floor_char_boundary(KEPT_AT_EACH_END), text.floor_char_boundary(text.len() - KEPT_AT_EACH_END));
    html! { (text[..head]) span.elided { (text[head..tail].chars().count()) " characters" } (text[tail..]) }
}

/// Names and numbers are whole tokens. Any other character is one by itself.
fn tokens(text: &str) -> Vec<&str> {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_.%$@#+-".contains(c);
    let mut all = Vec::new();
    for piece in text.split_inclusive(|c| !is_in_a_name(c)) {
        let (name, separator) = piece.split_at(piece.trim_end_matches(|c| !is_in_a_name(c)).len());
        all.extend([name, separator].into_iter().filter(|token| !token.is_empty()));
    }
    all
}

/// Each line with the tokens that the other lacks marked, unless they have too little in common for that to help.
pub fn marked(before: &str, after: &str) -> [Markup; 2] {
    let words = [before, after].map(tokens);
    if words.iter().any(|tokens| tokens.len() > MOST_TOKENS) {
        return [before, after].map(folded);
    }
    let stretches = capture_diff_slices(Algorithm::Myers, &words[0], &words[1]);
    let is_named = |token: &str| token.contains(char::is_alphanumeric);
    let common = stretches.iter().filter(|stretch| stretch.tag() == DiffTag::Equal);
    if !common.flat_map(|stretch| &words[0][stretch.old_range()]).any(|token| is_named(token)) {
        return [before, after].map(folded);
    }
    [0, 1].map(|side| {
        html! { @for stretch in &stretches {
            @let text = words[side][if side == 0 { stretch.old_range() } else { stretch.new_range() }].concat();
            @if stretch.tag() == DiffTag::Equal || text.trim().is_empty() { (folded(&text)) } @else { mark { (folded(&text)) } }
        } }
    })
}
