use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::workload::WorkloadJson;
use crate::build::Upload;
use crate::import::ImportedTests;
use crate::origin::Origin;
use crate::param::Point;
use crate::plan::{Options, Plan, Scope};
use crate::revision::SeriesPlace;
use crate::sweep::{Cell, Sweep, Variant};
use crate::target::RecordedTarget;
use crate::tuning::Tuning;
use crate::workload::{Outputs, Workload};

/// What was asked for, and by whom.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PlanJson {
    sweep: SweepJson,
    /// The folder that the sweep's paths are relative to.
    folder: PathBuf,
    #[serde(default)]
    options: Options,
    /// Present when the farm's builders make the builds.
    #[serde(default)]
    upload: Option<Upload>,
    /// The words that start it again.
    #[serde(default)]
    command: Vec<String>,
    /// The words that chose among its parts and points, such as `--target=neon`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    narrowing: Vec<String>,
    /// The sweep that this one is a top-up of.
    #[serde(default)]
    tops_up: Option<i64>,
    /// The sweep in whose bisection this one is a step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bisects: Option<i64>,
    /// Unless it is empty, the only comparisons to run.
    #[serde(default)]
    only: Vec<(Cell, Point)>,
    /// The kernels that are declared to have no outputs.
    // Not a key of each, since a released reader refuses a kernel with a key that it does not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    without_outputs: Vec<String>,
    /// The variants that were written with parameters. Each of their settings is a variant of the sweep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tunings: Vec<Tuning>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Sweep")]
struct SweepJson {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    series: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    revision: Option<String>,
    #[serde(default)]
    counters: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pgo: bool,
    #[serde(default)]
    kernel: Vec<WorkloadJson>,
    #[serde(default)]
    variant: Vec<Variant>,
    #[serde(default)]
    target: Vec<RecordedTarget>,
}

serialized_as!(Origin, PlanJson, schema = "Plan");

impl From<Plan> for PlanJson {
    fn from(Plan { sweep, folder, options, upload, command, narrowing, scope }: Plan) -> Self {
        let Sweep { name, series, counters, pgo, workloads, variants, tunings, targets } = sweep;
        let (series, revision) = series.map(|place| (place.series, place.revision)).unzip();
        let unchecked = workloads.iter().filter(|workload| workload.outputs == Outputs::None);
        let without_outputs = unchecked.map(|workload| workload.name.clone()).collect();
        let kernel = workloads.into_iter().map(Into::into).collect();
        let target = targets.into_iter().map(Into::into).collect();
        let sweep = SweepJson { name, series, revision, counters, pgo, kernel, variant: variants, target };
        let only = match scope {
            Scope::Whole => Vec::new(),
            Scope::Only(points) => points,
        };
        Self {
            sweep,
            folder,
            options,
            upload,
            command,
            narrowing,
            tops_up: None,
            bisects: None,
            only,
            without_outputs,
            tunings,
        }
    }
}

impl From<Origin> for PlanJson {
    fn from(origin: Origin) -> Self {
        match origin {
            Origin::User(plan) => plan.into(),
            Origin::TopUp { of, plan } => Self { tops_up: Some(of), ..plan.into() },
            Origin::BisectionStep { of, plan } => Self { bisects: Some(of), ..plan.into() },
            Origin::Import(ref import) => {
                let sweep = Sweep {
                    name: origin.name(),
                    series: import.series.clone(),
                    variants: vec![Variant { name: import.tool.clone(), ..Variant::default() }],
                    ..Sweep::default()
                };
                let mut json = Self::from(Plan::new(sweep, PathBuf::new(), Options::default()));
                json.sweep.kernel = import.tests.iter().map(|test| WorkloadJson::imported(test)).collect();
                json.sweep.target = origin.targets();
                json
            }
        }
    }
}

impl TryFrom<PlanJson> for Origin {
    type Error = &'static str;

    fn try_from(json: PlanJson) -> Result<Self, Self::Error> {
        let SweepJson { name, series, revision, counters, pgo, kernel, variant, target } = json.sweep;
        if series.is_some() != revision.is_some() {
            return Err("a series and a revision go together");
        }
        let series = series.zip(revision).map(|(series, revision)| SeriesPlace { series, revision });
        if let ([tool], [machine]) = (&variant[..], &target[..])
            && !machine.method.evidence().is_paired()
        {
            return Ok(Self::Import(ImportedTests {
                tool: tool.name.clone(),
                machine: machine.name.clone(),
                arch: machine.arch,
                series,
                tests: kernel.into_iter().map(|test| test.name).collect(),
            }));
        }
        let mut workloads: Vec<Workload> = kernel.into_iter().map(Into::into).collect();
        for workload in workloads.iter_mut().filter(|workload| json.without_outputs.contains(&workload.name))
        {
            workload.outputs = Outputs::None;
        }
        let targets = target.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?;
        let plan = Plan {
            sweep: Sweep {
                name,
                series,
                counters,
                pgo,
                workloads,
                variants: variant,
                tunings: json.tunings,
                targets,
            },
            folder: json.folder,
            options: json.options,
            upload: json.upload,
            command: json.command,
            narrowing: json.narrowing,
            scope: if json.only.is_empty() { Scope::Whole } else { Scope::Only(json.only) },
        };
        match (json.tops_up, json.bisects) {
            (None, None) => Ok(Self::User(plan)),
            (Some(of), _) => Ok(Self::TopUp { of, plan }),
            (None, Some(of)) => Ok(Self::BisectionStep { of, plan }),
        }
    }
}
