//! Makes a page fit to paste into a review on GitHub.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::document::{Block, Document};
use crate::args::common::Format;

pub const MOST_CHARACTERS: usize = 65_536;

/// The folders of an absolute path, which may follow a flag such as `-I`.
static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)(^|[\s='"`(\[:,@]|\B-[A-Za-z]+)(?:~|file://)?(?:/[^\s/'"`:,|()<>]+)+/"#)
        .expect("a valid pattern")
});

fn without_folders(page: &str) -> String {
    FOLDERS.replace_all(page, "$1.../").into_owned()
}

pub fn fits(page: &str) -> bool {
    // No count of characters is larger than that of bytes.
    page.len() <= MOST_CHARACTERS
}

/// Its tables and texts are cut shorter until it fits. If that is not enough, so is its end.
pub fn markdown(mut document: Document) -> Result<String> {
    const LAST_WORDS: &str = "\nThe rest is left out for its size. `payoff show` prints it.\n";
    let render = |document: &Document| anyhow::Ok(without_folders(&document.render(Format::Markdown)?));
    for rows in [400, 200, 100, 50, 25, 12, 6] {
        document.0 = document.0.into_iter().map(|block| block.shortened(rows)).collect();
        let page = render(&document)?;
        if fits(&page) {
            return Ok(page);
        }
    }
    document.0.retain(|block| !matches!(block, Block::Folded(..)));
    let mut page = render(&document)?;
    while !fits(&page) {
        document.0.truncate(document.0.len() * 9 / 10);
        page = render(&document)? + LAST_WORDS;
    }
    Ok(page)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_keeps_only_its_last_name() {
        for (text, expected) in [
            ("/home/ada/llvm/bin/clang -I/home/ada/include", ".../clang -I.../include"),
            ("`-fpass-plugin=/opt/x/pass.so` '~/src/a.c':3", "`-fpass-plugin=.../pass.so` '.../a.c':3"),
            ("-Wl,-rpath,/srv/ada/lib (file:///srv/llvm abc)", "-Wl,-rpath,.../lib (.../llvm abc)"),
        ] {
            assert_eq!(super::without_folders(text), expected);
        }
        for kept in
            ["Single-Source/Misc/pi", "https://example.org/llvm/llvm", "operator/(a, b)", "</details>"]
        {
            assert_eq!(super::without_folders(kept), kept);
        }
    }
}
