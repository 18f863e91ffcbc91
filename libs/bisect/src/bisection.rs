//! Judges one step of a search, as a sweep of two objects at one point, and remembers it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use payoff_client::client::Detail;
use payoff_client::farm::Farm;
use payoff_client::observer::Observer;
use payoff_host::cache::{self, Cache};
use payoff_host::home;
use payoff_host::signals::StopSignals;
use payoff_model::build::BuildJob;
use payoff_model::failure::{Fault, Stage};
use payoff_model::figures;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::origin::Origin;
use payoff_model::param::Axis;
use payoff_model::plan::{Options, Plan};
use payoff_model::program::Unit;
use payoff_model::report::{Comparison, Report, State};
use payoff_model::sweep::{Cell, Sweep, Variant};
use payoff_model::workload::WorkloadKind;
use payoff_stats::bisection::{self, StepResult};
use payoff_toolchain::compiler::Toolchain;

use crate::request::Candidates;

/// An undecided step is sampled again this often, each time twice as sharply and for four times as long.
const ATTEMPTS: u32 = 4;
pub const INTERRUPTED: &str = "interrupted; the same command resumes";
const JOURNAL: &str = "journal.json";
const FIRST_BUDGET_NS: u64 = 5_000_000_000;

/// What becomes of the steps of an interrupted search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Earlier {
    Resume,
    Forget,
}

pub struct Bisection<'a> {
    /// The sweep whose result is to be explained.
    sweep: i64,
    /// The comparison alone.
    plan: Plan,
    /// The baseline's and the variant's.
    pub jobs: [BuildJob; 2],
    /// What the bad end loses in a call. None if it is broken.
    loss: Option<f64>,
    cost: Option<f64>,
    seeks_a_miscompile: bool,
    metric: String,
    budget_ns: u64,
    farm: &'a Farm,
    pub observer: &'a dyn Observer,
    pub cache: Cache,
    /// Holds the journal and the objects, until the search ends.
    pub folder: PathBuf,
    journal: BTreeMap<String, Finding>,
    /// Caught from the start, so that none is lost between two steps.
    signals: StopSignals,
    _lock: File,
}

fn alone(report: &Report, comparison: &Comparison) -> Result<Plan> {
    let plan = report.origin.runnable()?;
    let mut sweep = Sweep { series: None, ..plan.sweep.clone() };
    let kept = sweep.keep_variants(std::slice::from_ref(&comparison.variant));
    let kept = kept.and_then(|()| sweep.keep_workloads(std::slice::from_ref(&comparison.kernel)));
    kept.and_then(|()| sweep.keep_targets(std::slice::from_ref(&comparison.target)))
        .map_err(anyhow::Error::msg)?;
    sweep.workloads[0].params =
        comparison.params.iter().map(|(name, value)| (name.clone(), Axis::One(value.clone()))).collect();
    let folder = &plan.folder;
    ensure!(folder.is_dir(), "the sweep's folder {} is not on this machine", folder.display());
    let options = Options { margin: report.options.margin, ..Options::default() };
    Ok(Plan::new(sweep, folder.clone(), options))
}

/// Drops all that a search has learned. A clone and its build folder stay.
fn forget(folder: &Path) -> Result<()> {
    fs::write(folder.join(JOURNAL), "{}")?;
    Ok(fs::remove_dir_all(Cache::open(folder)?.shelf("revisions")?)?)
}

/// Changes with the sources and the compilers, so that no search resumes after an edit or a rebuild.
fn ingredients(jobs: &[BuildJob; 2], candidates: &Candidates, cache: &Cache) -> Vec<Option<String>> {
    let compiler = |name: Option<&str>, folder: &Path| {
        Some(Toolchain::resolve(name, folder, cache).ok()?.identity.fingerprint)
    };
    let sources = jobs.iter().flat_map(|job| {
        job.units().into_iter().map(|unit| cache.hash_file(&job.folder.join(unit.source)).ok())
    });
    let searched = match candidates {
        Candidates::Toolchains(names) => &names[..],
        Candidates::Passes | Candidates::Commits(_) => &[],
    };
    let own = jobs.iter().map(|job| compiler(job.toolchain.as_deref(), &job.folder));
    sources.chain(own).chain(searched.iter().map(|name| compiler(Some(name), Path::new(".")))).collect()
}

impl<'a> Bisection<'a> {
    pub fn open(
        report: &Report,
        comparison: &Comparison,
        candidates: &Candidates,
        earlier: Earlier,
        farm: &'a Farm,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let mut plan = alone(report, comparison)?;
        let machine = report.machine_of(comparison).cloned();
        let on_farm = machine
            .clone()
            .filter(|_| matches!(farm, Farm::Remote { .. }) && comparison.evidence.is_measured());
        if let Some((machine, hardware)) = on_farm.as_ref().zip(plan.sweep.targets[0].method.hardware_mut()) {
            hardware.core = Some(machine.core.clone());
        }
        let job = |variant| BuildJob {
            runs_on: on_farm.clone(),
            own_machine: machine.clone(),
            ..plan.build_job(Cell { variant, ..Cell::default() })
        };
        let (jobs, cache) = ([job(0), job(1)], home::cache()?);
        let way = (candidates, ingredients(&jobs, candidates, &cache));
        let folder =
            home::folder()?.join("bisections").join(cache::key(&(&report.started, comparison.id, way)));
        fs::create_dir_all(&folder)?;
        let lock = File::open(&folder)?;
        ensure!(lock.try_lock().is_ok(), "this search is already running");
        if earlier == Earlier::Forget {
            forget(&folder)?;
        }
        let saved = fs::read(folder.join(JOURNAL)).ok();
        let journal: BTreeMap<_, _> =
            saved.map(|bytes| serde_json::from_slice(&bytes)).transpose()?.unwrap_or_default();
        if !journal.is_empty() {
            observer
                .note(&format!("resuming, with {} known", payoff_model::text::count(journal.len(), "step")));
        }
        let spent_ns = comparison.finding.effort.map_or(0, |effort| effort.machine_ns);
        Ok(Self {
            sweep: report.sweep,
            jobs,
            plan,
            loss: None,
            cost: None,
            seeks_a_miscompile: comparison.finding.shows_a_miscompile(),
            metric: comparison.metric.clone(),
            budget_ns: FIRST_BUDGET_NS.max(2 * spent_ns),
            farm,
            observer,
            cache,
            folder,
            journal,
            signals: StopSignals::catch()?,
            _lock: lock,
        })
    }

    pub fn close(self) -> Result<()> {
        Ok(fs::remove_dir_all(self.folder)?)
    }

    fn plan_for(&self, label: &str, objects: &[PathBuf; 2]) -> Plan {
        let mut plan = self.plan.clone();
        let sweep = &mut plan.sweep;
        sweep.name = format!("bisecting {}: {label}", self.sweep).chars().take(200).collect();
        // The objects have had their profile.
        sweep.pgo = false;
        let workload = &mut sweep.workloads[0];
        match &mut workload.kind {
            WorkloadKind::Kernel { source, .. } => source.clone_from(&objects[0]),
            WorkloadKind::Program(program) | WorkloadKind::GoogleBenchmark(program) => {
                program.units =
                    vec![Unit { source: objects[0].clone(), flags: Vec::new(), in_library: false }];
            }
        }
        // What is left of a variant decides only how its object is linked.
        let toolchain = sweep.variants[0].toolchain.clone();
        for (variant, object) in sweep.variants.iter_mut().zip(objects) {
            let sources = [(workload.name.clone(), object.clone())].into();
            *variant = Variant {
                toolchain: toolchain.clone(),
                sources,
                passes: None,
                transforms: Vec::new(),
                policy: None,
                ..variant.clone()
            };
        }
        plan
    }

    /// From here on, both sides are the variant, with one compiler or another.
    pub fn link_both_as_the_variant(&mut self) {
        let [baseline, variant] = &mut self.plan.sweep.variants[..] else { return };
        (baseline.flags, baseline.target_flags) = (variant.flags.clone(), variant.target_flags.clone());
    }

    async fn run(&self, plan: &Plan) -> Result<Finding> {
        let step = Origin::BisectionStep { of: self.sweep, plan: plan.clone() };
        let report = self.farm.run(&step, Detail::Findings, self.observer).await?;
        ensure!(report.state == State::Finished, INTERRUPTED);
        Ok(report.comparisons.into_iter().next().context("a step has no result")?.finding)
    }

    fn is_decided(&self, finding: &Finding) -> bool {
        match self.loss {
            _ if finding.speedup.is_none() => true,
            Some(loss) => bisection::shows_loss(finding, loss).is_some(),
            None => self.cost.is_some() || finding.verdict != Verdict::Inconclusive,
        }
    }

    async fn sample(&self, mut plan: Plan) -> Result<Finding> {
        // Only the outputs matter where the bad end is broken.
        let only_checks = self.loss.is_none() && self.cost.is_some();
        let mut precision = self.loss.zip(self.cost).map(|(loss, cost)| (loss / cost / 4.0).min(0.1));
        for attempt in 0.. {
            plan.options.budget_ns = Some(if only_checks { 0 } else { self.budget_ns * 4u64.pow(attempt) });
            plan.options.precision = precision;
            let finding = self.run(&plan).await?;
            if self.is_decided(&finding) || attempt + 1 == ATTEMPTS {
                return Ok(finding);
            }
            let own = |(loss, cost): (f64, f64)| loss / cost / 4.0;
            precision = precision
                .zip(self.loss.zip(finding.baseline_value))
                .map(|(last, sizes)| (last / 2.0).min(own(sizes)));
        }
        bail!("a step was never decided")
    }

    /// `make` gives the good side's object and the other's. A [`Fault`] of it is this step's result.
    async fn finding(
        &mut self,
        label: &str,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<Finding> {
        if let Some(known) = self.journal.get(label) {
            return Ok(known.clone());
        }
        ensure!(tokio::time::timeout(Duration::ZERO, self.signals.next()).await.is_err(), INTERRUPTED);
        let finding = match make(self).await {
            Ok(objects) => self.sample(self.plan_for(label, &objects)).await?,
            Err(error) => Finding::failed(error.downcast::<Fault>()?.of_neither_side(Stage::Build)),
        };
        self.journal.insert(label.to_owned(), finding.clone());
        let partial = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(&partial, serde_json::to_vec(&self.journal)?)?;
        partial.persist(self.folder.join(JOURNAL))?;
        Ok(finding)
    }

    pub fn describe(&self, label: &str) -> String {
        let Some(finding) = self.journal.get(label) else { return "the same code".into() };
        match (&finding.failure, finding.baseline_value.zip(finding.value), finding.low.zip(finding.high)) {
            (Some(failure), ..) => failure.first_line().to_owned(),
            (_, Some((before, after)), Some((low, high))) => {
                let [before, after] = [before, after].map(|cost| figures::cost(cost, &self.metric));
                format!("{after} against {before}, a speedup of {}", figures::interval(low, high))
            }
            _ => "the same code".into(),
        }
    }

    /// Compares the two ends, which sets what every later step looks for.
    pub async fn confirm(
        &mut self,
        label: &str,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<()> {
        let finding = self.finding(label, make).await?;
        self.observer.note(&format!("{label}: {}", self.describe(label)));
        let shows_it = if self.seeks_a_miscompile {
            finding.shows_a_miscompile()
        } else {
            finding.verdict == Verdict::Slower
        };
        if !shows_it {
            forget(&self.folder)?;
            let what = finding.failure.map_or_else(
                || format!("the verdict is {}", finding.verdict),
                |failure| failure.fault.message,
            );
            bail!("the two ends do not differ as the comparison did: {what}");
        }
        self.loss = finding.baseline_value.zip(finding.value).map(|(before, after)| after - before);
        self.cost = Some(finding.baseline_value.unwrap_or_default());
        Ok(())
    }

    pub async fn judge(
        &mut self,
        label: &str,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<StepResult> {
        let finding = self.finding(label, make).await?;
        let is_bad = match self.loss {
            Some(loss) => bisection::shows_loss(&finding, loss),
            None if finding.shows_a_miscompile() => Some(true),
            None => (finding.verdict != Verdict::Failed).then_some(false),
        };
        let (judgement, word) = match is_bad {
            Some(true) => (StepResult::Bad, "bad"),
            Some(false) => (StepResult::Good, "good"),
            None => (StepResult::Skipped, "skipped"),
        };
        self.observer.note(&format!("{label}: {word} ({})", self.describe(label)));
        Ok(judgement)
    }

    /// The last good and the first bad of `labels`, whose ends are known to be so.
    /// If a loss `may_recover` along the way, a few places after it are tried too.
    pub async fn narrow(
        &mut self,
        labels: &[String],
        may_recover: bool,
        make: impl AsyncFn(&Self, usize) -> Result<[PathBuf; 2]>,
    ) -> Result<(usize, usize)> {
        let (mut known, last) = (BTreeMap::new(), labels.len() - 1);
        while let Some(place) = bisection::next(&known, last)
            .or_else(|| bisection::next_doubt(&known, last).filter(|_| may_recover))
        {
            known.insert(
                place,
                self.judge(&labels[place], async |bisection| make(bisection, place).await).await?,
            );
        }
        Ok(bisection::bracket(&known, last))
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }
}
