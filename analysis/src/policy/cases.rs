//! Maps recorded points to what a compiler could know of them.

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use payoff_model::param::{self, Point, Value};
use payoff_model::policy::{BRANCH_PROBABILITY, FeatureSource, Policy, TRIP_COUNT, Topic, feature_at};
use payoff_model::report::{BuildIndex, Comparison, Report};
use payoff_model::run::{Finding, Verdict};
use payoff_model::sweep::{Kernel, Variant};
use payoff_passes::Transform;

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
        self.finding().high.is_some_and(|high| high * (1.0 + cap) < 1.0)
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
fn swept(kernel: &Kernel, point: &Point, feature: &str, usual_name: &str) -> Option<f64> {
    match kernel.features.get(feature) {
        Some(formula) => feature_at(formula, point),
        None => feature_at(feature, point).or_else(|| feature_at(usual_name, point)),
    }
}

/// The features with and without a profile. `seen` is what the pass reported of the kernel's loop.
fn compiler_features(transform: &Transform, kernel: &Kernel, point: &Point, seen: &Point) -> [Point; 2] {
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

pub fn has_transforms(report: &Report) -> bool {
    let variants = &report.plan.sweep.variants;
    variants.iter().any(|variant| sole_transform(variant, &variants[0]).is_some())
}

/// Where sweeps repeat a point, the later one counts, unless the earlier was wrong.
pub fn gather<'a>(reports: &[&'a Report], source: FeatureSource) -> IndexMap<Topic, Vec<Case<'a>>> {
    let mut topics: IndexMap<Topic, IndexMap<_, Case<'a>>> = IndexMap::new();
    let mut in_order = reports.to_vec();
    in_order.sort_by_key(|report| report.sweep);
    for report in in_order {
        let (sweep, builds) = (&report.plan.sweep, BuildIndex::new(report));
        // A comparison of identical code ran nowhere, and its target's other ones say where.
        let machine_of = |each: &'a Comparison| {
            Some((&each.target, report.machines.iter().find(|record| Some(record.id) == each.machine)?))
        };
        let machines: HashMap<_, _> = report.comparisons.iter().filter_map(machine_of).collect();
        let point_of = |each: &'a Comparison| (&each.kernel, &each.target, param::describe(&each.params));
        let mut gated: HashMap<_, IndexMap<_, _>> = HashMap::new();
        for each in report.comparisons.iter().filter(|each| {
            sweep.variants.iter().any(|variant| variant.name == each.variant && variant.policy.is_some())
        }) {
            gated
                .entry(point_of(each))
                .or_default()
                .insert(&*each.variant, Outcome { sweep: report.sweep, comparison: each });
        }
        let mut add = |comparison: &'a Comparison| {
            let kernel = sweep.kernels.iter().find(|each| each.name == comparison.kernel)?;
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
            let core = target.policy_core(machines.get(&target.name).map(|record| &record.machine))?;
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
                source: kernel.source.clone(),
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
            if case.outcomes.get(&action).is_none_or(|old| old.finding().verdict != Verdict::Wrong) {
                case.outcomes.insert(action, Outcome { sweep: report.sweep, comparison });
            }
            case.gated.extend(gated.get(&point_of(comparison)).cloned().unwrap_or_default());
            Some(())
        };
        for comparison in &report.comparisons {
            add(comparison);
        }
    }
    topics.into_iter().map(|(topic, cases)| (topic, cases.into_values().collect())).collect()
}

/// For each comparison that a policy speaks of, whether it would choose that variant, given a profile.
pub fn choices(policy: &Policy, report: &Report) -> HashMap<i64, bool> {
    let mut choices = HashMap::new();
    for (topic, cases) in FeatureSource::ALL.iter().flat_map(|&source| gather(&[report], source)) {
        let Some(decision) = policy.decision(&topic) else { continue };
        for case in cases {
            let chosen = decision.decide(&case.features).map(|rule| &rule.action);
            choices.extend(
                case.outcomes.iter().map(|(action, outcome)| (outcome.comparison.id, Some(action) == chosen)),
            );
        }
    }
    choices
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
