//! Reads from LLVM's remarks whether each transform fired, and on what kind of loop.

use std::path::PathBuf;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use payoff_inventory::FileNames;
use payoff_model::build::TransformActivity;
use payoff_model::param::{Point, Value};
use payoff_model::rewritten::Site;
use payoff_passes::Transform;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Location {
    file: PathBuf,
    line: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Body {
    pass: String,
    name: String,
    debug_loc: Option<Location>,
    #[serde(default)]
    function: String,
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

fn parse(yaml: &[u8]) -> impl Iterator<Item = Result<Remark>> {
    serde_norway::Deserializer::from_slice(yaml).filter_map(|document| {
        Option::<Remark>::deserialize(document).context("cannot read LLVM's remarks").transpose()
    })
}

fn features(body: &Body) -> Point {
    let value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::Text(text.to_owned()));
    let named = body.args.iter().flatten().filter(|(name, _)| *name != "String");
    named.filter_map(|(name, text)| Some((name.clone(), value(text.as_str()?)))).collect()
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
    for remark in parse(yaml) {
        let remark = remark?;
        let (Remark::Passed(body) | Remark::Missed(body) | Remark::Analysis(body)) = &remark;
        let Some(pass) = passes.get_mut(body.pass.as_str()) else { continue };
        match remark {
            // A policy's choice is followed by the rewrite's own remark.
            Remark::Passed(body) => pass.fired += usize::from(body.name != "PolicyRule"),
            Remark::Missed(body) if !pass.declined.contains(&body.name) => pass.declined.push(body.name),
            Remark::Analysis(body) if body.name == "Features" => {
                let found = features(&body);
                if pass.largest_loop.as_ref().is_none_or(|largest| size(&found) > size(largest)) {
                    pass.largest_loop = Some(found);
                }
            }
            _ => {}
        }
    }
    Ok(passes.into_values().collect())
}

/// The loops that the plugin says it rewrote, and those that it put probes around.
#[derive(Default, Serialize, Deserialize)]
pub struct LoopRemarks {
    pub rewritten: Vec<Site>,
    pub probed: Vec<Site>,
}

pub fn on_loops(yaml: &[u8], file_names: &FileNames) -> Result<LoopRemarks> {
    let mut found = LoopRemarks::default();
    for remark in parse(yaml) {
        let Remark::Analysis(body) = remark? else { continue };
        let sites = match &*body.name {
            "Rewritten" => &mut found.rewritten,
            "Probed" => &mut found.probed,
            _ => continue,
        };
        let mut features = features(&body);
        let id = features.shift_remove("Loop").context("a remark on a loop has no id")?.to_string();
        let place = body.debug_loc.filter(|place| place.line > 0);
        let (file, line) = place.map(|place| (file_names.name(&place.file), place.line)).unzip();
        let function = payoff_inventory::readable_name(&body.function);
        sites.push(Site { id, transform: body.pass, function, file, line, features });
    }
    Ok(found)
}
