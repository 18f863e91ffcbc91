//! Turns a sweep file's sections into a checked sweep.

use payoff_model::arch::Arch;
use payoff_model::evidence::{Evidence, Hardware, MethodKeys};
use payoff_model::problem::Problem;
use payoff_model::sweep::{Sweep, Variant};
use payoff_model::target::Target;
use payoff_model::tolerance::Tolerance;
use payoff_model::tuning::Tuning;
use payoff_model::workload::{Workload, WorkloadKind};

use crate::narrowing::Narrowing;
use crate::surroundings::Surroundings;
use crate::syntax::{KernelSection, SweepFile, TargetSection, VariantSection};
use crate::{corpus, google, programs, suite};

fn kernel(section: KernelSection) -> Workload {
    Workload {
        name: section.name,
        kind: WorkloadKind::Kernel { source: section.source, driver: section.driver },
        params: section.params,
        features: section.features,
        flags: section.flags,
        outputs: section.outputs,
        tolerance: Tolerance { relative: section.tolerance, absolute: section.absolute_tolerance },
        timeout_seconds: section.timeout_seconds,
        memory_mb: section.memory_mb,
    }
}

/// Adds the section's variant, or one for each setting of its parameters.
fn add_variants(sweep: &mut Sweep, index: usize, section: VariantSection) -> Result<(), Problem> {
    let VariantSection {
        name,
        toolchain,
        flags,
        params,
        passes,
        transforms,
        policy,
        sources,
        targets,
        target_flags,
    } = section;
    let variant =
        Variant { name, toolchain, flags, passes, transforms, policy, sources, targets, target_flags };
    if params.is_empty() {
        sweep.variants.push(variant);
    } else {
        variant.check_params(index, &params)?;
        let tuning = Tuning::new(variant, params);
        sweep.variants.extend(tuning.variants());
        sweep.tunings.push(tuning);
    }
    Ok(())
}

fn target(index: usize, section: TargetSection, host: Arch) -> Result<Target, Problem> {
    let at = |(key, why): (&str, String)| Problem::new(&[&"target", &index, &key], why);
    let TargetSection { name, flags, vector_bits, evidence, model, counted_by, labels, .. } = section;
    let hardware = Hardware {
        core: section.core,
        features: section.features,
        governor: section.governor,
        counters: section.counters,
    };
    let Some(arch) = section.arch else {
        if evidence.is_some() || model.is_some() || counted_by.is_some() || vector_bits.is_some() {
            return Err(at(("arch", "missing key `arch`".into())));
        }
        let known = Target::named(&name, host)
            .map_err(|why| at(("name", format!("missing key `arch`, and {why}"))))?;
        let method = MethodKeys { hardware, ..(&known.method).into() }.method().map_err(at)?;
        return Ok(Target { name, flags: [known.flags, flags].concat(), method, labels, ..known });
    };
    let keys = MethodKeys { evidence: evidence.unwrap_or(Evidence::Measured), model, counted_by, hardware };
    Ok(Target { name, arch, flags, vector_bits, method: keys.method().map_err(at)?, labels })
}

/// The sweep is in no series: the command line has a say in that. If any workloads are `wanted`, it lacks the other
/// programs.
pub fn lower(file: SweepFile, wanted: &[String], surroundings: &Surroundings<'_>) -> Result<Sweep, Problem> {
    let &Surroundings { folder, host, note } = surroundings;
    let at = |key: &'static str| move |why| Problem::new(&[&key], why);
    file.series.as_deref().map(payoff_model::text::check_name).transpose().map_err(at("series"))?;
    file.revision.as_deref().map(payoff_model::revision::check).transpose().map_err(at("revision"))?;
    let targets = file.target.into_iter().enumerate().map(|(index, section)| target(index, section, host));
    let mut sweep = Sweep {
        name: file.name,
        series: None,
        counters: file.counters,
        pgo: file.pgo,
        workloads: file.kernel.into_iter().map(kernel).collect(),
        variants: Vec::new(),
        tunings: Vec::new(),
        targets: targets.collect::<Result<_, _>>()?,
    };
    // For each variant, the index of its section.
    let mut variant_sections = Vec::new();
    for (index, section) in file.variant.into_iter().enumerate() {
        add_variants(&mut sweep, index, section)?;
        variant_sections.resize(sweep.variants.len(), ("variant", index));
    }
    if sweep.targets.is_empty() {
        sweep.targets.push(Target::native(host));
    }
    // For each workload, the section that it came from and its index there.
    let mut sections: Vec<_> = (0..sweep.workloads.len()).map(|index| ("kernel", index)).collect();
    let mut narrowing = Narrowing::new(wanted);
    for (index, section) in file.program.iter().enumerate() {
        if narrowing.keeps(&section.name) {
            sweep.workloads.push(programs::workload(index, section, &sweep, surroundings)?);
            sections.push(("program", index));
        }
    }
    sweep.workloads.extend(corpus::workloads(&file.corpus, &mut narrowing, note)?);
    sections.resize(sweep.workloads.len(), ("corpus", 0));
    for (index, section) in file.suite.iter().enumerate() {
        let toolchain = sweep.variants.first().and_then(|baseline| baseline.toolchain.as_deref());
        sweep.workloads.extend(suite::workloads(index, section, toolchain, &mut narrowing, surroundings)?);
        sections.resize(sweep.workloads.len(), ("suite", index));
    }
    narrowing.finish(&mut sweep).map_err(|why| Problem::new(&[], why))?;
    sweep.validate().and_then(|()| google::list_benchmarks(&mut sweep, folder, host)).map_err(
        |mut problem| {
            if let [section, index, ..] = &mut problem.path[..]
                && let Some((_, origins)) = [("kernel", &sections), ("variant", &variant_sections)]
                    .iter()
                    .find(|(name, _)| name == section)
                && let Some((own, place)) = index.parse().ok().and_then(|index: usize| origins.get(index))
            {
                (*section, *index) = ((*own).to_owned(), place.to_string());
            }
            problem
        },
    )?;
    Ok(sweep)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn lowered_file(variants: &str, target: &str) -> Result<Sweep, String> {
        let text = format!(
            "name = 's'\nkernel = [{{ name = 'k', source = 'k.c', driver = 'd.c' }}]\n\
             variant = [{variants}]\ntarget = [{{ {target} }}]"
        );
        let surroundings = Surroundings { folder: Path::new("."), host: Arch::X86_64, note: &|_| {} };
        lower(toml::from_str(&text).unwrap(), &[], &surroundings).map_err(|problem| problem.to_string())
    }

    fn lowered(target: &str) -> Result<Target, String> {
        Ok(lowered_file("{ name = 'a' }, { name = 'b' }", target)?.targets.remove(0))
    }

    #[test]
    fn a_known_name_stands_for_its_keys() {
        let spelled = "arch = 'riscv64', evidence = 'counted', vector_bits = 256";
        assert_eq!(
            lowered("name = 'rvv-256'").unwrap(),
            lowered(&format!("name = 'rvv-256', {spelled}")).unwrap()
        );
        assert_eq!(
            lowered("name = 'sifive-x280', flags = ['-O3']").unwrap().flags,
            ["-mtune=sifive-x280", "-O3"]
        );
        assert!(lowered("name = 'rvv-256', arch = 'aarch64'").unwrap().method.is_timed());
    }

    #[test]
    fn a_mistake_in_a_variants_parameters_is_placed_in_its_own_section() {
        let tuned = "{ name = 'v', flags = ['-t={t}'], params = { t = [1, 2, 3] } }";
        let with = |params: &str| {
            format!("{{ name = 'a' }}, {{ name = 'v', flags = ['{{t}}{{u}}'], params = {{ {params} }} }}")
        };
        let range = "{ from = 1, to = 999, steps = 99 }";
        for (variants, start) in [
            (format!("{tuned}, {{ name = 'b' }}"), "variant.0.params: the baseline"),
            (with("x = [1]"), "variant.1.params.x: no flag of this variant holds `{x}`"),
            (with("t = [1]").replace("'v'", "''"), "variant.1.name"),
            (with("t = []"), "variant.1.params.t: a parameter needs"),
            (with("t = [1, 1]"), "variant.1.params.t.1: the value 1 is listed twice"),
            (with(&format!("t = {range}, u = {range}")), "variant.1.params: only one"),
            (with(&format!("t = {range}, u = [1, 2]")), "variant.1.params: these parameters have"),
            (format!("{{ name = 'a' }}, {tuned}, {{ name = 'b', flags = ['-O2 -g'] }}"), "variant.2.flags.0"),
        ] {
            let message = lowered_file(&variants, "name = 'neon'").unwrap_err();
            assert!(message.starts_with(start), "{message}");
        }
    }

    #[test]
    fn keys_that_do_not_go_together_are_refused_at_the_key() {
        for (keys, start) in [
            ("name = 'board'", "target.0.name: missing key `arch`, and unknown target `board`"),
            ("name = 'neon', evidence = 'measured'", "target.0.arch: missing key `arch`"),
            ("name = 'neon', core = 'cortex-a72'", "target.0.core: `core` selects hardware"),
            ("name = 't', arch = 'riscv64', model = 'sifive-u74'", "target.0.model: `model` is only for"),
            (
                "name = 't', arch = 'riscv64', evidence = 'modelled'",
                "target.0.evidence: modelled evidence needs",
            ),
            (
                "name = 't', arch = 'riscv64', counted_by = 'pmu'",
                "target.0.counted_by: `counted_by` is only for",
            ),
            (
                "name = 't', arch = 'riscv64', evidence = 'imported'",
                "target.0.evidence: only `payoff import`",
            ),
        ] {
            let message = lowered(keys).unwrap_err();
            assert!(message.starts_with(start), "{message}");
        }
    }
}
