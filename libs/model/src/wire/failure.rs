use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::failure::{Failure, FailureKind, Fault, Side, Stage};

/// Why a build failed.
#[derive(Serialize, Deserialize, JsonSchema)]
struct FaultJson {
    error: String,
    /// A shell command that shows it again.
    reproduce: Option<String>,
    #[serde(default, deserialize_with = "if_known")]
    kind: Option<FailureKind>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct FailureJson {
    /// What went wrong, for a person.
    error: String,
    /// A shell command that shows it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reproduce: Option<String>,
    /// The same, for a program.
    #[serde(default, deserialize_with = "if_known")]
    failure: Option<Classification>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Classification {
    /// Null if it was neither side's doing.
    side: Option<Side>,
    stage: Stage,
    kind: FailureKind,
}

serialized_as!(Fault, FaultJson, schema = "Fault");
serialized_as!(Failure, FailureJson, schema = "Failure");

/// A kind from a later release must not cost the message.
fn if_known<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(
    input: D,
) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(input)?).ok())
}

impl From<Fault> for FaultJson {
    fn from(Fault { kind, message, reproduce }: Fault) -> Self {
        Self { error: message, reproduce, kind: Some(kind) }
    }
}

impl From<FaultJson> for Fault {
    fn from(FaultJson { error, reproduce, kind }: FaultJson) -> Self {
        Self { kind: kind.unwrap_or(FailureKind::Tool), message: error, reproduce }
    }
}

impl From<Failure> for FailureJson {
    fn from(Failure { side, stage, fault: Fault { kind, message, reproduce } }: Failure) -> Self {
        Self { error: message, reproduce, failure: Some(Classification { side, stage, kind }) }
    }
}

impl From<FailureJson> for Failure {
    fn from(FailureJson { error, reproduce, failure }: FailureJson) -> Self {
        let Classification { side, stage, kind } = failure.unwrap_or_else(|| by_released_wording(&error));
        Self { side, stage, fault: Fault { kind, message: error, reproduce } }
    }
}

/// Release 0.1.0 stored only the message, and its agents still send only that. Its wording can no longer change.
fn by_released_wording(message: &str) -> Classification {
    use FailureKind::{
        Crash, InputsChanged, Limit, Lost, NoFigure, Reported, Timeout, Tool, Unrepeatable, WrongOutput,
    };
    let line = message.lines().next().unwrap_or_default();
    let opens = |text: &str, openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    let (stage, clause) = match line.split_once(", ") {
        Some(("in payoff_setup", clause)) => (Stage::Setup, clause),
        Some((when, clause)) if when.starts_with("by call ") => (Stage::Run, clause),
        _ => (Stage::Run, line),
    };
    for &side in Side::ALL {
        let (stage, kind) = match clause.strip_prefix(&format!("the {side} ")) {
            _ if line.starts_with(&format!("building the {side}")) => (Stage::Build, Tool),
            Some(what) if opens(what, &["could not be counted", "has no such benchmark"]) => {
                (Stage::Evaluate, NoFigure)
            }
            Some(what) if opens(what, &["disagrees with itself", "executed "]) => (stage, Unrepeatable),
            Some(what) if opens(what, &["fails its own check", "reported: "]) => (stage, WrongOutput),
            Some(what) if what.starts_with("did not finish") => (stage, Timeout),
            Some(_) => (stage, Crash),
            None => continue,
        };
        return Classification { side: Some(side), stage, kind };
    }
    let (side, stage, kind) =
        if opens(line, &["after call ", "it exited with status ", "it did not write ", "line "]) {
            (Some(Side::Variant), Stage::Run, WrongOutput)
        } else if line.contains("changed between the two builds") {
            (None, Stage::Build, InputsChanged)
        } else if opens(line, &["set aside after ", "the machine that began it"]) {
            (None, Stage::Run, Lost)
        } else if line.starts_with("the job ") {
            (None, Stage::Run, Limit)
        } else if opens(line, &["lit says ", "LNT says ", "a run ", "the file has no number"]) {
            (None, Stage::Import, Reported)
        } else {
            (None, Stage::Evaluate, NoFigure)
        };
    Classification { side, stage, kind }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::failure::{FailureKind, Fault, Side, Stage};
    use crate::finding::Finding;

    #[test]
    fn a_released_message_gives_its_side_stage_and_kind() {
        for (message, expected, is_a_miscompile) in [
            ("by call 3, the variant crashed with SIGSEGV\nthe baseline is fine", "variant run crash", true),
            ("in payoff_setup, the baseline exited with status 1", "baseline setup crash", false),
            (
                "the variant did not finish within 2 s (see its `timeout_seconds`)",
                "variant run timeout",
                true,
            ),
            ("the variant could not be counted", "variant evaluate no_figure", false),
            ("building the variant: clang exited with status 1", "variant build tool", false),
            (
                "the baseline disagrees with itself, so the variant cannot be checked",
                "baseline run unrepeatable",
                false,
            ),
            ("after call 0, output 0 [1] is 2, and the baseline's is 3", "variant run wrong_output", true),
            ("set aside after 3 attempts; the last, on a: gone", "- run lost", false),
            ("the model of x has no cost for y, the variant says", "- evaluate no_figure", false),
        ] {
            let finding: Finding =
                serde_json::from_value(json!({ "verdict": "failed", "error": message })).unwrap();
            let failure = finding.failure.as_ref().unwrap();
            let side = failure.side.map_or("-", Side::as_str);
            assert_eq!(format!("{side} {} {}", failure.stage, failure.fault.kind), expected, "{message}");
            assert_eq!((finding.shows_a_miscompile(), finding.error()), (is_a_miscompile, message));
        }
    }

    #[test]
    fn a_failure_is_not_judged_by_its_words() {
        let fault = Fault::new(FailureKind::NoFigure, "the variant crashed, says a benchmark's name");
        let finding = Finding::failed(fault.of(Side::Variant, Stage::Evaluate));
        let mut written = serde_json::to_value(&finding).unwrap();
        assert_eq!(
            written["failure"],
            json!({ "side": "variant", "stage": "evaluate", "kind": "no_figure" })
        );
        assert_eq!(serde_json::from_value::<Finding>(written.clone()).unwrap(), finding);
        written["failure"]["kind"] = json!("from a later release");
        assert_eq!(serde_json::from_value::<Finding>(written).unwrap().error(), finding.error());
    }
}
