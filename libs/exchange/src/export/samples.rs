//! The raw samples as one long table: a row for each timed block, imported run or exact count.

use std::sync::Arc;

use anyhow::{Context, Result};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use payoff_model::report::Report;

use super::variants::{SideResult, VariantResults};
use crate::spreadsheet;

const TEXTS: [&str; 8] = ["kernel", "params", "target", "variant", "side", "evidence", "metric", "verdict"];
const INTEGERS: [&str; 5] = ["sweep", "comparison", "pair", "layout", "block"];
const GROUP_ROWS: usize = 1 << 18;

struct Row {
    texts: Arc<[String; TEXTS.len()]>,
    integers: [Option<i64>; INTEGERS.len()],
    /// For one call.
    value: Option<f64>,
}

fn rows_of(sweep: i64, variant: &VariantResults<'_>, result: &SideResult<'_>) -> Vec<Row> {
    let each = result.comparison;
    let texts = Arc::new(
        [
            each.kernel.as_str(),
            &serde_json::to_string(&each.params).unwrap_or_default(),
            &each.target,
            variant.name,
            result.side.as_str(),
            each.evidence.as_str(),
            &each.metric,
            each.finding.verdict.as_str(),
        ]
        .map(str::to_owned),
    );
    let row = |[pair, layout, block]: [Option<i64>; 3], value| Row {
        texts: texts.clone(),
        integers: [Some(sweep), Some(each.id), pair, layout, block],
        value,
    };
    let mut rows = Vec::new();
    for (pair, (layout, blocks)) in (0..).zip(result.processes()) {
        rows.extend(
            (0..)
                .zip(blocks)
                .map(|(block, ns)| row([Some(pair), layout.try_into().ok(), Some(block)], Some(ns))),
        );
    }
    rows.extend((0..).zip(&each.finding.runs).map(|(run, value)| row([None, None, Some(run)], Some(*value))));
    if rows.is_empty() { vec![row([None; 3], result.value())] } else { rows }
}

fn rows(report: &Report, variants: &[VariantResults<'_>]) -> impl Iterator<Item = Row> {
    variants
        .iter()
        .flat_map(|variant| variant.results.iter().flat_map(|result| rows_of(report.sweep, variant, result)))
}

pub fn csv(report: &Report, variants: &[VariantResults<'_>]) -> Result<String> {
    let header = TEXTS.iter().chain(&INTEGERS).chain(&["value"]).map(|&name| name.to_owned()).collect();
    let cells = |row: Row| {
        let numbers = row
            .integers
            .map(|cell| cell.map(|cell| cell.to_string()))
            .into_iter()
            .chain([row.value.map(|cell| cell.to_string())]);
        row.texts
            .iter()
            .map(|text| spreadsheet::inert(text))
            .chain(numbers.map(Option::unwrap_or_default))
            .collect()
    };
    spreadsheet::write([header].into_iter().chain(rows(report, variants).map(cells)))
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, Vec<u8>>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let (present, cells): (Vec<_>, Vec<_>) = cells.map(|cell| (i16::from(cell.is_some()), cell)).unzip();
    let mut column = group.next_column()?.context("the schema has too few columns")?;
    column.typed::<T>().write_batch(&Vec::from_iter(cells.into_iter().flatten()), Some(&present), None)?;
    Ok(column.close()?)
}

pub fn parquet(report: &Report, variants: &[VariantResults<'_>]) -> Result<Vec<u8>> {
    let texts = TEXTS.map(|name| format!("optional binary {name} (UTF8);")).concat();
    let integers = INTEGERS.map(|name| format!("optional int64 {name};")).concat();
    let schema =
        parse_message_type(&format!("message samples {{ {texts} {integers} optional double value; }}"))?;
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default())?;
    let mut rows = rows(report, variants).peekable();
    while rows.peek().is_some() {
        let (rows, mut group) = (Vec::from_iter(rows.by_ref().take(GROUP_ROWS)), writer.next_row_group()?);
        for index in 0..TEXTS.len() {
            write_column::<ByteArrayType>(
                &mut group,
                rows.iter().map(|row| Some(ByteArray::from(row.texts[index].as_str()))),
            )?;
        }
        for index in 0..INTEGERS.len() {
            write_column::<Int64Type>(&mut group, rows.iter().map(|row| row.integers[index]))?;
        }
        write_column::<DoubleType>(&mut group, rows.iter().map(|row| row.value))?;
        group.close()?;
    }
    Ok(writer.into_inner()?)
}
