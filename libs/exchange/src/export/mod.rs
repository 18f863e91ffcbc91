//! Writes a recorded sweep in other tools' formats.

mod reports;
mod samples;
mod variants;

use anyhow::{Result, ensure};
use payoff_model::report::Report;
use payoff_model::text::check_known;

use self::variants::VariantResults;
use crate::spreadsheet;

/// What to export. Whatever is absent narrows nothing.
#[derive(Default)]
pub struct Request {
    pub target: Option<String>,
    pub variant: Option<String>,
    /// LNT's order, in place of the sweep's revision.
    pub revision: Option<String>,
    /// In CSV, a row for each raw sample.
    pub samples: bool,
}

pub enum Exported {
    Text(String),
    Binary(Vec<u8>),
    /// For a format that holds one variant on one target: each file's name and text.
    Files(Vec<(String, String)>),
}

/// A format's name, and its writer.
pub struct Format {
    pub name: &'static str,
    write: fn(&Report, &[VariantResults<'_>], &Request) -> Result<Exported>,
}

pub const FORMATS: &[Format] = &[
    Format {
        name: "lnt",
        write: |report, variants, request| {
            one_for_each(variants, |variant| reports::lnt(report, variant, request.revision.as_deref()))
        },
    },
    Format { name: "lit", write: |_, variants, _| one_for_each(variants, reports::lit) },
    Format { name: "bencher", write: |_, variants, _| json(&reports::bencher(variants)).map(Exported::Text) },
    Format {
        name: "csv",
        write: |report, variants, request| {
            if request.samples { samples::csv(report, variants) } else { spreadsheet::comparisons(report) }
                .map(Exported::Text)
        },
    },
    Format {
        name: "parquet",
        write: |report, variants, _| samples::parquet(report, variants).map(Exported::Binary),
    },
];

fn json(document: &serde_json::Value) -> Result<String> {
    Ok(serde_json::to_string_pretty(document)? + "\n")
}

fn one_for_each(
    variants: &[VariantResults<'_>],
    document: impl Fn(&VariantResults<'_>) -> serde_json::Value,
) -> Result<Exported> {
    let file = |(number, variant): (usize, &VariantResults<'_>)| {
        // Numbered, since two names may be the same once they are safe for a file.
        let name = format!("{number}-{:.80}-{:.80}", variant.target.name, variant.name);
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c), "_") + ".json";
        Ok((name, json(&document(variant))?))
    };
    (1..).zip(variants).map(file).collect::<Result<_>>().map(Exported::Files)
}

impl Format {
    /// `report` must have its samples.
    pub fn export(&self, mut report: Report, request: &Request) -> Result<Exported> {
        let targets = report.targets.iter().map(|target| target.name.as_str()).collect();
        for (what, wanted, names) in [
            ("target", &request.target, targets),
            ("variant", &request.variant, report.origin.variant_names()),
        ] {
            wanted
                .as_ref()
                .map(|wanted| check_known(what, wanted, names))
                .transpose()
                .map_err(anyhow::Error::msg)?;
        }
        let is_wanted =
            |wanted: &Option<String>, name: &str| wanted.as_ref().is_none_or(|wanted| wanted == name);
        report.comparisons.retain(|each| {
            is_wanted(&request.target, &each.target)
                && (is_wanted(&request.variant, &each.variant) || is_wanted(&request.variant, &each.baseline))
        });
        ensure!(!report.comparisons.is_empty(), "sweep {} has no such results", report.sweep);
        let mut variants = variants::of(&report);
        variants.retain(|variant| is_wanted(&request.variant, variant.name));
        (self.write)(&report, &variants, request)
    }
}
