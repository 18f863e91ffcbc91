//! Turns what a person searches for into patterns, all of which a row's lower-case text must match.

fn words(search: &str) -> impl Iterator<Item = &str> {
    search.split(|c: char| c.is_whitespace() || c == '\0').filter(|word| !word.is_empty())
}

/// A backslash makes a sign stand for itself, both in `LIKE` and in a regular expression.
fn literal(word: &str) -> String {
    let escaped = |c: char| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]);
    word.to_lowercase().chars().flat_map(escaped).collect()
}

/// For `LIKE`: each word is somewhere in the text.
pub fn containing_patterns(search: &str) -> Vec<String> {
    words(search).map(|word| format!("%{}%", literal(word))).collect()
}

/// For `~`: each setting such as `n=16` is whole, and no part of `len=160`.
pub fn setting_patterns(search: &str) -> Vec<String> {
    let is_setting =
        |word: &&str| word.split_once('=').is_some_and(|(name, value)| !name.is_empty() && !value.is_empty());
    let whole = |word| format!("(^|[^[:alnum:]_]){}($|[^[:alnum:]_.-])", literal(word));
    words(search).filter(is_setting).map(whole).collect()
}
