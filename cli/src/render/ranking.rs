//! The values of a variant's parameters, best first, and which to use.

use payoff_analysis::ranking::wording;
use payoff_model::ranking::Ranking;

use super::document::{Block, Table, Text};

pub fn headline(ranking: &Ranking) -> Text {
    let [before, values, after] = wording::advice(ranking);
    Text::code(&ranking.name)
        + " on "
        + Text::code(&ranking.target)
        + ": "
        + before
        + Text::code(values)
        + after
}

pub fn describe(ranking: &Ranking) -> Vec<Block> {
    let mut table = Table::new(&wording::header(ranking), &[1, 4, 5]);
    for row in wording::rows(ranking) {
        let label = Text::code(&row.label) + if row.is_picked { " (picked)" } else { "" };
        let [mean, interval, loss, size, compile_time] = row.figures(ranking);
        // A loss names a workload.
        let cells = [
            mean.map(Text::from),
            interval.map(Text::from),
            loss.map(Text::code),
            size.map(Text::from),
            compile_time.map(Text::from),
        ];
        table.push([label].into_iter().chain(cells.map(|cell| cell.unwrap_or_else(|| "-".into()))));
    }
    let notes = wording::safeguards(ranking).into_iter().map(|note| Block::Note(note.into()));
    [Block::Table(table.without_empty_columns())].into_iter().chain(notes).collect()
}
