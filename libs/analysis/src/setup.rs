//! What a sweep compared: the compilers, their settings, and what ran the code.

use indexmap::IndexSet;
use payoff_model::evidence::Evidence;
use payoff_model::policy::MINIMIZES_INSTRUCTIONS;
use payoff_model::report::{Comparison, Report};
use payoff_model::sweep::Variant;
use payoff_model::text::shell_line;

/// Two builds of one tree have one version, so the fingerprint tells them apart.
pub fn compilers(report: &Report, variant: &str) -> IndexSet<String> {
    let is_a_value_of_it = |own: &str| {
        report
            .origin
            .plan()
            .and_then(|plan| plan.sweep.setting_of(own))
            .is_some_and(|(tuning, _)| tuning.name() == variant)
    };
    let builds =
        report.builds.iter().filter(|build| build.variant == variant || is_a_value_of_it(&build.variant));
    let used = builds.filter_map(|build| Some(&build.outcome.built()?.toolchain));
    used.map(|each| format!("{} [{:.8}]", each.version, each.fingerprint)).collect()
}

/// One thing that a variant sets. It reads as `lead`, `value`, and "on `target`".
pub struct Setting<'a> {
    /// Such as "passes ". Flags have none.
    pub lead: &'static str,
    pub value: String,
    /// The only target that it is for.
    pub target: Option<&'a str>,
}

pub fn settings(variant: &Variant) -> Vec<Setting<'_>> {
    let Variant {
        flags,
        passes,
        transforms,
        policy,
        sources,
        target_flags,
        name: _,
        toolchain: _,
        targets: _,
    } = variant;
    let of = |lead, value| Setting { lead, value, target: None };
    let mut all = Vec::from_iter((!flags.is_empty()).then(|| of("", shell_line(flags))));
    all.extend(passes.iter().map(|passes| of("passes ", passes.clone())));
    all.extend(transforms.iter().map(|name| of("transform ", name.clone())));
    all.extend(policy.iter().map(|file| of("policy ", file.display().to_string())));
    all.extend(sources.values().map(|file| of("source ", file.display().to_string())));
    all.extend(
        target_flags
            .iter()
            .map(|(target, flags)| Setting { target: Some(target), ..of("", shell_line(flags)) }),
    );
    all
}

/// For each variant that obeys a policy on a counted target, where only rules learned from counts apply.
pub fn counted_policies(report: &Report) -> Vec<String> {
    let variants = report.origin.plan().map_or(&[][..], |plan| &plan.sweep.variants);
    let is_counted = |variant: &&Variant| {
        let mut own =
            report.comparisons.iter().filter(|each| [&each.variant, &each.baseline].contains(&&variant.name));
        variant.policy.is_some() && own.any(|each| each.evidence.is_counted())
    };
    let caution = |variant: &Variant| {
        format!("on a counted target, the policy of `{}` {MINIMIZES_INSTRUCTIONS}", variant.name)
    };
    variants.iter().filter(is_counted).map(caution).collect()
}

/// The processors, or the emulators and models, that gave these comparisons of one target.
pub fn instruments<'a>(report: &'a Report, comparisons: &[&'a Comparison]) -> IndexSet<&'a String> {
    let of = |each: &&'a Comparison| match each.evidence {
        Evidence::Measured => [report.machine_of(each).map(|machine| &machine.core), None],
        Evidence::Counted | Evidence::Modelled | Evidence::Imported => {
            [each.finding.model.as_ref(), each.finding.emulator.as_ref()]
        }
    };
    comparisons.iter().flat_map(of).flatten().collect()
}

/// LLVM's name for the core behind these comparisons, if their target is only called `native`.
pub fn native_core<'a>(report: &'a Report, comparisons: &[&Comparison]) -> Option<&'a str> {
    let timed = comparisons.iter().take_while(|each| each.target == "native" && each.evidence.is_measured());
    timed.filter_map(|each| report.machine_of(each)).find_map(|machine| machine.llvm_name.as_deref())
}

/// The target of these comparisons, such as "native (znver4)".
pub fn place(report: &Report, comparisons: &[&Comparison]) -> String {
    let target = comparisons.first().map_or("", |each| &each.target);
    native_core(report, comparisons).map_or_else(|| target.to_owned(), |core| format!("{target} ({core})"))
}
