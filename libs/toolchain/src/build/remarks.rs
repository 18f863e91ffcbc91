//! Reads from LLVM's remarks whether each transform fired, and on what kind of loop.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_model::build::TransformActivity;
use payoff_model::param::{Point, Value};
use payoff_passes::Transform;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Body {
    pass: String,
    name: String,
    #[serde(default)]
    args: Vec<IndexMap<String, serde_norway::Value>>,
}

#[derive(Deserialize)]
enum Remark {
    Passed(Body),
    Missed(Body),
    #[serde(alias = "AnalysisFPCommute", alias = "AnalysisAliasing", alias = "Failure")]
    Analysis(Body),
}

fn features(body: Body) -> Point {
    let value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::Text(text.to_owned()));
    let named = body.args.into_iter().flatten().filter(|(name, _)| name != "String");
    named.filter_map(|(name, text)| Some((name, value(text.as_str()?)))).collect()
}

pub fn activity(yaml: &[u8], transforms: &[Transform]) -> Result<Vec<TransformActivity>> {
    let idle = |name: &str| TransformActivity {
        name: name.to_owned(),
        fired: 0,
        declined: Vec::new(),
        largest_loop: None,
    };
    let mut passes: IndexMap<_, _> =
        transforms.iter().map(|transform| (transform.name(), idle(transform.name()))).collect();
    let size = |features: &Point| features.get("loop_size").and_then(Value::number);
    for document in serde_norway::Deserializer::from_slice(yaml) {
        let Some(remark) = Option::<Remark>::deserialize(document).context("cannot read LLVM's remarks")?
        else {
            continue;
        };
        let (Remark::Passed(body) | Remark::Missed(body) | Remark::Analysis(body)) = &remark;
        let Some(pass) = passes.get_mut(body.pass.as_str()) else { continue };
        match remark {
            // A policy's choice is followed by the rewrite's own remark.
            Remark::Passed(body) => pass.fired += usize::from(body.name != "PolicyRule"),
            Remark::Missed(body) if !pass.declined.contains(&body.name) => pass.declined.push(body.name),
            Remark::Analysis(body) if body.name == "Features" => {
                let found = features(body);
                if pass.largest_loop.as_ref().is_none_or(|largest| size(&found) > size(largest)) {
                    pass.largest_loop = Some(found);
                }
            }
            _ => {}
        }
    }
    Ok(passes.into_values().collect())
}
