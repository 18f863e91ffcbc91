//! Finds the loops of C and C++ sources by their tokens. Asking the compiler would take a second front end.

mod macros;
mod statements;
mod tokens;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use payoff_model::language::Language;
use serde::{Deserialize, Serialize};

use self::macros::Macros;
use self::tokens::{Lexed, Token};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLoop {
    pub line: u32,
    pub last_line: u32,
    /// The loops around it.
    pub depth: u64,
    /// Hashes of all its tokens and of those of its condition, by which it is known in an edited file.
    pub whole: u64,
    pub head: u64,
}

fn hash(tokens: &[Token<'_>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for token in tokens {
        token.text.hash(&mut hasher);
    }
    hasher.finish()
}

/// Outer loops come before those inside them.
fn loops_in(file: &Lexed<'_>, macros: &Macros<'_>) -> Vec<SourceLoop> {
    let tokens = macros.expand(&file.code);
    let (mut found, mut open_until) = (Vec::<SourceLoop>::new(), Vec::new());
    for statement in statements::loops(&tokens) {
        let whole = &tokens[statement.whole.clone()];
        let (line, last_line) = (whole[0].line, whole[whole.len() - 1].line);
        // Line tables cannot tell two loops apart that begin on one line.
        if let Some(same) = found.last_mut().filter(|last| last.line == line) {
            same.last_line = same.last_line.max(last_line);
            continue;
        }
        open_until.retain(|&end| end > statement.whole.start);
        let (depth, head) = (open_until.len() as u64, hash(&tokens[statement.head]));
        found.push(SourceLoop { line, last_line, depth, whole: hash(whole), head });
        open_until.push(statement.whole.end);
    }
    found
}

fn read(path: &Path) -> Option<String> {
    let is_like_c = Language::of(path).is_none_or(|language| matches!(language, Language::C | Language::Cpp));
    let bytes = (is_like_c && path.is_file()).then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The `files`, and the headers that they include from beside themselves or from the folder of another.
fn with_headers(files: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let folders = indexmap::IndexSet::<_>::from_iter(files.iter().filter_map(|file| file.parent()));
    let (mut seen, mut waiting) = (HashSet::<PathBuf>::from_iter(files.iter().cloned()), files.to_vec());
    let mut texts = Vec::new();
    while let Some(path) = waiting.pop() {
        let Some(text) = read(&path) else { continue };
        for name in tokens::quoted_includes(&text) {
            let mut near = path.parent().into_iter().chain(folders.iter().copied());
            let header = near.find_map(|folder| folder.join(name).canonicalize().ok());
            waiting.extend(header.filter(|header| seen.insert(header.clone())));
        }
        texts.push((path, text));
    }
    texts
}

/// The loops of each of the `files` that can be read.
pub fn find_loops(files: &[PathBuf]) -> HashMap<PathBuf, Vec<SourceLoop>> {
    let texts = with_headers(files);
    let lexed = Vec::from_iter(texts.iter().map(|(path, text)| (path, Lexed::new(text))));
    let shared = Macros::new(lexed.iter().flat_map(|(_, file)| &file.definitions));
    let wanted = lexed.iter().filter(|(path, _)| files.contains(path));
    wanted
        .map(|(path, file)| ((*path).clone(), loops_in(file, &shared.overridden_by(&file.definitions))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<(u32, u32)> {
        let file = Lexed::new(text);
        let loops = loops_in(&file, &Macros::new(&file.definitions));
        loops.iter().map(|found| (found.line, found.last_line)).collect()
    }

    #[test]
    fn a_loop_ends_with_its_statement() {
        assert_eq!(lines("for (;;)\n if (a) b;\n else if (c) { d; }\n else\n e;\n f;"), [(1, 5)]);
        assert_eq!(lines("while (a)\n for (;;) {\n b;\n }\n c;"), [(1, 4), (2, 4)]);
        assert_eq!(lines("do {\n a;\n} while (b);\n c;\n while (d);\n e;"), [(1, 3), (5, 5)]);
        assert_eq!(lines("for (auto x : {1, 2})\n f([] {\n a;\n });\n b;"), [(1, 4)]);
        assert_eq!(lines("while (a)\n switch (b) {\n }\n c;"), [(1, 3)]);
        assert_eq!(lines("while (a)\n try {\n } catch (...) {\n }\n c;"), [(1, 4)]);
        assert_eq!(lines("while (a) [[likely]] {\n }\n c;"), [(1, 2)]);
    }

    #[test]
    fn what_only_looks_like_a_loop_is_none() {
        let text = "do {\n a;\n} while (0);\n/* for (;;) */ // while (1)\n\"for (;;) {\"; '{'; 1'000;\n\
                    R\"x(\nwhile (1) \")x\";\n#if 0\ndon't for (;;) {\n#endif\nfor (;;) a;";
        assert_eq!(lines(text), [(11, 11)]);
    }

    #[test]
    fn branches_that_open_the_same_block_count_once() {
        assert_eq!(lines("#if A\nwhile (a) {\n#else\nwhile (b) {\n#endif\n c;\n}\n d;"), [(2, 7)]);
        assert_eq!(lines("#if A\nwhile (a) {}\n#else\nwhile (b) {}\n#endif"), [(2, 2), (4, 4)]);
    }

    #[test]
    fn a_macro_puts_its_loop_where_it_is_used() {
        let text = "#define EACH(i) for (i = 0; i < 9; i++)\n#define CLEAR(p) \\\n do { EACH(k) p[k] = 0; } while (0)\n\
                    #define PLAIN do { a; } while (0)\nEACH(j) {\n PLAIN;\n CLEAR(q);\n}\nTAILQ_FOREACH(a, b)\n c;";
        assert_eq!(lines(text), [(5, 8), (7, 7), (9, 10)]);
        assert_eq!(lines("#define A A A A for (;;) B\n#define B A A A B\nA;"), [(3, 3)]);
    }

    #[test]
    fn a_file_from_windows_has_the_same_loops() {
        let text = "#define EACH \\\n for (;;)\n// a \\\n while (1)\nEACH {\n}\n";
        assert_eq!(lines(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), [(5, 6)]);
    }

    #[test]
    fn a_broken_or_very_deep_file_ends() {
        for text in ["for (", "do", "while (a) {", "} for (;;) }", "\"", "/*", "R\"(", "#define", "#else"] {
            assert!(lines(text).len() <= 1, "{text}");
        }
        assert_eq!(lines(&format!("for (;;) {} a;", "if (a) b; else\n".repeat(50_000))), [(1, 50_001)]);
        assert_eq!(lines(&format!("for (;;) {} a;", "if (a) ".repeat(50_000))), [(1, 1)]);
    }
}
