//! Reads from LLVM's remarks whether each transform fired.

use anyhow::{Context, Result};
use indexmap::{IndexMap, IndexSet};
use payoff_model::build::TransformActivity;
use payoff_passes::Transform;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Body {
    pass: String,
    name: String,
}

#[derive(Deserialize)]
enum Remark {
    Passed(Body),
    Missed(Body),
    #[serde(alias = "AnalysisFPCommute", alias = "AnalysisAliasing", alias = "Failure")]
    Analysis(serde::de::IgnoredAny),
}

pub fn activity(yaml: &[u8], transforms: &[Transform]) -> Result<Vec<TransformActivity>> {
    let mut passes: IndexMap<&str, (usize, IndexSet<String>)> =
        transforms.iter().map(|transform| (transform.name(), Default::default())).collect();
    for document in serde_norway::Deserializer::from_slice(yaml) {
        let (fired, body) =
            match Option::<Remark>::deserialize(document).context("cannot read LLVM's remarks")? {
                Some(Remark::Passed(body)) => (true, body),
                Some(Remark::Missed(body)) => (false, body),
                _ => continue,
            };
        match passes.get_mut(body.pass.as_str()) {
            Some((count, _)) if fired => *count += 1,
            Some((_, reasons)) => drop(reasons.insert(body.name)),
            None => {}
        }
    }
    let summarise = |(name, (fired, reasons)): (&str, (usize, IndexSet<String>))| TransformActivity {
        name: name.to_owned(),
        fired,
        declined: reasons.into_iter().collect(),
    };
    Ok(passes.into_iter().map(summarise).collect())
}
