//! Compares what a program wrote with what it should have.

use std::sync::LazyLock;

use md5::{Digest, Md5};
use payoff_model::program::OutputCheck;
use payoff_model::tolerance::Tolerance;
use regex::bytes::Regex;

const SHOWN_BYTES: usize = 120;

/// A number, with Fortran's exponents too, or a NaN, or else any one byte.
const TOKEN: &str = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?|(?i:nan))|.";
/// Without and with the padding before a number, which changes with its sign and digits.
static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    ["", " *"].map(|padding| Regex::new(&format!("(?s-u){padding}{TOKEN}")).expect("a valid pattern"))
});

/// The first line that differs: its number from 1, and both texts.
#[derive(Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub line: usize,
    pub expected: String,
    pub actual: String,
}

fn is_excused(expected: &[u8], actual: &[u8], tolerance: Tolerance) -> bool {
    let number =
        |token: &[u8]| str::from_utf8(token).ok()?.trim_start().replace(['d', 'D'], "e").parse::<f64>().ok();
    number(expected).zip(number(actual)).is_some_and(|(expected, actual)| {
        tolerance.excuses(expected, actual) || (!tolerance.is_exact() && expected.is_nan() && actual.is_nan())
    })
}

/// Where each text first departs from the other.
fn departure(texts: [&[u8]; 2], check: &OutputCheck) -> Option<[usize; 2]> {
    let [mut expected, mut actual] = texts.map(|text| {
        TOKENS[usize::from(!check.ignores_spaces)]
            .find_iter(text)
            .filter(|token| !check.ignores_spaces || !token.as_bytes()[0].is_ascii_whitespace())
    });
    loop {
        match (expected.next(), actual.next()) {
            (None, None) => return None,
            (Some(one), Some(other))
                if one.as_bytes() == other.as_bytes()
                    || is_excused(one.as_bytes(), other.as_bytes(), check.tolerance) => {}
            (one, other) => {
                return Some([
                    one.map_or(texts[0].len(), |token| token.start()),
                    other.map_or(texts[1].len(), |token| token.start()),
                ]);
            }
        }
    }
}

/// Escaped, so that a carriage return or a byte order mark shows.
fn line_at(text: &[u8], place: usize) -> String {
    let start = text[..place].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let rest = &text[start.max(place.saturating_sub(SHOWN_BYTES / 2))..];
    let line = rest[..rest.len().min(SHOWN_BYTES)].split_inclusive(|&byte| byte == b'\n').next();
    line.map_or("the end".to_owned(), |line| format!("\"{}\"", line.escape_ascii()))
}

pub fn first_mismatch(expected: &[u8], actual: &[u8], check: &OutputCheck) -> Option<Mismatch> {
    if check.hashed {
        let sum = Md5::digest(actual).iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat();
        let exact = OutputCheck { ignores_spaces: true, ..OutputCheck::default() };
        return first_mismatch(expected, sum.as_bytes(), &exact);
    }
    if expected == actual {
        return None;
    }
    let [in_expected, in_actual] = departure([expected, actual], check)?;
    let line = actual[..in_actual].split(|&byte| byte == b'\n').count();
    Some(Mismatch { line, expected: line_at(expected, in_expected), actual: line_at(actual, in_actual) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(expected: &str, actual: &str, relative: f64, ignores_spaces: bool) -> Option<usize> {
        let check = OutputCheck {
            tolerance: Tolerance { relative, absolute: 0.0 },
            ignores_spaces,
            ..OutputCheck::default()
        };
        first_mismatch(expected.as_bytes(), actual.as_bytes(), &check).map(|mismatch| mismatch.line)
    }

    #[test]
    fn only_numbers_get_the_tolerance() {
        assert_eq!(line("a\nx = 1.000D+03;", "a\nx = 1000.4;", 1e-3, false), None);
        assert_eq!(line("a\nx = 1000;", "a\nx = 1002;", 1e-3, false), Some(2));
        assert_eq!(line("a\nx = 1000;", "a\ny = 1000;", 1e-3, false), Some(2));
        assert_eq!(line("   9.999", "  10.000", 1e-3, false), None);
        assert_eq!(line(" 1", "  1", 0.0, false), Some(1));
        assert_eq!(line("1.0", "nan", 0.5, false), Some(1));
        assert_eq!(line("-nan", "nan", 1e-6, false), None);
        assert_eq!(line("-nan", "nan", 0.0, false), Some(1));
        assert_eq!(line("1.0", "1.00", 0.0, false), Some(1));
        assert_eq!(line("1\n", "1\n2\n", 0.5, false), Some(2));
    }

    #[test]
    fn ignored_spaces_still_part_numbers() {
        assert_eq!(line("1  2\n", "1 2", 0.0, true), None);
        assert_eq!(line("1 2", "12", 0.0, true), Some(1));
    }

    #[test]
    fn a_hashed_reference_is_the_outputs_md5() {
        let (check, sum) =
            (OutputCheck { hashed: true, ..OutputCheck::default() }, b"900150983cd24fb0d6963f7d28e17f72\n");
        assert_eq!(first_mismatch(sum, b"abc", &check), None);
        assert!(first_mismatch(sum, b"abd", &check).is_some());
    }
}
