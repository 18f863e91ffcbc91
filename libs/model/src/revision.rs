//! Orders revisions as people name them: `19.1.7`, `r512044`, `llvmorg-22-init-4711-g0a1b2c3`.

use std::fmt::Write;

/// These come before the version that they follow.
const EARLY: [&str; 7] = ["init", "git", "dev", "alpha", "beta", "pre", "rc"];

fn is_hash(word: &str) -> bool {
    word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit())
}

fn without_hash(revision: &str) -> &str {
    revision.rsplit_once("-g").filter(|(_, hash)| is_hash(hash)).map_or(revision, |(rest, _)| rest)
}

pub fn check(revision: &str) -> Result<(), String> {
    crate::text::check_name(revision)?;
    let is_bare_hash = is_hash(revision) && revision.contains(|c: char| c.is_ascii_alphabetic());
    if is_bare_hash || !revision.contains(|c: char| c.is_ascii_digit()) {
        return Err(format!(
            "`{revision}` has no place in an order; give a number, a version, a date, or what `git describe` prints"
        ));
    }
    Ok(())
}

/// Text whose byte order is the revisions' order. Numbers compare as numbers, and case and punctuation do not count.
pub fn order_key(revision: &str) -> String {
    let characters: Vec<_> = without_hash(&revision.to_lowercase()).chars().collect();
    let class = |c: &char| (c.is_ascii_digit(), c.is_alphanumeric());
    let mut key = String::new();
    for run in characters.chunk_by(|a, b| class(a) == class(b)) {
        let word = String::from_iter(run);
        let _ = match (class(&run[0]), EARLY.iter().position(|early| *early == word)) {
            ((true, _), _) => {
                let digits = word.trim_start_matches('0');
                write!(key, "3{:03}{digits}", digits.len())
            }
            (_, Some(rank)) => write!(key, "0{rank}"),
            // A leading word, as in `r100` or `v2`, only says what the number is.
            ((_, true), _) if !key.is_empty() => write!(key, "2{word}!"),
            _ => Ok(()),
        };
    }
    key + "1"
}

/// What gives a name its place: `22-init-4711` of `llvmorg-22-init-4711-g0a1b2c3`. Other names are short already.
pub fn short_name(revision: &str) -> &str {
    let ordered = without_hash(revision);
    let from_number = ordered.trim_start_matches(|c: char| !c.is_ascii_digit());
    if ordered.len() < revision.len() { from_number } else { revision }
}

/// The history that a sweep's results belong to, and their place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeriesPlace {
    pub series: String,
    pub revision: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn revisions_sort_as_llvm_numbers_them() {
        let rising = [
            "9.0.1",
            "16.0.6",
            "llvmorg-22-init-99-gffffffe",
            "llvmorg-22-init-100-g0000001",
            "llvmorg-22.1.0-rc1",
            "22.1.0-RC2",
            "22.1.0",
            "llvmorg-22.1.0-3-gabcdef0",
            "v22.1.8",
            "2026-02-09",
            "2026-10-01",
            "r512044",
        ];
        for pair in rising.windows(2) {
            assert!(order_key(pair[0]) < order_key(pair[1]), "{pair:?}");
        }
        assert_eq!(order_key("R007"), order_key("7"));
    }

    #[test]
    fn a_short_name_keeps_the_ordering_number() {
        let names = ["llvmorg-22-init-4710-gdcf4f4bea973", "r12", "2026-02-09"];
        assert_eq!(names.map(short_name), ["22-init-4710", "r12", "2026-02-09"]);
    }

    #[test]
    fn a_hash_or_a_branch_is_refused() {
        assert_eq!(
            ["0a1b2c3", "main", "1234567", "r12"].map(|name| check(name).is_ok()),
            [false, false, true, true]
        );
    }
}
