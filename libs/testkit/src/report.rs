use indexmap::{IndexMap, IndexSet};
use payoff_model::arch::Arch;
use payoff_model::build::{BuildOutcome, Built, CompileTime, Executables, ToolchainIdentity};
use payoff_model::finding::Finding;
use payoff_model::origin::Origin;
use payoff_model::param::{Axis, Point, Value};
use payoff_model::plan::{Options, Plan};
use payoff_model::report::{Build, Comparison, MachineRecord, Report, State};
use payoff_model::sweep::{Cell, Sweep, Variant};
use payoff_model::target::Target;
use payoff_model::workload::{Workload, WorkloadKind};

use crate::agents::machine;

const BASELINE: &str = "base";

/// Builds a report point by point, and the plan that would have given it.
///
/// Points go to the variant `head` of the kernel `k` on `native`, until others are named. A point that the plan then
/// has, and that was given no result, is unfinished.
#[derive(Clone)]
#[must_use]
pub struct ReportBuilder {
    sweep: i64,
    tops_up: Option<i64>,
    started: String,
    core: String,
    /// The variants' machine code, and its size where the baseline's is 100 bytes.
    code: (String, u64),
    compile_time: Option<CompileTime>,
    /// The target, kernel and variant that the next point goes to.
    place: [String; 3],
    points: Vec<([String; 3], i64, Option<Finding>)>,
}

fn target(name: &str) -> Target {
    Target::named(name, Arch::X86_64).expect("a known target")
}

impl ReportBuilder {
    pub fn new(sweep: i64) -> Self {
        Self {
            sweep,
            tops_up: None,
            started: "2026-01-01T00:00:00Z".into(),
            core: "znver3".into(),
            code: ("changed".into(), 100),
            compile_time: None,
            place: ["native", "k", "head"].map(str::to_owned),
            points: Vec::new(),
        }
    }

    pub fn top_up_of(self, sweep: i64) -> Self {
        Self { tops_up: Some(sweep), ..self }
    }

    /// Such as `2026-01-31`.
    pub fn started_on(self, day: &str) -> Self {
        Self { started: format!("{day}T00:00:00Z"), ..self }
    }

    pub fn core(self, core: &str) -> Self {
        Self { core: core.into(), ..self }
    }

    pub fn code(self, hash: &str, bytes: u64) -> Self {
        Self { code: (hash.into(), bytes), ..self }
    }

    /// Of every variant's build.
    pub fn compile_time(self, time: CompileTime) -> Self {
        Self { compile_time: Some(time), ..self }
    }

    /// By a name that [`Target::named`] knows.
    pub fn target(mut self, name: &str) -> Self {
        self.place[0] = name.into();
        self
    }

    pub fn kernel(mut self, name: &str) -> Self {
        self.place[1] = name.into();
        self
    }

    pub fn variant(mut self, name: &str) -> Self {
        self.place[2] = name.into();
        self
    }

    /// The result at this value of the parameter `n`.
    pub fn at(mut self, n: i64, finding: impl Into<Option<Finding>>) -> Self {
        self.points.push((self.place.clone(), n, finding.into()));
        self
    }

    /// The results at n = 1, 2, 3 and so on.
    pub fn points(self, findings: impl IntoIterator<Item = Finding>) -> Self {
        (1..).zip(findings).fold(self, |builder, (n, finding)| builder.at(n, finding))
    }

    pub fn plan(&self) -> Plan {
        let names = |part: usize| {
            IndexSet::<&str>::from_iter(self.points.iter().map(|(place, ..)| place[part].as_str()))
        };
        let workload = |name: &str| {
            let sizes = self.points.iter().filter(|(place, ..)| place[1] == name).map(|(_, n, _)| *n);
            let sizes = IndexSet::<i64>::from_iter(sizes).into_iter().map(Value::Int).collect();
            let kind = WorkloadKind::Kernel { source: format!("{name}.c").into(), driver: "driver.c".into() };
            Workload { params: [("n".to_owned(), Axis::List(sizes))].into(), ..Workload::new(name, kind) }
        };
        let variant = |name: &str| Variant { name: name.into(), ..Variant::default() };
        let sweep = Sweep {
            name: "example".into(),
            workloads: names(1).into_iter().map(workload).collect(),
            variants: [BASELINE].into_iter().chain(names(2)).map(variant).collect(),
            targets: names(0).into_iter().map(target).collect(),
            ..Sweep::default()
        };
        Plan::new(sweep, "/sweep".into(), Options::default())
    }

    fn build_of(&self, sweep: &Sweep, cell: Cell) -> Build {
        let (code_hash, code_bytes) =
            if cell.variant == 0 { ("plain".into(), 100) } else { self.code.clone() };
        let built = Built {
            toolchain: ToolchainIdentity {
                version: "clang version 22".into(),
                path: "clang".into(),
                fingerprint: "22".into(),
            },
            commands: Vec::new(),
            code_hash,
            driver_hash: "driver".into(),
            libraries: IndexMap::new(),
            recipe_hash: "recipe".into(),
            code_bytes,
            compile_ns: 1_000_000,
            compile_repeats_ns: Vec::new(),
            compile_time: self.compile_time.clone().filter(|_| cell.variant > 0),
            compile_estimate: None,
            cached: false,
            executables: Executables { bundle: "bundle".into(), sizes: vec![1], placements: 1 },
            artifacts: IndexMap::new(),
            inventory: None,
            transforms: Vec::new(),
            probed: None,
        };
        Build {
            kernel: sweep.workloads[cell.kernel].name.clone(),
            target: sweep.targets[cell.target].name.clone(),
            variant: sweep.variants[cell.variant].name.clone(),
            params: None,
            outcome: BuildOutcome::Built(Box::new(built)),
        }
    }

    /// With no means or searches, as the coordinator has it before it merges and sums up.
    pub fn build(&self) -> Report {
        let plan = self.plan();
        let comparison =
            |(id, ([place, kernel, variant], n, finding)): (i64, &([String; 3], i64, Option<Finding>))| {
                let evidence = target(place).method.evidence();
                Some(Comparison {
                    id,
                    kernel: kernel.clone(),
                    target: place.clone(),
                    baseline: BASELINE.into(),
                    variant: variant.clone(),
                    variant_params: Point::new(),
                    params: Point::from([("n".to_owned(), Value::Int(*n))]),
                    evidence,
                    metric: evidence.metric().into(),
                    finding: finding.clone()?,
                    machine: Some(self.sweep),
                    samples: None,
                })
            };
        let comparisons: Vec<_> = (self.sweep * 1000..).zip(&self.points).filter_map(comparison).collect();
        let unfinished = plan.first_comparisons().len() - comparisons.len();
        Report {
            sweep: self.sweep,
            name: plan.sweep.name.clone(),
            state: if unfinished == 0 { State::Finished } else { State::Interrupted },
            started: self.started.clone(),
            series: None,
            revision: None,
            top_ups: Vec::new(),
            merged: Vec::new(),
            options: plan.options.clone(),
            comparisons,
            unfinished,
            waiting: Vec::new(),
            means: Vec::new(),
            searches: Vec::new(),
            rankings: Vec::new(),
            picks: Vec::new(),
            triggers: None,
            code_changes: Vec::new(),
            targets: plan.sweep.targets.iter().cloned().map(Into::into).collect(),
            builds: plan.cells().into_iter().map(|cell| self.build_of(&plan.sweep, cell)).collect(),
            machines: vec![MachineRecord {
                id: self.sweep,
                machine: machine(&self.core),
                calibration: None,
                model_check: None,
            }],
            origin: match self.tops_up {
                Some(of) => Origin::TopUp { of, plan },
                None => Origin::User(plan),
            },
        }
    }
}
