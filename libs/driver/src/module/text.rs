//! Takes lines of LLVM IR apart.

/// Splits at the commas that are outside brackets and quotes.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quoted) = (0, false);
    let is_boundary = move |c: char| {
        quoted ^= c == '"';
        depth += i32::from(!quoted && "({[<".contains(c)) - i32::from(!quoted && ")}]>".contains(c));
        c == ',' && depth == 0 && !quoted
    };
    list.split(is_boundary).map(str::trim).filter(|item| !item.is_empty())
}

/// The first word, with all that its brackets or quotes hold, and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    let (text, mut depth, mut quoted) = (text.trim_start(), 0, false);
    let end = text.find(|c: char| {
        quoted ^= c == '"';
        depth += i32::from(!quoted && "({[<".contains(c)) - i32::from(!quoted && ")}]>".contains(c));
        depth <= 0 && !quoted && [' ', ','].contains(&c)
    });
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// Those before the first comma.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let word;
        (word, text) = first_word(text);
        (!word.is_empty()).then_some(word)
    })
}

/// The name that follows an `@` or a `%`, without its quotes, and the rest.
pub fn name(text: &str) -> (&str, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').unwrap_or((quoted, ""));
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$-".contains(c));
    text.split_at(end.unwrap_or(text.len()))
}

/// The names that follow each `sigil`.
pub fn names(text: &str, sigil: char) -> impl Iterator<Item = &str> {
    text.match_indices(sigil).map(|(place, _)| name(&text[place + 1..]).0)
}

/// What the parentheses at the start of `text` hold.
pub fn parenthesized(text: &str) -> &str {
    first_word(text).0.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or_default()
}

/// An instruction's result, its opcode, and its operands.
pub fn instruction(line: &str) -> (Option<&str>, &str, &str) {
    let line = line.trim();
    let (result, rest) = match line.split_once(" = ").filter(|_| line.starts_with('%')) {
        Some((result, rest)) => (Some(name(&result[1..]).0), rest),
        None => (None, line),
    };
    let rest =
        ["tail ", "notail ", "musttail "].iter().find_map(|hint| rest.strip_prefix(hint)).unwrap_or(rest);
    let (opcode, operands) = rest.split_once(' ').unwrap_or((rest, ""));
    (result, opcode, operands)
}

/// The symbol that a call's operands name, and its arguments.
pub fn call(operands: &str) -> Option<(&str, Vec<&str>)> {
    let (symbol, rest) = name(words(operands).find_map(|word| word.strip_prefix('@'))?);
    Some((symbol, items(parenthesized(rest)).collect()))
}

/// The node that a line's first `!dbg` names.
pub fn debug_id(line: &str) -> Option<&str> {
    Some(first_word(line.split_once("!dbg ")?.1).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_gives_its_callee_and_whole_arguments() {
        let line = r#"  %"a b" = tail call { i32, i1 } (ptr, ...) @"f g"(ptr byval({ i8, i8 }) %p, <2 x i8> <i8 1, i8 2>) #1"#;
        let (result, opcode, operands) = instruction(line);
        assert_eq!((result, opcode), (Some("a b"), "call"));
        assert_eq!(call(operands), Some(("f g", vec!["ptr byval({ i8, i8 }) %p", "<2 x i8> <i8 1, i8 2>"])));
        assert_eq!(call("void %pointer(ptr @table)"), None);
    }
}
