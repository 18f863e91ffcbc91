//! CSV that is safe to open in a spreadsheet.

use anyhow::Result;
use indexmap::IndexSet;
use payoff_model::param::Value;
use payoff_model::report::Report;

/// Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn inert(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.to_owned() }
}

pub fn write(rows: impl Iterator<Item = Vec<String>>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row)?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A row for each comparison. A figure that was not obtained is an empty cell.
pub fn comparisons(report: &Report) -> Result<String> {
    let params: IndexSet<_> = report.comparisons.iter().flat_map(|each| each.params.keys()).collect();
    let variant_params: IndexSet<_> =
        report.comparisons.iter().flat_map(|each| each.variant_params.keys()).collect();
    let events: IndexSet<_> =
        report.comparisons.iter().flat_map(|each| each.finding.counters.keys()).collect();
    let classes: IndexSet<_> = report.comparisons.iter().flat_map(|each| each.finding.mix.keys()).collect();
    let fixed = "sweep,kernel,target,baseline,variant,evidence,metric,baseline_value,value,speedup,low,high,verdict,error";
    let mut header: Vec<_> = fixed.split(',').map(str::to_owned).collect();
    header.extend(params.iter().map(|name| format!("param.{name}")));
    header.extend(events.iter().flat_map(|event| [format!("baseline.{event}"), format!("variant.{event}")]));
    header.extend(
        classes.iter().flat_map(|class| [format!("baseline.mix.{class}"), format!("variant.mix.{class}")]),
    );
    header.extend(variant_params.iter().map(|name| format!("variant_param.{name}")));

    let value = |value: Option<&Value>| match value {
        Some(Value::Text(text)) => inert(text),
        value => value.map(Value::to_string).unwrap_or_default(),
    };
    let number = |figure: Option<f64>| figure.map(|figure| figure.to_string()).unwrap_or_default();
    let rows = report.comparisons.iter().map(|each| {
        let finding = &each.finding;
        let mut row = vec![report.sweep.to_string()];
        row.extend(
            [&each.kernel, &each.target, &each.baseline, &each.variant, each.evidence.as_str(), &each.metric]
                .map(inert),
        );
        row.extend(
            [finding.baseline_value, finding.value, finding.speedup, finding.low, finding.high].map(number),
        );
        row.extend([finding.verdict.as_str(), finding.error()].map(inert));
        row.extend(params.iter().map(|&name| value(each.params.get(name))));
        let counts = events.iter().map(|&event| finding.counters.get(event));
        let counts = counts.chain(classes.iter().map(|&class| finding.mix.get(class)));
        row.extend(counts.flat_map(|sides| {
            [number(sides.map(|sides| sides.baseline)), number(sides.map(|sides| sides.variant))]
        }));
        row.extend(variant_params.iter().map(|&name| value(each.variant_params.get(name))));
        row
    });
    write([header].into_iter().chain(rows))
}
