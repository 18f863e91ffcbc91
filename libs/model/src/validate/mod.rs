//! The rules that a sweep must meet before any work starts.

mod common;
mod targets;
mod variant_params;
mod workloads;

use std::collections::HashSet;
use std::path::Path;

use payoff_passes::Transform;

use self::common::{Checked, check_events, check_flags, check_known, check_name, language, require};
use crate::language::Language;
use crate::problem::Problem;
use crate::revision::SeriesPlace;
use crate::sweep::{MOST_COMPARISONS, Sweep, Variant};
use crate::workload::WorkloadKind;

const MOST_PGO_BUILDS: usize = 10_000;
const MOST_EXTRA_COUNTERS: usize = 16;

fn check_names(section: &str, names: &[&str]) -> Checked {
    let mut seen = HashSet::new();
    for (index, name) in names.iter().enumerate() {
        let path: &[&dyn ToString] = &[&section, &index, &"name"];
        check_name(name, path)?;
        require(seen.insert(name), path, &format!("another {section} is already named `{name}`"))?;
    }
    Ok(())
}

impl Sweep {
    pub fn validate(&self) -> Checked {
        check_name(&self.name, &[&"name"])?;
        if let Some(SeriesPlace { series, revision }) = &self.series {
            check_name(series, &[&"series"])?;
            crate::revision::check(revision).map_err(|message| Problem::new(&[&"revision"], message))?;
        }
        require(
            !self.workloads.is_empty(),
            &[&"kernel"],
            "a sweep needs at least one [[kernel]], [[program]] or [[suite]]",
        )?;
        require(!self.targets.is_empty(), &[&"target"], "a sweep needs at least one [[target]]")?;
        require(
            self.variants.len() >= 2,
            &[&"variant", &0],
            "a sweep needs at least two [[variant]] sections: the baseline, then one to compare with it",
        )?;
        self.check_size()?;
        let kernels: Vec<_> = self.workloads.iter().map(|workload| workload.name.as_str()).collect();
        let variants: Vec<_> = self.variants.iter().map(|variant| variant.name.as_str()).collect();
        let targets: Vec<_> = self.targets.iter().map(|target| target.name.as_str()).collect();
        check_names("kernel", &kernels)?;
        check_names("variant", &variants)?;
        check_names("target", &targets)?;
        require(
            self.counters.len() <= MOST_EXTRA_COUNTERS,
            &[&"counters"],
            &format!("a sweep adds at most {MOST_EXTRA_COUNTERS} counters"),
        )?;
        check_events(&self.counters, &[&"counters"])?;
        for (index, workload) in self.workloads.iter().enumerate() {
            workloads::check(index, workload)?;
            self.targets
                .iter()
                .try_for_each(|target| workloads::check_runs_on(index, &workload.kind, target))?;
        }
        for (index, target) in self.targets.iter().enumerate() {
            targets::check(index, target)?;
        }
        for (index, variant) in self.variants.iter().enumerate() {
            check_references(index, variant, &kernels, &targets)?;
            self.check_variant(index, variant)?;
        }
        if self.pgo { self.check_pgo() } else { Ok(()) }
    }

    fn check_pgo(&self) -> Checked {
        for (index, workload) in self.workloads.iter().enumerate() {
            let name = &workload.name;
            let is_c = |source: &Path| matches!(Language::of(source), Some(Language::C | Language::Cpp));
            let can_be_trained = match &workload.kind {
                WorkloadKind::Kernel { .. } => {
                    self.variants.iter().all(|variant| is_c(variant.source_of(workload)))
                }
                WorkloadKind::Program(program) => {
                    let sources = program.units.iter().map(|unit| unit.source.as_path());
                    let mut compiled =
                        sources.filter(|source| !Language::of(source).is_some_and(Language::is_machine_code));
                    compiled.clone().next().is_some() && compiled.all(is_c)
                }
                WorkloadKind::GoogleBenchmark(_) => false,
            };
            require(
                can_be_trained,
                &[&"pgo"],
                &format!(
                    "`pgo` takes kernels and whole programs in C or C++, and `{name}` is not one; give it a profile of your own with -fprofile-use"
                ),
            )?;
            if let Some((param, _)) = workload.searched() {
                let message = "`pgo` builds for every point in advance; list the values in place of a range";
                return Err(Problem::new(&[&"kernel", &index, &"params", &param], message));
            }
        }
        let flags = self
            .workloads
            .iter()
            .map(|workload| &workload.flags)
            .chain(self.targets.iter().map(|target| &target.flags));
        let own =
            self.variants.iter().flat_map(|variant| variant.target_flags.values().chain([&variant.flags]));
        let uses_a_profile = |flag: &&String| {
            ["-fprofile-use", "-fprofile-instr-use", "-fprofile-sample-use"]
                .iter()
                .any(|start| flag.starts_with(start))
        };
        if let Some(flag) = flags.chain(own).flatten().find(uses_a_profile) {
            return Err(Problem::new(&[&"pgo"], format!("`pgo` would override {flag}; keep one of them")));
        }
        let builds = self.cells().len();
        require(
            builds <= MOST_PGO_BUILDS,
            &[&"pgo"],
            &format!(
                "`pgo` builds for every point, which makes {builds} builds, and the limit is {MOST_PGO_BUILDS}"
            ),
        )
    }

    fn check_size(&self) -> Checked {
        let most = self.most_comparisons(|_| true);
        let count = if most == usize::MAX { "too many".to_owned() } else { most.to_string() };
        let largest = self.workloads.iter().enumerate().max_by_key(|(_, workload)| workload.most_points());
        require(
            most <= MOST_COMPARISONS,
            &[&"kernel", &largest.map_or(0, |(index, _)| index), &"params"],
            &format!("this sweep asks for {count} comparisons, and the limit is {MOST_COMPARISONS}"),
        )
    }

    fn check_variant(&self, index: usize, variant: &Variant) -> Checked {
        check_flags(&variant.flags, &[&"variant", &index, &"flags"])?;
        for (position, transform) in variant.transforms.iter().enumerate() {
            let path: &[&dyn ToString] = &[&"variant", &index, &"transforms", &position];
            transform.parse::<Transform>().map_err(|error| Problem::new(path, error.to_string()))?;
        }
        for workload in &self.workloads {
            let replacement = workload.kind.program().zip(variant.sources.get(&workload.name));
            require(
                replacement.is_none_or(|(program, source)| program.unit_replaced_by(source).is_some()),
                &[&"variant", &index, &"sources", &workload.name],
                "a replacement has the file name of exactly one of the program's sources",
            )?;
        }
        if variant.passes.is_none() && variant.transforms.is_empty() && variant.policy.is_none() {
            return Ok(());
        }
        let key = if variant.passes.is_some() {
            "passes"
        } else if variant.policy.is_some() {
            "policy"
        } else {
            "transforms"
        };
        for workload in &self.workloads {
            require(
                workload.kind.program().is_some()
                    || !Language::of(variant.source_of(workload)).is_some_and(Language::is_machine_code),
                &[&"variant", &index, &key],
                &format!("kernel `{}` is assembly, which `{key}` cannot change", workload.name),
            )?;
            require(
                Language::of(variant.source_of(workload)) != Some(Language::Fortran),
                &[&"variant", &index, &key],
                &format!("kernel `{}` is Fortran, and `{key}` needs clang", workload.name),
            )?;
        }
        Ok(())
    }
}

/// The kernels and targets that a variant names must exist.
fn check_references(index: usize, variant: &Variant, kernels: &[&str], targets: &[&str]) -> Checked {
    for (kernel, source) in &variant.sources {
        let path: &[&dyn ToString] = &[&"variant", &index, &"sources", kernel];
        check_known("kernel", kernel, kernels, path)?;
        language(source, path)?;
    }
    for (target, flags) in &variant.target_flags {
        let path: &[&dyn ToString] = &[&"variant", &index, &"target_flags", target];
        check_known("target", target, targets, path)?;
        check_flags(flags, path)?;
    }
    let Some(chosen) = &variant.targets else { return Ok(()) };
    let path: &[&dyn ToString] = &[&"variant", &index, &"targets"];
    require(index > 0, path, "the baseline runs on every target, so it takes no `targets`")?;
    require(!chosen.is_empty(), path, "name at least one target, or leave `targets` out")?;
    for (position, target) in chosen.iter().enumerate() {
        check_known("target", target, targets, &[path, &[&position]].concat())?;
    }
    Ok(())
}
