//! Narrows a sweep to some of its parts and points.

use indexmap::IndexMap;

use crate::param::{Axis, Value};
use crate::sweep::Sweep;
use crate::text;

fn check_known<'a>(
    what: &str,
    wanted: &[String],
    names: impl Iterator<Item = &'a String>,
) -> Result<(), String> {
    let names = Vec::from_iter(names.map(String::as_str));
    wanted.iter().try_for_each(|name| text::check_known(what, name, names.iter().copied()))
}

fn is_kept(wanted: &[String], name: &String) -> bool {
    wanted.is_empty() || wanted.contains(name)
}

/// With nothing wanted, each of these keeps everything.
impl Sweep {
    pub fn keep_targets(&mut self, wanted: &[String]) -> Result<(), String> {
        check_known("target", wanted, self.targets.iter().map(|target| &target.name))?;
        self.targets.retain(|target| is_kept(wanted, &target.name));
        self.variants.retain_mut(|variant| {
            variant.target_flags.retain(|name, _| is_kept(wanted, name));
            variant.targets.as_mut().is_none_or(|names| {
                names.retain(|name| is_kept(wanted, name));
                !names.is_empty()
            })
        });
        (self.variants.len() > 1)
            .then_some(())
            .ok_or_else(|| "no variant applies to the chosen targets".into())
    }

    pub fn keep_workloads(&mut self, wanted: &[String]) -> Result<(), String> {
        check_known("kernel", wanted, self.workloads.iter().map(|workload| &workload.name))?;
        self.workloads.retain(|workload| is_kept(wanted, &workload.name));
        for variant in &mut self.variants {
            variant.sources.retain(|workload, _| is_kept(wanted, workload));
        }
        Ok(())
    }

    /// The baseline always stays.
    pub fn keep_variants(&mut self, wanted: &[String]) -> Result<(), String> {
        check_known("variant", wanted, self.variants[1..].iter().map(|variant| &variant.name))?;
        let baseline = self.variants[0].name.clone();
        self.variants.retain(|variant| variant.name == baseline || is_kept(wanted, &variant.name));
        Ok(())
    }

    /// Replaces parameters' values, in every workload that has them. A name that is given twice gets both.
    pub fn set_params(&mut self, settings: &[(String, String)]) -> Result<(), String> {
        let mut lists: IndexMap<String, Vec<&String>> = IndexMap::new();
        for (name, text) in settings {
            lists.entry(name.clone()).or_default().push(text);
        }
        let names = Vec::from_iter(lists.keys().cloned());
        check_known("parameter", &names, self.workloads.iter().flat_map(|workload| workload.params.keys()))?;
        for (name, axis) in self.workloads.iter_mut().flat_map(|workload| &mut workload.params) {
            let known = axis.first_values();
            let value = |text: &&String| {
                let listed = known.iter().find(|value| value.to_string() == **text).cloned();
                listed
                    .or_else(|| serde_json::from_str(text).ok())
                    .unwrap_or_else(|| Value::Text((*text).clone()))
            };
            if let Some(texts) = lists.get(name) {
                *axis = Axis::List(texts.iter().map(value).collect());
            }
        }
        Ok(())
    }
}
