//! Wording shared by every message.

/// The choice closest to a mistyped word, if any is close.
pub fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    choices
        .into_iter()
        .map(|choice| (strsim::jaro_winkler(&word, &choice.to_lowercase()), choice))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| choice)
}

/// "unknown key `flag`; did you mean `flags`? (valid: ...)"
pub fn unknown(what: &str, word: &str, choices: &[&str]) -> String {
    let valid = choices.join(", ");
    let word = word.escape_debug().to_string();
    match nearest(&word, choices.iter().copied()) {
        Some(choice) => format!("unknown {what} `{word}`; did you mean `{choice}`? (valid: {valid})"),
        None => format!("unknown {what} `{word}` (valid: {valid})"),
    }
}

/// "1 point", "2 points".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A tool's output, safe for a terminal and for Postgres, and cut to a readable length.
pub fn diagnostic(bytes: &[u8]) -> String {
    const MOST_BYTES: usize = 8192;
    let kept = String::from_utf8_lossy(&bytes[..bytes.len().min(MOST_BYTES)]);
    let mut text = kept.trim_end().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    if bytes.len() > MOST_BYTES {
        text.push_str("\n[cut]");
    }
    text
}

pub fn check_name(name: &str) -> Result<(), String> {
    check_name_up_to(200, name)
}

pub fn check_name_up_to(most_chars: usize, name: &str) -> Result<(), String> {
    let fits =
        !name.trim().is_empty() && name.chars().count() <= most_chars && !name.contains(char::is_control);
    fits.then_some(())
        .ok_or_else(|| format!("a name is 1 to {most_chars} characters, with no control characters"))
}

/// Words as a shell would need them typed.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+./,:@".contains(c);
    // shlex alone would quote every `-march=native`.
    let quote = |word: &'a String| {
        let plain = !word.is_empty() && word.chars().all(is_plain);
        if plain { word.into() } else { shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default() }
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// False for a line of IR or assembly that differs between any two builds, or only repeats what the code says.
pub fn is_code(line: &str) -> bool {
    const NOISE: [&str; 6] = [".cfi_", ".file", ".ident", ".loc\t", "; ModuleID", "source_filename"];
    let statement = line.trim_ascii_start();
    !(NOISE.iter().any(|noise| statement.starts_with(noise))
        || line.starts_with('!') && line.contains("clang version"))
}

pub fn code_lines(listing: &str) -> Vec<&str> {
    listing.lines().filter(|line| is_code(line)).collect()
}

/// Fails, with the nearest of `names`, unless `wanted` is one of them.
pub fn check_known<'a>(
    what: &str,
    wanted: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), String> {
    let names = Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(names));
    if names.contains(&wanted) { Ok(()) } else { Err(unknown(what, wanted, &names)) }
}
