//! How a model fared against its core, for people.

use payoff_model::figures::percent;
use payoff_model::model_check::{ModelCheck, Score, Signs};

use super::document::{Block, Document, Table, Text};

fn row(name: Text, score: &Score) -> impl Iterator<Item = Text> {
    let signs = |Signs { right, wrong }| format!("{} / {}", right.hits, wrong.hits);
    let or_dash = |share: Option<f64>| share.map_or("-".to_owned(), percent);
    let figures = [
        score.figure.right.of.to_string(),
        signs(score.figure),
        signs(score.verdict),
        signs(score.count),
        or_dash(score.median_error),
        or_dash(score.band.map(|band| band.reach(1.0).exp_m1())),
    ];
    [name].into_iter().chain(figures.map(Text::from))
}

pub fn describe(check: &ModelCheck, core: &str) -> Document {
    let header =
        ["kernels", "effects", "model's figure", "model's verdict", "count", "median error", "band at 1"];
    let mut table = Table::new(&header, &[1, 2, 3, 4, 5, 6]);
    for (study, score) in &check.studies {
        table.push(row(Text::code(study), score));
    }
    table.push(row("all".into(), &check.all));
    let sweeps = Vec::from_iter(check.sweeps.iter().map(i64::to_string)).join(", ");
    Document(vec![
        Block::Title(Text::code(&check.model) + " against " + Text::code(core)),
        Block::Table(table),
        Block::Note(
            "effects measured over 10%, and how many of their signs were right / wrong; the rest got no sign"
                .into(),
        ),
        Block::Note("the band holds nine in ten of all the measured speedups".into()),
        Block::Note(format!("measured and modelled in sweeps {sweeps}").into()),
    ])
}
