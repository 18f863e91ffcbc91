//! Narrows a sweep to some of its parts and points.

use indexmap::IndexMap;

use crate::param::{Axis, Value};
use crate::sweep::{Sweep, Variant};
use crate::text;
use crate::tuning::Tried;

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
        self.forget_dropped_settings();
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

    fn forget_dropped_settings(&mut self) {
        self.tunings.retain_mut(|tuning| {
            tuning
                .settings
                .retain(|setting| self.variants.iter().any(|variant| variant.name == setting.variant));
            !tuning.settings.is_empty()
        });
    }

    /// The baseline always stays. The name of a variant that has parameters stands for all its values.
    pub fn keep_variants(&mut self, wanted: &[String]) -> Result<(), String> {
        let written = self.tunings.iter().map(|tuning| &tuning.template);
        check_known("variant", wanted, written.chain(&self.variants[1..]).map(|variant| &variant.name))?;
        let is_wanted = |variant: &&Variant| {
            is_kept(wanted, &variant.name) || is_kept(wanted, &self.as_written(variant).name)
        };
        let (baseline, others) = self.variants.split_at(1);
        self.variants = baseline.iter().chain(others.iter().filter(is_wanted)).cloned().collect();
        self.forget_dropped_settings();
        let settings = self.tunings.iter_mut().flat_map(|tuning| &mut tuning.settings);
        for named in settings.filter(|setting| wanted.contains(&setting.variant)) {
            named.tried = Tried::Always;
        }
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
                listed.unwrap_or_else(|| Value::parse(text))
            };
            if let Some(texts) = lists.get(name) {
                *axis = Axis::List(texts.iter().map(value).collect());
            }
        }
        Ok(())
    }
}
