//! Judges one step of a search, as a sweep of two objects at one point, and remembers it.

use std::collections::{BTreeMap, HashMap};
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
use payoff_model::evidence::Evidence;
use payoff_model::failure::{Fault, Stage};
use payoff_model::finding::{Finding, Verdict};
use payoff_model::origin::Origin;
use payoff_model::param::Axis;
use payoff_model::plan::{Options, Plan};
use payoff_model::program::Unit;
use payoff_model::report::{Comparison, Report, State};
use payoff_model::sweep::{Cell, Sweep, Variant};
use payoff_model::workload::WorkloadKind;
use payoff_toolchain::build::stages;
use payoff_toolchain::compiler::Toolchain;

use crate::conclusion::Searched;
use crate::effect::{self, Effect, Kind};
use crate::request::Candidates;
use crate::search::{self, Look, Oracle, Probing, Share};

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
    pub kind: Kind,
    pub evidence: Evidence,
    budget_ns: u64,
    farm: &'a Farm,
    pub observer: &'a dyn Observer,
    pub cache: Cache,
    /// Holds the journal and the objects, until the search ends.
    pub folder: PathBuf,
    /// By label.
    journal: BTreeMap<String, Finding>,
    /// By the hashes of the two objects. Most passes change nothing, so many steps have an earlier one's code.
    by_code: HashMap<[String; 2], Finding>,
    /// A step has shown that the sides are linked alike, so two equal objects need no sweep.
    links_alike: bool,
    /// Caught from the start, so that none is lost between two steps.
    signals: StopSignals,
    _lock: File,
}

fn alone(report: &Report, comparison: &Comparison) -> Result<Plan> {
    let plan = report.origin.runnable()?;
    let mut sweep = Sweep { series: None, tunings: Vec::new(), ..plan.sweep.clone() };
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

/// An interval of a quarter of the change to either side clears the half from both none and all of it.
fn precision_for(change: f64, cost: f64) -> f64 {
    (change.abs() / cost / 4.0).min(0.1)
}

fn is_decided(finding: &Finding, sought: Option<Effect>) -> bool {
    match sought {
        _ if finding.speedup.is_none() => true,
        Some(effect) => effect.share(finding).is_some(),
        None => finding.verdict != Verdict::Inconclusive,
    }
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
            kind: Kind::of(&comparison.finding).context("the comparison shows no difference to explain")?,
            evidence: comparison.evidence,
            budget_ns: FIRST_BUDGET_NS.max(2 * spent_ns),
            farm,
            observer,
            cache,
            folder,
            journal,
            by_code: HashMap::new(),
            links_alike: false,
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

    /// Samples until the step shows its share of `sought`, or with none until it has a verdict.
    async fn sample(&self, mut plan: Plan, sought: Option<Effect>) -> Result<Finding> {
        let (mut budget_ns, mut precision) = (self.budget_ns, None);
        match sought {
            // Only the outputs matter.
            Some(Effect::Miscompile) => budget_ns = 0,
            Some(Effect::Cost { change, baseline }) => precision = Some(precision_for(change, baseline)),
            None => {}
        }
        let mut attempts = 1;
        loop {
            (plan.options.budget_ns, plan.options.precision) = (Some(budget_ns), precision);
            let finding = self.run(&plan).await?;
            if is_decided(&finding, sought) || attempts == ATTEMPTS {
                return Ok(finding);
            }
            (attempts, budget_ns) = (attempts + 1, 4 * budget_ns);
            if let (Some(Effect::Cost { change, .. }), Some(own)) = (sought, finding.baseline_value) {
                precision = precision.map(|last| (last / 2.0).min(precision_for(change, own)));
            }
        }
    }

    async fn compare(
        &mut self,
        label: &str,
        objects: &[PathBuf; 2],
        sought: Option<Effect>,
        look: Look,
    ) -> Result<Finding> {
        let code = [stages::code_hash(&objects[0])?, stages::code_hash(&objects[1])?];
        if self.links_alike && code[0] == code[1] {
            return Ok(Finding::identical());
        }
        if let Some(known) =
            self.by_code.get(&code).filter(|known| look == Look::First && is_decided(known, sought))
        {
            return Ok(known.clone());
        }
        let finding = self.sample(self.plan_for(label, objects), sought).await?;
        self.links_alike |= finding.verdict == Verdict::Identical;
        self.by_code.insert(code, finding.clone());
        Ok(finding)
    }

    /// `make` gives the baseline's object and the variant's. A [`Fault`] of it is this step's result.
    async fn take_step(
        &mut self,
        label: &str,
        sought: Option<Effect>,
        look: Look,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<Finding> {
        if let Some(known) = self.journal.get(label) {
            return Ok(known.clone());
        }
        ensure!(tokio::time::timeout(Duration::ZERO, self.signals.next()).await.is_err(), INTERRUPTED);
        let finding = match make(self).await {
            Ok(objects) => self.compare(label, &objects, sought, look).await?,
            Err(error) => Finding::failed(error.downcast::<Fault>()?.of_neither_side(Stage::Build)),
        };
        self.journal.insert(label.to_owned(), finding.clone());
        let partial = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(&partial, serde_json::to_vec(&self.journal)?)?;
        partial.persist(self.folder.join(JOURNAL))?;
        Ok(finding)
    }

    /// What a step that has been taken found.
    pub fn finding(&self, label: &str) -> &Finding {
        &self.journal[label]
    }

    pub fn describe(&self, label: &str) -> String {
        effect::describe(self.finding(label), self.evidence)
    }

    /// Compares the two ends, and gives the effect that the search is to explain.
    pub async fn confirm(
        &mut self,
        label: &str,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<Effect> {
        let finding = self.take_step(label, None, Look::First, make).await?;
        self.observer.note(&format!("{label}: {}", self.describe(label)));
        if let Some(effect) = Effect::of(&finding).filter(|_| Kind::of(&finding) == Some(self.kind)) {
            return Ok(effect);
        }
        forget(&self.folder)?;
        let what = finding
            .failure
            .map_or_else(|| format!("the verdict is {}", finding.verdict), |failure| failure.fault.message);
        bail!("the two ends do not differ as the comparison did: {what}");
    }

    async fn judge(
        &mut self,
        label: &str,
        sought: Effect,
        look: Look,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<Option<Share>> {
        let label = match look {
            Look::First => label.to_owned(),
            Look::Second if self.evidence.is_exact() => return Ok(sought.share(self.finding(label))),
            Look::Second => format!("{label}, again"),
        };
        let share = sought.share(&self.take_step(&label, Some(sought), look, make).await?);
        let word = share.map_or("skipped", |share| self.kind.step(share.has_the_effect()));
        self.observer.note(&format!("{label}: {word} ({})", self.describe(&label)));
        Ok(share)
    }

    /// The step's own effect, if that is at least half of `sought`.
    pub async fn effect_of(
        &mut self,
        label: &str,
        sought: Effect,
        make: impl AsyncFnOnce(&Self) -> Result<[PathBuf; 2]>,
    ) -> Result<Option<Effect>> {
        let share = self.judge(label, sought, Look::First, make).await?;
        Ok(Effect::of(self.finding(label)).filter(|_| share.is_some_and(Share::has_the_effect)))
    }

    /// Searches places of which the last has been found to have `effect`. Each but the first has a weight.
    pub async fn search<'l>(
        &mut self,
        labels: &'l [String],
        weights: &[f64],
        effect: Effect,
        probing: Probing,
        make: impl AsyncFn(&Self, usize) -> Result<[PathBuf; 2]>,
    ) -> Result<Searched<'l>> {
        let mut steps = Steps { bisection: self, labels, effect, make };
        Ok(Searched { labels, effect, outcome: search::search(&mut steps, weights, probing).await? })
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }
}

struct Steps<'s, 'a, Make> {
    bisection: &'s mut Bisection<'a>,
    labels: &'s [String],
    effect: Effect,
    make: Make,
}

impl<'a, Make: AsyncFn(&Bisection<'a>, usize) -> Result<[PathBuf; 2]>> Oracle for Steps<'_, 'a, Make> {
    async fn judge(&mut self, place: usize, look: Look) -> Result<Option<Share>> {
        let make = async |bisection: &Bisection<'a>| (self.make)(bisection, place).await;
        self.bisection.judge(&self.labels[place], self.effect, look, make).await
    }
}
