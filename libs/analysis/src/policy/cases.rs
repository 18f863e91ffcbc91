//! Maps recorded points to what a compiler could know of them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::param::{self, Point, Value};
use payoff_model::policy::{
    self, BRANCH_PROBABILITY, Decision, FeatureSource, Policy, TRIP_COUNT, Topic, feature_at,
};
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::sweep::Variant;
use payoff_model::workload::Workload;
use payoff_passes::Transform;

use crate::frame::{Frame, Key};

#[derive(Clone)]
pub struct Outcome<'a> {
    pub sweep: i64,
    pub comparison: &'a Comparison,
}

impl Outcome<'_> {
    pub fn finding(&self) -> &Finding {
        &self.comparison.finding
    }

    /// In log speedup. Only a shown win counts as one, and any apparent loss does.
    pub fn gain(&self) -> f64 {
        let estimate = self.finding().speedup.map_or(0.0, f64::ln);
        match self.finding().verdict {
            Verdict::Faster | Verdict::Slower => estimate,
            Verdict::Inconclusive => estimate.min(0.0),
            _ => 0.0,
        }
    }

    /// A shown loss must lie within the cap with all of its interval. Anything else goes by its estimate.
    pub fn is_within(&self, cap: f64) -> bool {
        let finding = self.finding();
        let least = if finding.verdict == Verdict::Slower { finding.low } else { finding.speedup };
        least.is_some_and(|least| least * (1.0 + cap) >= 1.0)
    }

    pub fn is_shown_beyond(&self, cap: f64) -> bool {
        self.finding().estimated_interval().is_some_and(|(_, high)| high * (1.0 + cap) < 1.0)
    }
}

/// One kernel at one point, and what each action did to it.
#[derive(Clone)]
pub struct Case<'a> {
    pub kernel: &'a str,
    /// The kernel, and under a profile the kind of its data, since each kind gives the profile other values.
    pub workload: String,
    /// Kernels that share a source are held out together.
    pub source: PathBuf,
    /// With a profile.
    pub features: Point,
    /// As it was built. With no profile, that is what the pass sees, and the trip count if it can test that at run time.
    pub usual_features: Point,
    /// It was built with a profile, so its features are the pass's own findings.
    pub is_profiled: bool,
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

/// Where sweeps repeat a point, the later one counts, unless the earlier showed a miscompile.
fn gather<'a>(reports: &[&'a Report], source: FeatureSource) -> Result<Topics<'a>> {
    let mut topics: IndexMap<Topic, IndexMap<_, Case<'a>>> = IndexMap::new();
    let mut in_order = reports.to_vec();
    in_order.sort_by_key(|report| report.sweep);
    for report in in_order {
        let Some(plan) = report.origin.plan() else { continue };
        let (sweep, builds) = (&plan.sweep, BuildIndex::new(report));
        // A comparison of identical code ran nowhere, and its target's other ones say where.
        let machines: HashMap<_, _> = report
            .comparisons
            .iter()
            .filter_map(|each| Some((&each.target, report.machine_of(each)?)))
            .collect();
        let kernels: HashMap<_, _> = sweep.workloads.iter().map(|each| (&each.name, each)).collect();
        let point_of = |each: &'a Comparison| (&each.kernel, &each.target, param::describe(&each.params));
        let obeys_a_policy = |each: &Comparison| {
            sweep.variants.iter().any(|variant| variant.name == each.variant && variant.policy.is_some())
        };
        let mut add = |comparison: &'a Comparison, at_its_point: &[&'a Comparison]| {
            let kernel = *kernels.get(&comparison.kernel)?;
            let variant = sweep.variants.iter().find(|each| each.name == comparison.variant)?;
            let target = sweep.targets.iter().find(|each| each.name == comparison.target)?;
            let (subject, action, [features, usual_features]) = if source == FeatureSource::Compiler {
                let transform = sole_transform(variant, &sweep.variants[0])?;
                let [before, after] =
                    [&comparison.baseline, &comparison.variant].map(|side| builds.get(comparison, side));
                let nothing = Point::new();
                // A transform that breaks a build or a program must count, though no loop is known.
                let broke = before.and(comparison.finding.verdict.is_broken().then_some(&nothing));
                let seen =
                    after.and_then(|built| built.transforms.first()?.largest_loop.as_ref()).or(broke)?;
                (
                    transform.name().to_owned(),
                    transform.to_string(),
                    if sweep.pgo {
                        profiled_features(seen)
                    } else {
                        compiler_features(&transform, kernel, &comparison.params, seen)
                    },
                )
            } else {
                (
                    sweep.name.clone(),
                    variant.name.clone(),
                    [comparison.params.clone(), comparison.params.clone()],
                )
            };
            let core = policy::core_name(target, machines.get(&target.name).copied())?;
            let topic = Topic {
                subject,
                features_from: source,
                arch: target.arch,
                core,
                evidence: comparison.evidence,
                profiled: sweep.pgo,
            };
            let fresh = Case {
                kernel: &comparison.kernel,
                workload: workload(comparison, sweep.pgo && source == FeatureSource::Compiler),
                source: kernel.kind.first_source().to_owned(),
                features: Point::new(),
                usual_features: Point::new(),
                is_profiled: sweep.pgo,
                outcomes: IndexMap::new(),
                gated: IndexMap::new(),
            };
            let case = topics.entry(topic).or_default().entry(point_of(comparison)).or_insert(fresh);
            // A newer plugin may know more of the loop.
            case.features.extend(features);
            case.usual_features.extend(usual_features);
            if case.outcomes.get(&action).is_none_or(|old| !old.finding().shows_a_miscompile()) {
                case.outcomes.insert(action, Outcome { sweep: report.sweep, comparison });
            }
            let gated = at_its_point.iter().filter(|each| obeys_a_policy(each));
            case.gated.extend(
                gated.map(|&each| (&*each.variant, Outcome { sweep: report.sweep, comparison: each })),
            );
            Some(())
        };
        for at_one_point in Frame::of(report)?.grouped_rows(&[Key::Kernel, Key::Target, Key::Point])? {
            for comparison in &at_one_point {
                add(comparison, &at_one_point);
            }
        }
    }
    Ok(topics.into_iter().map(|(topic, cases)| (topic, cases.into_values().collect())).collect())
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
        for case in topics.into_values().flatten() {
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
    /// A plain build also stands in for one with a profile, and for one that is blind to the trip count.
    pub fn views(&self, source: FeatureSource) -> Vec<(Point, f64)> {
        let mut views = vec![(self.usual_features.clone(), 1.0)];
        if source == FeatureSource::Compiler && !self.is_profiled {
            let mut blind = self.usual_features.clone();
            blind.shift_remove(TRIP_COUNT);
            views.extend([(self.features.clone(), 0.25), (blind, 0.25)]);
        }
        views
    }
}
