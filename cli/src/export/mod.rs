//! `payoff export`: writes a recorded sweep in other tools' formats.

mod reports;
mod samples;
mod sides;

use std::fs;
use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexSet;
use payoff_model::report::Report;
use payoff_model::text::unknown;

use self::sides::Side;
use crate::args::exchange::{ExportArgs, ExportFormat};
use crate::render::{self, spreadsheet};

fn check_known<'a>(
    what: &str,
    wanted: Option<&String>,
    known: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let known = Vec::from_iter(known.map(String::as_str).collect::<IndexSet<_>>());
    match wanted {
        Some(name) if !known.contains(&name.as_str()) => bail!(unknown(what, name, &known)),
        _ => Ok(()),
    }
}

/// Numbered, since two names may be the same once they are safe for a file.
fn file_name(index: usize, side: &Side<'_>) -> String {
    let name = format!("{}-{:.80}-{:.80}", index + 1, side.target.name, side.variant);
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c), "_") + ".json"
}

fn one_for_each(report: &Report, sides: &[Side<'_>], args: &ExportArgs) -> Result<()> {
    let document = |side| match args.format {
        ExportFormat::Lnt => render::json(&reports::lnt(report, side, args.revision.as_deref())),
        _ => render::json(&reports::lit(side)),
    };
    let Some(folder) = &args.out else {
        ensure!(
            sides.len() == 1,
            "this makes {} reports: give --out FOLDER, or choose one with --target and --variant",
            sides.len()
        );
        return crate::print(document(&sides[0])?);
    };
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    for (index, side) in sides.iter().enumerate() {
        let path = folder.join(file_name(index, side));
        fs::write(&path, document(side)?).with_context(|| format!("cannot write {}", path.display()))?;
        crate::print(format!("{}\n", path.display()))?;
    }
    Ok(())
}

pub async fn export(args: ExportArgs) -> Result<()> {
    let mut report = args.source.open().await?.client.report(args.sweep.0, true).await?;
    check_known("target", args.target.as_ref(), report.targets.iter().map(|target| &target.name))?;
    check_known(
        "variant",
        args.variant.as_ref(),
        report.plan.sweep.variants.iter().map(|variant| &variant.name),
    )?;
    let is_wanted = |wanted: &Option<String>, name: &str| wanted.as_ref().is_none_or(|wanted| wanted == name);
    report.comparisons.retain(|each| {
        is_wanted(&args.target, &each.target)
            && (is_wanted(&args.variant, &each.variant) || is_wanted(&args.variant, &each.baseline))
    });
    ensure!(!report.comparisons.is_empty(), "sweep {} has no such results", report.sweep);
    let mut sides = sides::of(&report);
    sides.retain(|side| is_wanted(&args.variant, side.variant));
    let content = match args.format {
        ExportFormat::Lnt | ExportFormat::Lit => return one_for_each(&report, &sides, &args),
        ExportFormat::Bencher => render::json(&reports::bencher(&sides))?.into_bytes(),
        ExportFormat::Csv if args.samples => samples::csv(&report, &sides)?.into_bytes(),
        ExportFormat::Csv => spreadsheet::comparisons(&report)?.into_bytes(),
        ExportFormat::Parquet => {
            ensure!(
                args.out.is_some() || !std::io::stdout().is_terminal(),
                "Parquet is not text; give --out FILE"
            );
            samples::parquet(&report, &sides)?
        }
    };
    match &args.out {
        Some(path) => fs::write(path, content).with_context(|| format!("cannot write {}", path.display())),
        None => crate::print(content),
    }
}
