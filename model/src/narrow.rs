//! What the command line changes in a sweep: the parts to keep, parameters and compilers.

use indexmap::IndexMap;

use crate::param::{Axis, Value};
use crate::sweep::Sweep;
use crate::text::unknown;

fn check_known<'a>(
    what: &str,
    wanted: &[String],
    names: impl Iterator<Item = &'a String>,
) -> Result<(), String> {
    let names: Vec<_> = names.map(String::as_str).collect::<indexmap::IndexSet<_>>().into_iter().collect();
    wanted
        .iter()
        .find(|name| !names.contains(&name.as_str()))
        .map_or(Ok(()), |stranger| Err(unknown(what, stranger, &names)))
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

    pub fn keep_kernels(&mut self, wanted: &[String]) -> Result<(), String> {
        check_known("kernel", wanted, self.kernels.iter().map(|kernel| &kernel.name))?;
        self.kernels.retain(|kernel| is_kept(wanted, &kernel.name));
        for variant in &mut self.variants {
            variant.sources.retain(|kernel, _| is_kept(wanted, kernel));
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

    pub fn set_toolchains(&mut self, settings: &[(String, String)]) -> Result<(), String> {
        for (name, toolchain) in settings {
            check_known(
                "variant",
                std::slice::from_ref(name),
                self.variants.iter().map(|variant| &variant.name),
            )?;
            for variant in self.variants.iter_mut().filter(|variant| variant.name == *name) {
                variant.toolchain = Some(toolchain.clone());
            }
        }
        Ok(())
    }

    /// Replaces parameters' values, in every kernel that has them. A name that is given twice gets both.
    pub fn set_params(&mut self, settings: &[(String, String)]) -> Result<(), String> {
        let mut lists: IndexMap<String, Vec<&String>> = IndexMap::new();
        for (name, text) in settings {
            lists.entry(name.clone()).or_default().push(text);
        }
        let names = Vec::from_iter(lists.keys().cloned());
        check_known("parameter", &names, self.kernels.iter().flat_map(|kernel| kernel.params.keys()))?;
        for (name, axis) in self.kernels.iter_mut().flat_map(|kernel| &mut kernel.params) {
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
