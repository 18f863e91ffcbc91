//! What a gate demands, as a checked-in file has it.

use std::time::Duration;

use payoff_model::evidence::Evidence;
use payoff_model::figures;
use payoff_model::param::{self, Point};
use payoff_model::report::Comparison;
use serde::{Deserialize, Deserializer, de};
use toml::value::Date;

fn share<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    figures::parse_percent(&String::deserialize(input)?).map(Some).map_err(de::Error::custom)
}

fn age<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    humantime::parse_duration(&String::deserialize(input)?).map(Some).map_err(de::Error::custom)
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Some(String::deserialize(input)?)
        .filter(|text| !text.trim().is_empty())
        .ok_or_else(|| de::Error::custom("a waiver needs its reason"))
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// The rise in cost at any point.
    #[serde(deserialize_with = "share")]
    pub max_slowdown: Option<f64>,
    /// The mean speedup on each target, less 1.
    #[serde(deserialize_with = "share")]
    pub min_gain: Option<f64>,
    #[serde(deserialize_with = "share")]
    pub max_code_growth: Option<f64>,
    #[serde(deserialize_with = "share")]
    pub max_compile_time_growth: Option<f64>,
    /// Each must have accepted results.
    pub targets: Vec<String>,
    /// The ones to judge; all if empty.
    pub variants: Vec<String>,
    /// Values of a variant's parameters. They are judged in place of `variants`, and no other value may beat them.
    pub choice: Point,
    /// Only `measured` if empty.
    pub evidence: Vec<Evidence>,
    #[serde(deserialize_with = "age")]
    pub max_age: Option<Duration>,
    #[serde(rename = "waiver")]
    pub waivers: Vec<Waiver>,
}

/// Excuses whatever has all that it names.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub kernel: Option<String>,
    pub variant: Option<String>,
    pub target: Option<String>,
    #[serde(default)]
    pub params: Point,
    #[serde(deserialize_with = "reason")]
    pub reason: String,
    /// Its last day, in UTC.
    pub expires: Date,
}

impl Waiver {
    /// One that names a point does not excuse a whole build.
    pub fn covers(&self, comparison: &Comparison, is_about_the_build: bool) -> bool {
        let names = [
            (&self.kernel, &comparison.kernel),
            (&self.variant, &comparison.variant),
            (&self.target, &comparison.target),
        ];
        let has = |(name, value): (&String, &payoff_model::param::Value)| {
            !is_about_the_build
                && comparison.params.get(name).is_some_and(|own| own.to_string() == value.to_string())
        };
        names.iter().all(|(wanted, name)| wanted.as_ref().is_none_or(|wanted| wanted == *name))
            && self.params.iter().all(has)
    }
}

impl Rules {
    const DEFAULT_SLOWDOWN: f64 = 0.02;

    /// These rules, and `fallback`'s wherever they say nothing. With no limit in either, the slowdown gets one.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        fn either<T>(own: Vec<T>, fallback: Vec<T>) -> Vec<T> {
            if own.is_empty() { fallback } else { own }
        }
        let mut rules = Self {
            max_slowdown: self.max_slowdown.or(fallback.max_slowdown),
            min_gain: self.min_gain.or(fallback.min_gain),
            max_code_growth: self.max_code_growth.or(fallback.max_code_growth),
            max_compile_time_growth: self.max_compile_time_growth.or(fallback.max_compile_time_growth),
            targets: either(self.targets, fallback.targets),
            variants: either(self.variants, fallback.variants),
            choice: if self.choice.is_empty() { fallback.choice } else { self.choice },
            evidence: either(self.evidence, fallback.evidence),
            max_age: self.max_age.or(fallback.max_age),
            waivers: either(self.waivers, fallback.waivers),
        };
        if [rules.max_slowdown, rules.min_gain, rules.max_code_growth, rules.max_compile_time_growth]
            == [None; 4]
            && rules.choice.is_empty()
        {
            rules.max_slowdown = Some(Self::DEFAULT_SLOWDOWN);
        }
        rules
    }

    /// The error says where, and what.
    pub fn parse(text: &str) -> Result<Self, toml::de::Error> {
        toml::from_str(text)
    }

    pub fn accepts(&self, evidence: Evidence) -> bool {
        self.evidence.contains(&evidence) || self.evidence.is_empty() && evidence.is_measured()
    }

    pub fn describe(&self) -> String {
        let limits = [
            ("slowdown at any point at most", self.max_slowdown),
            ("mean gain at least", self.min_gain),
            ("code growth at most", self.max_code_growth),
            ("compile time growth at most", self.max_compile_time_growth),
        ];
        let mut parts: Vec<_> = limits
            .iter()
            .filter_map(|(words, limit)| Some(format!("{words} {}", figures::percent((*limit)?))))
            .collect();
        parts.extend(
            (!self.choice.is_empty())
                .then(|| format!("no value better than {}", param::describe(&self.choice))),
        );
        let accepted: Vec<_> =
            Evidence::ALL.iter().filter(|&&kind| self.accepts(kind)).map(|kind| kind.as_str()).collect();
        parts.push(format!("on {} evidence", accepted.join(" or ")));
        parts.join(", ")
    }
}
