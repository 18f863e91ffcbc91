use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arch::RecordedArch;
use crate::evidence::{Counter, Evidence, Hardware, MethodKeys};
use crate::target::{RecordedTarget, Target};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TargetJson {
    name: String,
    arch: RecordedArch,
    #[serde(default)]
    flags: Vec<String>,
    vector_bits: Option<u32>,
    #[serde(default = "measured")]
    evidence: Evidence,
    /// The core whose llvm-mca scheduling model gives modelled evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    counted_by: Option<Counter>,
    /// This and the rest select the agents that may run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    core: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    features: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    governor: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    counters: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
}

serialized_as!(RecordedTarget, TargetJson, schema = "Target");
serialized_as!(Target, RecordedTarget);

fn measured() -> Evidence {
    Evidence::Measured
}

impl From<RecordedTarget> for TargetJson {
    fn from(Target { name, arch, flags, vector_bits, method, labels }: RecordedTarget) -> Self {
        let MethodKeys { evidence, model, counted_by, hardware } = (&method).into();
        let Hardware { core, features, governor, counters } = hardware;
        Self {
            name,
            arch,
            flags,
            vector_bits,
            evidence,
            model,
            counted_by,
            core,
            features,
            governor,
            counters,
            labels,
        }
    }
}

impl TryFrom<TargetJson> for RecordedTarget {
    type Error = String;

    fn try_from(json: TargetJson) -> Result<Self, String> {
        let hardware = Hardware {
            core: json.core,
            features: json.features,
            governor: json.governor,
            counters: json.counters,
        };
        let keys =
            MethodKeys { evidence: json.evidence, model: json.model, counted_by: json.counted_by, hardware };
        let method = keys.method().map_err(|(_, why)| format!("target `{}`: {why}", json.name))?;
        Ok(Self {
            name: json.name,
            arch: json.arch,
            flags: json.flags,
            vector_bits: json.vector_bits,
            method,
            labels: json.labels,
        })
    }
}
