//! A page of headings, tables and notes, which prints as terminal text or as Markdown.

use std::fmt::Display;
use std::ops::Add;

use anyhow::{Result, bail};
use comfy_table::CellAlignment;
use indexmap::IndexMap;
use payoff_exchange::spreadsheet;

use crate::args::common::Format;

/// Our own words, mixed with the user's, which must never be read as markup.
#[derive(Clone, Default, PartialEq)]
pub struct Text(Vec<(String, bool)>);

/// More backticks than any run of them in `text`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

impl Text {
    pub fn code(text: impl Display) -> Self {
        Self(vec![(text.to_string(), true)])
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|(text, _)| text.as_str()).collect()
    }

    fn markdown(&self) -> String {
        let span = |(text, is_code): &(String, bool)| {
            if !is_code || text.is_empty() {
                return text.clone();
            }
            let (fence, pad) = (fence(text, 1), if text.contains('`') { " " } else { "" });
            format!("{fence}{pad}{}{pad}{fence}", text.replace('\n', " "))
        };
        self.0.iter().map(span).collect()
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Self(vec![(words, false)])
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        words.to_owned().into()
    }
}

impl<T: Into<Text>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

pub struct Table {
    header: Vec<Text>,
    /// The columns that hold numbers.
    right_aligned: Vec<usize>,
    rows: Vec<Vec<Text>>,
}

impl Table {
    pub fn new(header: &[impl Into<Text> + Clone], right_aligned: &[usize]) -> Self {
        Self {
            header: header.iter().cloned().map(Into::into).collect(),
            right_aligned: right_aligned.to_vec(),
            rows: Vec::new(),
        }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Text>) {
        self.rows.push(row.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Each row, keyed by the header.
    pub fn records(&self) -> Vec<IndexMap<String, String>> {
        self.rows
            .iter()
            .map(|row| self.header.iter().map(Text::plain).zip(row.iter().map(Text::plain)).collect())
            .collect()
    }

    fn terminal(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(comfy_table::presets::NOTHING).set_header(self.header.iter().map(Text::plain));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(Text::plain)));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.right_aligned.contains(&index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let row =
            |cells: &Vec<Text>| line(cells.iter().map(|cell| cell.markdown().replace('|', "\\|")).collect());
        let rule = (0..self.header.len())
            .map(|index| if self.right_aligned.contains(&index) { "---:" } else { "---" }.to_owned());
        [row(&self.header), line(rule.collect())]
            .into_iter()
            .chain(self.rows.iter().map(row))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn csv(&self) -> Result<String> {
        let rows = [&self.header].into_iter().chain(&self.rows);
        spreadsheet::write(rows.map(|row| row.iter().map(|cell| spreadsheet::inert(&cell.plain())).collect()))
    }
}

pub enum Block {
    Title(Text),
    Heading(Text),
    Table(Table),
    /// One line. Neighbouring notes form a list.
    Note(Text),
    /// A diagnostic or a command.
    Verbatim(String),
}

impl Block {
    fn terminal(&self) -> String {
        match self {
            Self::Title(text) | Self::Note(text) => text.plain(),
            Self::Heading(text) => format!("== {}", text.plain()),
            Self::Table(table) => table.terminal(),
            Self::Verbatim(text) => format!("    {}", text.replace('\n', "\n    ")),
        }
    }

    fn markdown(&self) -> String {
        match self {
            Self::Title(text) => format!("### {}", text.markdown()),
            Self::Heading(text) => format!("#### {}", text.markdown()),
            Self::Table(table) => table.markdown(),
            Self::Note(text) => format!("- {}", text.markdown()),
            Self::Verbatim(text) => format!("{0}\n{text}\n{0}", fence(text, 3)),
        }
    }
}

pub struct Document(pub Vec<Block>);

impl Document {
    /// As CSV it is its first table.
    pub fn render(&self, format: Format) -> Result<String> {
        let render_block = match (format, self.0.iter().find(|block| matches!(block, Block::Table(_)))) {
            (Format::Table, _) => Block::terminal,
            (Format::Markdown, _) => Block::markdown,
            (Format::Csv, Some(Block::Table(table))) => return table.csv(),
            _ => bail!("this output has no such format"),
        };
        let mut page = String::new();
        for (index, block) in self.0.iter().enumerate() {
            page.push_str(&render_block(block));
            page.push_str(match (block, self.0.get(index + 1)) {
                (_, None) | (Block::Note(_), Some(Block::Note(_) | Block::Verbatim(_))) => "\n",
                _ => "\n\n",
            });
        }
        Ok(page)
    }
}
