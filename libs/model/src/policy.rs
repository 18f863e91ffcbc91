//! Rules learned from recorded comparisons, and what they decide. `passes/plugin/Policy.cpp` decides the same way.

use indexmap::IndexMap;
use payoff_passes::Transform;
use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::evidence::{Evidence, Method};
use crate::keyword::keyword_enum;
use crate::machine::Machine;
use crate::param::{Point, Value};
use crate::target::Target;

/// Version 2 adds `profiled`, which a reader of version 1 would overlook.
const NEWEST_VERSION: u32 = 2;
pub const MOST_BYTES: usize = 1 << 20;

pub const TRIP_COUNT: &str = "trip_count";
pub const BRANCH_PROBABILITY: &str = "branch_probability";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub version: u32,
    /// The cap that it was learned under, as a share.
    pub max_slowdown: f64,
    pub decisions: Vec<Decision>,
}

keyword_enum!(FeatureSource, "source of features", {
    Compiler = "compiler",
    Parameters = "parameters",
});

/// What is decided, and where.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Topic {
    /// A transform of the plugin, or else the name of the sweep whose variants are the choices.
    pub subject: String,
    pub features_from: FeatureSource,
    pub arch: Arch,
    /// LLVM's name for a measured core. Others say what they are, as `counted-256` and `modelled-spacemit-x60` do.
    pub core: String,
    pub evidence: Evidence,
    /// Learned from profile-guided builds, and only for those. A profile changes the baseline's code too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub profiled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    #[serde(flatten)]
    pub topic: Topic,
    /// The kernels that it was learned from.
    pub kernels: Vec<String>,
    /// What they covered. A feature that is known, and outside this, leaves the code alone.
    pub measured: Conditions,
    /// The first that holds decides. If none does, the code is left alone.
    pub rules: Vec<Rule>,
}

pub type Conditions = IndexMap<String, Condition>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "in")]
    pub among: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    /// A condition on a feature that is unknown does not hold.
    pub when: Conditions,
    /// A transform with its lowering, or a variant's name.
    pub action: String,
    pub evidence: Evidence,
    pub sweeps: Vec<i64>,
    pub support: Support,
}

/// The recorded points that a rule decides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Support {
    pub points: usize,
    pub kernels: usize,
    pub mean_speedup: f64,
    pub worst_speedup: f64,
}

impl Condition {
    pub fn holds(&self, value: &Value) -> bool {
        match (&self.among, value.number()) {
            (Some(among), _) => among.contains(&value.to_string()),
            (None, number) => number.is_some_and(|number| {
                self.min.is_none_or(|min| min <= number) && self.max.is_none_or(|max| number <= max)
            }),
        }
    }

    fn describe(&self, feature: &str) -> String {
        let bound = match (&self.among, self.min, self.max) {
            (Some(among), ..) => among.join(" or "),
            (_, Some(min), Some(max)) => format!("from {min} to {max}"),
            (_, Some(min), None) => format!("at least {min}"),
            (_, None, Some(max)) => format!("at most {max}"),
            _ => "known".to_owned(),
        };
        format!("{feature} is {bound}")
    }
}

pub fn describe(conditions: &Conditions) -> String {
    let parts: Vec<_> = conditions.iter().map(|(feature, condition)| condition.describe(feature)).collect();
    if parts.is_empty() { "always".to_owned() } else { parts.join(" and ") }
}

/// Said wherever rules that were learned from counts are used. `passes/plugin/Gating.cpp` says it too.
pub const MINIMIZES_INSTRUCTIONS: &str = "minimizes instructions, not time";

impl Rule {
    pub fn holds(&self, features: &Point) -> bool {
        self.when
            .iter()
            .all(|(name, condition)| features.get(name).is_some_and(|value| condition.holds(value)))
    }
}

impl Decision {
    pub fn covers(&self, features: &Point) -> bool {
        self.measured.iter().all(|(name, range)| features.get(name).is_none_or(|value| range.holds(value)))
    }

    /// None leaves the code alone.
    pub fn decide(&self, features: &Point) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.holds(features)).filter(|_| self.covers(features))
    }
}

impl Policy {
    /// It gets the oldest version that can hold it.
    pub fn new(max_slowdown: f64, decisions: Vec<Decision>) -> Self {
        let version = if decisions.iter().any(|decision| decision.topic.profiled) { 2 } else { 1 };
        Self { version, max_slowdown, decisions }
    }

    /// The error says where, and what.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        if bytes.len() > MOST_BYTES {
            return Err("a policy is at most 1 MiB".into());
        }
        let text = std::str::from_utf8(bytes)
            .map_err(|_| "it is not UTF-8 text; save it as UTF-8")?
            .trim_start_matches('\u{feff}');
        let Head { version } = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if !(1..=NEWEST_VERSION).contains(&version) {
            return Err(format!(
                "it is a policy of version {version}, and this payoff reads up to version {NEWEST_VERSION}"
            ));
        }
        let policy: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        policy.transforms()?;
        Ok(policy)
    }

    /// Every action of the plugin's that a rule names.
    pub fn transforms(&self) -> Result<Vec<Transform>, String> {
        let for_the_plugin =
            self.decisions.iter().filter(|decision| decision.topic.features_from == FeatureSource::Compiler);
        let rules = for_the_plugin
            .flat_map(|decision| decision.rules.iter().map(move |rule| (&decision.topic.subject, rule)));
        let parse = |(subject, rule): (&String, &Rule)| match rule.action.parse::<Transform>() {
            Ok(transform) if transform.name() == subject => Ok(transform),
            Ok(_) => Err(format!("rule {}: `{}` is not a form of {subject}", rule.id, rule.action)),
            Err(error) => Err(format!("rule {}: {error}", rule.id)),
        };
        rules.map(parse).collect()
    }

    /// Those that have rules, learned from instruction counts.
    pub fn counted_decisions(&self) -> impl Iterator<Item = &Decision> {
        self.decisions
            .iter()
            .filter(|decision| decision.topic.evidence.is_counted() && !decision.rules.is_empty())
    }

    /// A profile-guided build that has no rules of its own obeys the plain ones.
    pub fn decision(&self, topic: &Topic) -> Option<&Decision> {
        let exactly = |topic: &Topic| self.decisions.iter().find(|decision| decision.topic == *topic);
        exactly(topic).or_else(|| exactly(&Topic { profiled: false, ..topic.clone() }))
    }
}

/// The name that a target's results go by in a policy. `machine` is the one that runs it.
pub fn core_name(target: &Target, machine: Option<&Machine>) -> Option<String> {
    match (&target.method, target.vector_length()) {
        (Method::Timed(_) | Method::Imported, _) => machine.map(|machine| machine.core_name().to_owned()),
        (Method::Modelled { core }, _) => Some(format!("modelled-{core}")),
        (Method::PluginCount | Method::PmuCount(_), Some(bits)) => Some(format!("counted-{bits}")),
        (Method::PluginCount | Method::PmuCount(_), None) => Some("counted".to_owned()),
    }
}

/// How a kernel's point gives a feature: `n`, `n - 1` or `n / 2`.
pub fn feature_at(formula: &str, point: &Point) -> Option<f64> {
    let plain = |name: &str| point.get(name.trim())?.number();
    plain(formula).or_else(|| {
        let (name, operand) = formula.rsplit_once(['-', '+', '/', '*'])?;
        let (value, operand) = (plain(name)?, operand.trim().parse::<f64>().ok()?);
        let result = match formula[name.len()..].chars().next()? {
            '-' => value - operand,
            '+' => value + operand,
            '/' => value / operand,
            _ => value * operand,
        };
        result.is_finite().then_some(result)
    })
}
