//! Maps recorded points to what a compiler could know of them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::finding::Verdict;
use payoff_model::machine::Machine;
use payoff_model::param::{self, Point, Value};
use payoff_model::policy::{
    self, BRANCH_PROBABILITY, Decision, FeatureSource, Policy, TRIP_COUNT, Topic, feature_at,
};
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::rewritten::RewrittenLoop;
use payoff_model::sweep::{Sweep, Variant};
use payoff_model::workload::Workload;
use payoff_passes::Transform;
use serde::Serialize;

use super::outcome::Outcome;
use crate::frame::{Frame, Key};

/// What a case is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// A kernel at one point.
    Point,
    /// One loop of a program.
    Loop,
}

/// One example to learn from, and what each action did to it.
#[derive(Clone)]
pub struct Case<'a> {
    pub scale: Scale,
    pub kernel: &'a str,
    /// The kernel, and under a profile the kind of its data, since each kind gives the profile other values.
    pub workload: String,
    /// Kernels that share a source are held out together, and so are a program's loops.
    pub source: PathBuf,
    /// With a profile.
    pub features: Point,
    /// As it was built. With no profile, that is what the pass sees, and the trip count if it can test that at run time.
    pub usual_features: Point,
    /// It was built with a profile, so its features are the pass's own findings.
    pub is_profiled: bool,
    /// The pass does not know its trip count, and would test that at run time if a rule asked.
    pub may_be_versioned: bool,
    pub outcomes: IndexMap<String, Outcome<'a>>,
    /// Builds that obeyed a policy, by their variants' names.
    pub gated: IndexMap<&'a str, Outcome<'a>>,
}

/// The variant's one transform, if that is all that sets it apart from the baseline.
fn sole_transform(variant: &Variant, baseline: &Variant) -> Option<Transform> {
    let [spelling] = &variant.transforms[..] else { return None };
    let rest =
        Variant { name: baseline.name.clone(), transforms: Vec::new(), targets: None, ..variant.clone() };
    spelling.parse().ok().filter(|_| rest == *baseline)
}

/// A kernel's own formula, or else a parameter with one of the usual names.
fn swept(kernel: &Workload, point: &Point, feature: &str, usual_name: &str) -> Option<f64> {
    match kernel.features.get(feature) {
        Some(formula) => feature_at(formula, point),
        None => feature_at(feature, point).or_else(|| feature_at(usual_name, point)),
    }
}

/// The features with and without a profile. `seen` is what the pass reported of the kernel's loop.
fn compiler_features(transform: &Transform, kernel: &Workload, point: &Point, seen: &Point) -> [Point; 2] {
    let mut usual = seen.clone();
    // After the vectorizer, a loop's trip count and branches are no longer the source's.
    if !transform.precedes_the_vectorizer() {
        return [usual.clone(), usual];
    }
    if let Some(trips) = swept(kernel, point, TRIP_COUNT, "n") {
        usual.entry(TRIP_COUNT.to_owned()).or_insert(Value::Float(trips));
    }
    let mut profiled = usual.clone();
    profiled.extend(
        swept(kernel, point, BRANCH_PROBABILITY, "taken")
            .map(|share| (BRANCH_PROBABILITY.to_owned(), Value::Float(share))),
    );
    [profiled, usual]
}

/// A profile is a sample, so its probabilities are taken to the nearest multiple of this.
pub const PROBABILITY_STEP: f64 = 0.01;

fn profiled_features(seen: &Point) -> [Point; 2] {
    let mut features = seen.clone();
    if let Some(share) = seen.get(BRANCH_PROBABILITY).and_then(Value::number) {
        let steps = PROBABILITY_STEP.recip();
        features[BRANCH_PROBABILITY] = Value::Float((share * steps).round() / steps);
    }
    [features.clone(), features]
}

fn workload(comparison: &Comparison, is_profiled: bool) -> String {
    let mut kinds = comparison.params.clone();
    kinds.retain(|_, value| is_profiled && value.number().is_none());
    format!("{} {}", comparison.kernel, param::describe(&kinds))
}

fn has_transforms(report: &Report) -> bool {
    let variants = report.origin.plan().map_or(&[][..], |plan| &plan.sweep.variants);
    variants.iter().any(|variant| sole_transform(variant, &variants[0]).is_some())
}

/// A kernel or a program, its target, its point, and for a loop its id.
type CaseKey<'a> = (&'a str, &'a str, String, Option<&'a str>);
type Gathered<'a> = IndexMap<Topic, IndexMap<CaseKey<'a>, Case<'a>>>;

/// One sweep, ready for looking things up.
struct Recorded<'a> {
    id: i64,
    sweep: &'a Sweep,
    source: FeatureSource,
    builds: BuildIndex<'a>,
    kernels: HashMap<&'a String, &'a Workload>,
    /// A comparison of identical code ran nowhere, and its target's other ones say where.
    machines: HashMap<&'a String, &'a Machine>,
}

fn loops_of(comparison: &Comparison) -> impl Iterator<Item = &RewrittenLoop> {
    comparison.finding.rewritten.iter().flat_map(|rewritten| &rewritten.loops)
}

impl<'a> Recorded<'a> {
    fn new(report: &'a Report, source: FeatureSource) -> Option<Self> {
        let sweep = &report.origin.plan()?.sweep;
        let machines =
            report.comparisons.iter().filter_map(|each| Some((&each.target, report.machine_of(each)?)));
        let kernels = sweep.workloads.iter().map(|each| (&each.name, each)).collect();
        let builds = BuildIndex::new(report);
        Some(Self { id: report.sweep, sweep, source, builds, kernels, machines: machines.collect() })
    }

    fn variant(&self, comparison: &Comparison) -> Option<&'a Variant> {
        self.sweep.variants.iter().find(|each| each.name == comparison.variant)
    }

    /// The case of a comparison, or of one of its loops. It is made if it is new.
    fn case<'g>(
        &self,
        gathered: &'g mut Gathered<'a>,
        subject: &str,
        comparison: &'a Comparison,
        own: Option<&'a RewrittenLoop>,
    ) -> Option<&'g mut Case<'a>> {
        let target = self.sweep.targets.iter().find(|each| each.name == comparison.target)?;
        let topic = Topic {
            subject: subject.to_owned(),
            features_from: self.source,
            arch: target.arch,
            core: policy::core_name(target, self.machines.get(&target.name).copied())?,
            evidence: comparison.evidence,
            profiled: self.sweep.pgo,
        };
        let (point, id) = (param::describe(&comparison.params), own.map(|own| &*own.site.id));
        let fresh = Case {
            scale: if own.is_some() { Scale::Loop } else { Scale::Point },
            kernel: &comparison.kernel,
            workload: match id {
                Some(id) => format!("{} {point} {id}", comparison.kernel),
                None => workload(comparison, self.sweep.pgo && self.source == FeatureSource::Compiler),
            },
            source: self.kernels.get(&comparison.kernel)?.kind.first_source().to_owned(),
            features: Point::new(),
            usual_features: Point::new(),
            is_profiled: self.sweep.pgo,
            may_be_versioned: false,
            outcomes: IndexMap::new(),
            gated: IndexMap::new(),
        };
        let key = (&*comparison.kernel, &*comparison.target, point, id);
        Some(gathered.entry(topic).or_default().entry(key).or_insert(fresh))
    }

    /// `seen` is what the pass reported of the loop. A newer plugin may know more of it.
    fn describe(&self, case: &mut Case<'a>, transform: &Transform, comparison: &Comparison, seen: &Point) {
        let [features, usual_features] = match case.scale {
            _ if self.sweep.pgo => profiled_features(seen),
            Scale::Point => {
                compiler_features(transform, self.kernels[&comparison.kernel], &comparison.params, seen)
            }
            Scale::Loop => [seen.clone(), seen.clone()],
        };
        case.features.extend(features);
        case.usual_features.extend(usual_features);
        case.may_be_versioned =
            transform.precedes_the_vectorizer() && !self.sweep.pgo && !seen.contains_key(TRIP_COUNT);
    }

    /// `gated` are the comparisons at the same point whose variants obey a policy.
    fn add_point(
        &self,
        gathered: &mut Gathered<'a>,
        comparison: &'a Comparison,
        gated: &[&'a Comparison],
    ) -> Option<()> {
        let variant = self.variant(comparison)?;
        let (case, action) = if self.source == FeatureSource::Compiler {
            let transform = sole_transform(variant, &self.sweep.variants[0])?;
            let [before, after] =
                [&comparison.baseline, &comparison.variant].map(|side| self.builds.get(comparison, side));
            let nothing = Point::new();
            // A transform that breaks a build or a program must count, though no loop is known.
            let broke = before.and(comparison.finding.verdict.is_broken().then_some(&nothing));
            let seen = after.and_then(|built| built.transforms.first()?.largest_loop.as_ref()).or(broke)?;
            let case = self.case(gathered, transform.name(), comparison, None)?;
            self.describe(case, &transform, comparison, seen);
            (case, transform.to_string())
        } else {
            let case = self.case(gathered, &self.sweep.name, comparison, None)?;
            (case.features, case.usual_features) = (comparison.params.clone(), comparison.params.clone());
            (case, variant.name.clone())
        };
        if case.outcomes.get(&action).is_none_or(|old| !old.finding().shows_a_miscompile()) {
            case.outcomes.insert(action, Outcome::of_point(self.id, comparison));
        }
        case.gated.extend(gated.iter().map(|&each| (&*each.variant, Outcome::of_point(self.id, each))));
        Some(())
    }

    /// A loop that only a policy's build rewrote is a case too, or its loss would go unseen.
    fn add_loops(
        &self,
        gathered: &mut Gathered<'a>,
        comparison: &'a Comparison,
        gated: &[&'a Comparison],
    ) -> Option<()> {
        let transform = sole_transform(self.variant(comparison)?, &self.sweep.variants[0])?;
        let of_policies =
            gated.iter().flat_map(|each| loops_of(each)).filter(|own| own.site.transform == transform.name());
        for own in of_policies.chain(loops_of(comparison)) {
            let case = self.case(gathered, transform.name(), comparison, Some(own))?;
            self.describe(case, &transform, comparison, &own.site.features);
            case.gated.extend(
                gated.iter().filter_map(|&each| Some((&*each.variant, self.as_gated(each, &own.site.id)?))),
            );
        }
        for own in loops_of(comparison) {
            let outcome = Outcome::of_loop(self.id, comparison, own);
            self.case(gathered, transform.name(), comparison, Some(own))?
                .outcomes
                .insert(transform.to_string(), outcome);
        }
        Some(())
    }

    /// What a policy's build did to a loop. None if it rewrote the loop, or may have, and there is no result.
    fn as_gated(&self, gated: &'a Comparison, id: &str) -> Option<Outcome<'a>> {
        if let Some(own) = loops_of(gated).find(|own| own.site.id == id) {
            return Some(Outcome::of_loop(self.id, gated, own));
        }
        let probed = self.builds.get(gated, &gated.variant)?.probed.iter();
        let is_rewritten =
            probed.flat_map(|probed| probed.sites.iter().chain(&probed.unmatched)).any(|site| site.id == id);
        (!is_rewritten || gated.finding.verdict == Verdict::Identical)
            .then(|| Outcome::untouched(self.id, gated))
    }
}

/// Where sweeps repeat a point, the later one counts, unless the earlier showed a miscompile.
fn gather<'a>(reports: &[&'a Report], source: FeatureSource) -> Result<Topics<'a>> {
    let (mut gathered, mut in_order) = (Gathered::new(), reports.to_vec());
    in_order.sort_by_key(|report| report.sweep);
    for report in in_order {
        let Some(recorded) = Recorded::new(report, source) else { continue };
        let obeys_a_policy =
            |each: &&Comparison| recorded.variant(each).is_some_and(|variant| variant.policy.is_some());
        for at_one_point in Frame::of(report)?.grouped_rows(&[Key::Kernel, Key::Target, Key::Point])? {
            let gated = Vec::from_iter(at_one_point.iter().copied().filter(obeys_a_policy));
            for comparison in at_one_point {
                if source == FeatureSource::Compiler && comparison.finding.rewritten.is_some() {
                    recorded.add_loops(&mut gathered, comparison, &gated);
                } else {
                    recorded.add_point(&mut gathered, comparison, &gated);
                }
            }
        }
    }
    Ok(gathered.into_iter().map(|(topic, cases)| (topic, cases.into_values().collect())).collect())
}

/// By the compiler's features where a variant is one of the plugin's transforms, and otherwise by the parameters.
pub fn by_best_features(reports: &[Report], allowed: FeatureSource) -> Result<Topics<'_>> {
    let (by_compiler, by_params): (Vec<_>, Vec<_>) =
        reports.iter().partition(|report| allowed == FeatureSource::Compiler && has_transforms(report));
    let mut topics = gather(&by_compiler, FeatureSource::Compiler)?;
    topics.extend(gather(&by_params, FeatureSource::Parameters)?);
    topics.sort_by_cached_key(|topic, _| {
        (topic.subject.clone(), topic.arch.as_str(), topic.core.clone(), topic.profiled)
    });
    Ok(topics)
}

pub type Topics<'a> = IndexMap<Topic, Vec<Case<'a>>>;

/// Each of a policy's decisions, with the recorded cases that it speaks of.
pub fn by_decision<'a>(policy: &'a Policy, reports: &'a [Report]) -> Result<Vec<(&'a Decision, Topics<'a>)>> {
    let (reports, mut topics) = (Vec::from_iter(reports), Topics::new());
    for &source in FeatureSource::ALL {
        topics.extend(gather(&reports, source)?);
    }
    let own = |decision: &'a Decision| {
        (decision, topics.extract_if(.., |topic, _| policy.decision(topic) == Some(decision)).collect())
    };
    Ok(policy.decisions.iter().map(own).collect())
}

/// By a comparison's id, whether a policy chooses its variant there.
pub type Choices = HashMap<i64, bool>;

/// For each comparison that a policy speaks of, whether it would choose that variant, given a profile.
pub fn choices(policy: &Policy, report: &Report) -> Result<Choices> {
    let mut choices = HashMap::new();
    for (decision, topics) in by_decision(policy, std::slice::from_ref(report))? {
        for case in topics.into_values().flatten().filter(|case| case.scale == Scale::Point) {
            let chosen = decision.decide(&case.features).map(|rule| &rule.action);
            choices.extend(
                case.outcomes.iter().map(|(action, outcome)| (outcome.comparison.id, Some(action) == chosen)),
            );
        }
    }
    Ok(choices)
}

impl Case<'_> {
    /// Each way that a compiler may meet this case, with its weight.
    /// A kernel's plain build also stands in for one with a profile, and for one that is blind to the trip count.
    pub fn views(&self, source: FeatureSource) -> Vec<(Point, f64)> {
        let mut views = vec![(self.usual_features.clone(), 1.0)];
        if source == FeatureSource::Compiler && !self.is_profiled && self.scale == Scale::Point {
            let mut blind = self.usual_features.clone();
            blind.shift_remove(TRIP_COUNT);
            views.extend([(self.features.clone(), 0.25), (blind, 0.25)]);
        }
        views
    }
}
