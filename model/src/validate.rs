//! The rules that a sweep must meet before any work starts.

use std::collections::HashSet;
use std::path::Path;

use payoff_passes::Transform;

use crate::event::Event;
use crate::param::{Axis, Value};
use crate::program::{Program, Script};
use crate::sweep::{Arch, Evidence, Kernel, Language, Sweep, Target, Variant};
use crate::sweep_file::{MOST_COMPARISONS, Problem};
use crate::text::{self, unknown};
use crate::{cores, policy};

const MOST_PARAMS: usize = 32;
const MOST_PGO_BUILDS: usize = 10_000;
const MOST_SELECTORS: usize = 32;
const MOST_EXTRA_COUNTERS: usize = 16;

type Checked = Result<(), Problem>;

fn require(holds: bool, path: &[&dyn ToString], message: &str) -> Checked {
    if holds { Ok(()) } else { Err(Problem::new(path, message)) }
}

fn check_name(name: &str, path: &[&dyn ToString]) -> Checked {
    text::check_name(name).map_err(|message| Problem::new(path, message))
}

fn check_names(section: &str, names: &[&str]) -> Checked {
    let mut seen = HashSet::new();
    for (index, name) in names.iter().enumerate() {
        let path: &[&dyn ToString] = &[&section, &index, &"name"];
        check_name(name, path)?;
        require(seen.insert(name), path, &format!("another {section} is already named `{name}`"))?;
    }
    Ok(())
}

fn check_known(what: &str, name: &str, names: &[&str], path: &[&dyn ToString]) -> Checked {
    if names.contains(&name) { Ok(()) } else { Err(Problem::new(path, unknown(what, name, names))) }
}

fn language(source: &Path, path: &[&dyn ToString]) -> Result<Language, Problem> {
    Language::of(source).ok_or_else(|| {
        Problem::new(path, "a source's name ends in .c, .cc, .cpp, .cxx, .f, .f90, .ll, .bc, .s, .S or .o")
    })
}

fn check_flags(flags: &[String], path: &[&dyn ToString]) -> Checked {
    for (index, flag) in flags.iter().enumerate() {
        let path = [path, &[&index]].concat();
        require(!flag.contains(char::is_control), &path, "a flag cannot hold a control character")?;
        // clang would take "-O2 -g" for one malformed flag; a macro's value may hold anything.
        let run_together = flag.starts_with('-') && flag.contains(" -") && !flag.starts_with("-D");
        require(!run_together, &path, "write each flag as its own string, such as [\"-O2\", \"-g\"]")?;
        require(
            !flag.starts_with("-mcpu=native+") && !flag.starts_with("-march=native+"),
            &path,
            "`native` with a modifier would mean the builder's core; name the core, as in -mcpu=neoverse-v2+nosve",
        )?;
        require(
            flag != "-flto" && !flag.starts_with("-flto="),
            &path,
            "link-time optimization would put off the kernel's code generation until the link; leave it out",
        )?;
    }
    Ok(())
}

fn check_axis(axis: &Axis, path: &[&dyn ToString]) -> Checked {
    if let Axis::Search(range) = axis {
        let ends = range.from.number().zip(range.to.number());
        let ordered = ends.is_some_and(|(from, to)| from < to && (to - from).is_finite());
        require(ordered, path, "a range needs two finite numbers, `from` below `to`")?;
        return require((2..=1000).contains(&range.steps), path, "`steps` is between 2 and 1000");
    }
    let values = axis.first_values();
    require(!values.is_empty(), path, "a parameter needs at least one value")?;
    let mut seen = HashSet::new();
    for (index, value) in values.iter().enumerate() {
        let path = [path, &[&index]].concat();
        require(value.number().is_none_or(f64::is_finite), &path, "a parameter's value must be finite")?;
        if let Value::Text(text) = value {
            require(!text.contains(char::is_control), &path, "a value cannot hold a control character")?;
        }
        require(seen.insert(value.to_string()), &path, &format!("the value {value} is listed twice"))?;
    }
    Ok(())
}

fn check_program(index: usize, Program { units, script }: &Program) -> Checked {
    let path: &[&dyn ToString] = &[&"kernel", &index, &"sources"];
    require(!units.is_empty(), path, "a program needs at least one source")?;
    for unit in units {
        language(&unit.source, path).map_err(|problem| {
            Problem::new(path, format!("{}: {}", unit.source.display(), problem.message))
        })?;
        check_flags(&unit.flags, path)?;
    }
    let args = script.steps.iter().flat_map(|step| &step.args);
    require(
        !args.chain([&script.name]).any(|word| word.contains('\0')),
        &[&"kernel", &index, &"args"],
        "an argument cannot hold a null character",
    )?;
    match script.paths().find(|file| file.is_absolute()) {
        Some(file) => Err(Problem::new(
            &[&"kernel", &index],
            format!("write {} as a relative path, so that each run can get its own copy", file.display()),
        )),
        None => Ok(()),
    }
}

/// A program is measured, or counted by QEMU's plugin. One that times itself is only measured.
fn check_runs_on(index: usize, script: &Script, target: &Target) -> Checked {
    let can_count =
        !script.google_benchmark && target.evidence == Evidence::Counted && target.uses_qemu_user();
    let what = if script.google_benchmark {
        "a Google Benchmark program can only be measured"
    } else {
        "a whole program can be measured, or counted under qemu-user"
    };
    require(
        target.evidence == Evidence::Measured || can_count,
        &[&"kernel", &index],
        &format!("{what}, which target `{}` does not do", target.name),
    )
}

fn check_kernel(index: usize, kernel: &Kernel) -> Checked {
    if let Some(program) = &kernel.program {
        check_program(index, program)?;
    }
    language(&kernel.source, &[&"kernel", &index, &"source"])?;
    require(
        kernel.program.is_some() || matches!(Language::of(&kernel.driver), Some(Language::C | Language::Cpp)),
        &[&"kernel", &index, &"driver"],
        "a driver is C (.c) or C++ (.cc, .cpp, .cxx)",
    )?;
    check_flags(&kernel.flags, &[&"kernel", &index, &"flags"])?;
    let params: &[&dyn ToString] = &[&"kernel", &index, &"params"];
    require(
        kernel.params.len() <= MOST_PARAMS,
        params,
        &format!("a kernel has at most {MOST_PARAMS} parameters"),
    )?;
    for (name, axis) in &kernel.params {
        let path = [params, &[name]].concat();
        check_name(name, &path)?;
        require(
            !name.contains('=') && !name.starts_with("--"),
            &path,
            "a parameter's name cannot hold `=` or start with `--`",
        )?;
        check_axis(axis, &path)?;
        let mut files = kernel.program.iter().flat_map(|program| program.script.paths());
        let is_plain =
            |value: &Value| !value.to_string().contains("..") && !value.to_string().starts_with('/');
        require(
            !files.any(|file| file.to_string_lossy().contains(&format!("{{{name}}}")))
                || !matches!(axis, Axis::Search(_)) && axis.first_values().iter().all(is_plain),
            &path,
            "a parameter in a file's name is a list, and no value holds `..` or starts with `/`",
        )?;
    }
    let point =
        kernel.params.iter().map(|(name, axis)| (name.clone(), axis.first_values().remove(0))).collect();
    for (feature, formula) in &kernel.features {
        let path: &[&dyn ToString] = &[&"kernel", &index, &"features", feature];
        check_known("feature", feature, &[policy::TRIP_COUNT, policy::BRANCH_PROBABILITY], path)?;
        require(
            policy::feature_at(formula, &point).is_some(),
            path,
            "write a numeric parameter, alone or as in \"n - 1\" or \"n / 2\"",
        )?;
    }
    let ranges = kernel.params.values().filter(|axis| matches!(axis, Axis::Search(_)));
    require(ranges.count() <= 1, params, "only one parameter of a kernel can be a range")?;
    for (key, value, least, most) in [
        ("tolerance", kernel.tolerance, 0.0, 1.0),
        ("absolute_tolerance", kernel.absolute_tolerance, 0.0, 1e30),
        ("timeout_seconds", kernel.timeout_seconds, 0.01, 86_400.0),
        ("memory_mb", f64::from(kernel.memory_mb), 16.0, 4_194_304.0),
    ] {
        let message = format!("`{key}` is between {least} and {most:?}");
        require((least..=most).contains(&value), &[&"kernel", &index, &key], &message)?;
    }
    Ok(())
}

fn check_model(index: usize, target: &Target) -> Checked {
    let is_modelled = target.evidence == Evidence::Modelled;
    let Some(model) = &target.model else {
        let message = "modelled evidence needs a core to model, such as model = \"spacemit-x60\"";
        return require(!is_modelled, &[&"target", &index, &"evidence"], message);
    };
    let path: &[&dyn ToString] = &[&"target", &index, &"model"];
    require(is_modelled, path, "`model` is only for evidence = \"modelled\"")?;
    let is_name = model.starts_with(|c: char| c.is_ascii_alphabetic())
        && model.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    require(
        is_name && !["native", "help"].contains(&model.as_str()),
        path,
        "`model` names one core, as -mcpu does, such as \"znver3\"",
    )?;
    let Some(core) = cores::known(model) else { return Ok(()) };
    require(
        core.arch == target.arch,
        path,
        &format!("{model} is a core for {}, not {}", core.arch, target.arch),
    )?;
    let own =
        core.vector_bits.map_or("no scalable vectors".to_owned(), |bits| format!("vectors of {bits} bits"));
    require(
        target.vector_bits.is_none() || target.vector_bits == core.vector_bits,
        &[&"target", &index, &"vector_bits"],
        &format!("{model} has {own}, and its model holds for no other length; leave `vector_bits` out"),
    )
}

fn check_selectors(index: usize, target: &Target) -> Checked {
    require(
        target.counter.is_none() || target.evidence == Evidence::Counted,
        &[&"target", &index, &"counted_by"],
        "`counted_by` is only for evidence = \"counted\"",
    )?;
    for (key, words) in [
        ("core", target.core.as_slice()),
        ("features", &target.features),
        ("governor", target.governor.as_slice()),
        ("counters", &target.counters),
        ("labels", &target.labels),
    ] {
        let path: &[&dyn ToString] = &[&"target", &index, &key];
        require(
            words.is_empty() || key == "labels" || !target.uses_qemu_user(),
            path,
            &format!("`{key}` selects hardware, and this target runs under QEMU"),
        )?;
        require(words.len() <= MOST_SELECTORS, path, &format!("list at most {MOST_SELECTORS}"))?;
        words.iter().try_for_each(|word| check_name(word, path))?;
    }
    check_events(&target.counters, &[&"target", &index, &"counters"])
}

fn check_events(names: &[String], path: &[&dyn ToString]) -> Checked {
    for (index, name) in names.iter().enumerate() {
        name.parse::<Event>().map_err(|message| Problem::new(&[path, &[&index]].concat(), message))?;
    }
    Ok(())
}

fn check_target(index: usize, target: &Target) -> Checked {
    require(
        target.evidence != Evidence::Imported,
        &[&"target", &index, &"evidence"],
        "only `payoff import` makes imported evidence",
    )?;
    check_selectors(index, target)?;
    check_flags(&target.flags, &[&"target", &index, &"flags"])?;
    check_model(index, target)?;
    let Some(bits) = target.vector_bits else { return Ok(()) };
    let path: &[&dyn ToString] = &[&"target", &index, &"vector_bits"];
    let most = match target.arch {
        Arch::X86_64 => {
            return Err(Problem::new(
                path,
                "x86_64 has no scalable vectors; choose a width with -mprefer-vector-width=",
            ));
        }
        Arch::Aarch64 => 2048,
        Arch::Riscv64 => 1024,
    };
    require(
        bits.is_power_of_two() && (128..=most).contains(&bits),
        path,
        &format!("`vector_bits` on {} is a power of two from 128 to {most}", target.arch),
    )
}

impl Sweep {
    pub fn validate(&self) -> Checked {
        check_name(&self.name, &[&"name"])?;
        self.series.iter().try_for_each(|series| check_name(series, &[&"series"]))?;
        if let Some(revision) = &self.revision {
            crate::revision::check(revision).map_err(|message| Problem::new(&[&"revision"], message))?;
        }
        require(
            !self.kernels.is_empty(),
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
        let kernels: Vec<_> = self.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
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
        for (index, kernel) in self.kernels.iter().enumerate() {
            check_kernel(index, kernel)?;
            if let Some(program) = &kernel.program {
                self.targets.iter().try_for_each(|target| check_runs_on(index, &program.script, target))?;
            }
        }
        for (index, target) in self.targets.iter().enumerate() {
            check_target(index, target)?;
        }
        for (index, variant) in self.variants.iter().enumerate() {
            check_references(index, variant, &kernels, &targets)?;
            self.check_variant(index, variant)?;
        }
        if self.pgo { self.check_pgo() } else { Ok(()) }
    }

    fn check_pgo(&self) -> Checked {
        for (index, kernel) in self.kernels.iter().enumerate() {
            let name = &kernel.name;
            let is_c = |variant: &Variant| {
                matches!(Language::of(variant.source_of(kernel)), Some(Language::C | Language::Cpp))
            };
            require(
                kernel.program.is_none() && self.variants.iter().all(is_c),
                &[&"pgo"],
                &format!(
                    "`pgo` takes kernels in C or C++, and `{name}` is not one; give it a profile of your own with -fprofile-use"
                ),
            )?;
            if let Some((param, _)) = kernel.searched() {
                let message = "`pgo` builds for every point in advance; list the values in place of a range";
                return Err(Problem::new(&[&"kernel", &index, &"params", &param], message));
            }
        }
        let flags = self
            .kernels
            .iter()
            .map(|kernel| &kernel.flags)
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
        let largest = self.kernels.iter().enumerate().max_by_key(|(_, kernel)| kernel.most_points());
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
        for kernel in &self.kernels {
            let replacement = kernel.program.as_ref().zip(variant.sources.get(&kernel.name));
            require(
                replacement.is_none_or(|(program, source)| program.unit_replaced_by(source).is_some()),
                &[&"variant", &index, &"sources", &kernel.name],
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
        for kernel in &self.kernels {
            require(
                kernel.program.is_some()
                    || !Language::of(variant.source_of(kernel)).is_some_and(Language::is_machine_code),
                &[&"variant", &index, &key],
                &format!("kernel `{}` is assembly, which `{key}` cannot change", kernel.name),
            )?;
            require(
                Language::of(variant.source_of(kernel)) != Some(Language::Fortran),
                &[&"variant", &index, &key],
                &format!("kernel `{}` is Fortran, and `{key}` needs clang", kernel.name),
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
