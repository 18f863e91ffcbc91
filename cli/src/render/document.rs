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

const LONGEST_SYMBOL: usize = 80;
/// For shortening, a row of a table is worth this much of any other text.
const CHARS_IN_A_ROW: usize = 40;

fn cut(text: &str, most_chars: usize) -> String {
    text.char_indices()
        .nth(most_chars)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// More backticks than any run of them in `text`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or(0).max(least))
}

impl Text {
    pub fn code(text: impl Display) -> Self {
        Self(vec![(text.to_string(), true)])
    }

    /// A function's name, which in C++ can run to pages.
    pub fn symbol(name: &str) -> Self {
        Self::code(cut(name, LONGEST_SYMBOL))
    }

    /// "a, b, and 3 more"
    pub fn list(items: impl IntoIterator<Item = Self>, most: usize) -> Self {
        let mut items = items.into_iter();
        let named = items.by_ref().take(most).reduce(|list, item| list + ", " + item).unwrap_or_default();
        match items.count() {
            0 => named,
            more => named + format!(", and {more} more"),
        }
    }

    fn shortened(self, most_chars: usize) -> Self {
        Self(self.0.into_iter().map(|(text, is_code)| (cut(&text, most_chars), is_code)).collect())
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
    left_out: usize,
    /// The last rows, which are never left out.
    totals: Vec<Vec<Text>>,
}

impl Table {
    pub fn new(header: &[impl Into<Text> + Clone], right_aligned: &[usize]) -> Self {
        Self {
            header: header.iter().cloned().map(Into::into).collect(),
            right_aligned: right_aligned.to_vec(),
            rows: Vec::new(),
            left_out: 0,
            totals: Vec::new(),
        }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Text>) {
        self.rows.push(row.into_iter().collect());
    }

    pub fn push_total(&mut self, row: impl IntoIterator<Item = Text>) {
        self.totals.push(row.into_iter().collect());
    }

    /// With one more row that counts the others.
    pub fn first(mut self, rows: usize) -> Self {
        self.left_out += self.rows.len().saturating_sub(rows);
        self.rows.truncate(rows);
        self
    }

    pub fn after(mut self, rows: usize) -> Self {
        self.rows.drain(..rows.min(self.rows.len()));
        self
    }

    /// An empty cell holds a dash.
    pub fn without_empty_columns(self) -> Self {
        let is_used = |column: &usize| self.rows.iter().any(|row| row[*column].plain() != "-");
        let used = Vec::from_iter((0..self.header.len()).filter(is_used));
        let kept = |row: &Vec<Text>| used.iter().map(|&column| row[column].clone()).collect();
        Self {
            header: kept(&self.header),
            right_aligned: (0..used.len()).filter(|&new| self.right_aligned.contains(&used[new])).collect(),
            rows: self.rows.iter().map(kept).collect(),
            left_out: self.left_out,
            totals: self.totals.iter().map(kept).collect(),
        }
    }

    fn shortened(self, rows: usize) -> Self {
        let mut table = self.first(rows);
        for cell in table.rows.iter_mut().flatten() {
            *cell = std::mem::take(cell).shortened(rows * CHARS_IN_A_ROW);
        }
        table
    }

    /// The rows that people see.
    fn lines(&self) -> impl Iterator<Item = Vec<Text>> {
        let mut more = vec![Text::default(); self.header.len().saturating_sub(1)];
        more.insert(0, format!("and {} more", self.left_out).into());
        self.rows
            .iter()
            .cloned()
            .chain((self.left_out > 0).then_some(more))
            .chain(self.totals.iter().cloned())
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
        table.add_rows(self.lines().map(|row| Vec::from_iter(row.iter().map(Text::plain))));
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
            .chain(self.lines().map(|cells| row(&cells)))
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
    Paragraph(Text),
    /// Hidden behind our own words until it is asked for.
    Folded(String, Vec<Block>),
}

fn joined(blocks: &[Block], render: fn(&Block) -> String) -> String {
    let mut page = String::new();
    for (index, block) in blocks.iter().enumerate() {
        page.push_str(&render(block));
        page.push_str(match (block, blocks.get(index + 1)) {
            (_, None) | (Block::Note(_), Some(Block::Note(_) | Block::Verbatim(_))) => "\n",
            _ => "\n\n",
        });
    }
    page
}

impl Block {
    /// About as long as a table of so many rows, or less.
    pub fn shortened(self, rows: usize) -> Self {
        let most_chars = rows * CHARS_IN_A_ROW;
        match self {
            Self::Title(text) => Self::Title(text.shortened(most_chars)),
            Self::Heading(text) => Self::Heading(text.shortened(most_chars)),
            Self::Note(text) => Self::Note(text.shortened(most_chars)),
            Self::Paragraph(text) => Self::Paragraph(text.shortened(most_chars)),
            Self::Table(table) => Self::Table(table.shortened(rows)),
            Self::Verbatim(text) => Self::Verbatim(cut(&text, most_chars)),
            Self::Folded(summary, blocks) => {
                Self::Folded(summary, blocks.into_iter().map(|block| block.shortened(rows)).collect())
            }
        }
    }

    fn terminal(&self) -> String {
        match self {
            Self::Title(text) | Self::Note(text) | Self::Paragraph(text) => text.plain(),
            Self::Folded(summary, blocks) => format!("{summary}:\n\n{}", joined(blocks, Self::terminal)),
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
            Self::Paragraph(text) => text.markdown(),
            Self::Folded(summary, blocks) => {
                format!(
                    "<details><summary>{summary}</summary>\n\n{}\n</details>",
                    joined(blocks, Self::markdown)
                )
            }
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
        Ok(joined(&self.0, render_block))
    }
}
