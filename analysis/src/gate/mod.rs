//! Judges a recorded sweep by a set of rules. Only an interval that lies wholly on one side of a limit decides.

mod records;
pub mod rules;

use std::time::SystemTime;

use indexmap::IndexMap;
use payoff_model::build::Built;
use payoff_model::figures::{self, change, percent};
use payoff_model::param::{self, Point};
use payoff_model::plan::{Cell, TIMED_BUILD_REPEATS};
use payoff_model::report::{Comparison, Report, State};
use payoff_model::run::Verdict;
use payoff_model::sweep::Evidence;
use payoff_model::text::count;
use serde::Serialize;

use self::records::{Record, records};
use self::rules::Rules;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Waived,
    Undecided,
    Fail,
}

#[derive(Serialize)]
pub struct Check {
    pub rule: &'static str,
    pub subject: String,
    pub evidence: Option<Evidence>,
    pub status: Status,
    pub detail: String,
}

/// What would settle the undecided checks.
#[derive(Default)]
pub struct TopUp {
    pub points: IndexMap<(Cell, String), Point>,
    pub precision: Option<f64>,
    pub times_builds: bool,
}

#[derive(Serialize)]
pub struct Judgement {
    pub sweep: i64,
    pub status: Status,
    pub rules: String,
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub top_up: TopUp,
}

/// Whether a figure between `low` and `high` is at least `limit`.
fn at_least(low: f64, high: f64, limit: f64) -> Status {
    match (low >= limit, high < limit) {
        (true, _) => Status::Pass,
        (_, true) => Status::Fail,
        _ => Status::Undecided,
    }
}

struct Judge<'a> {
    rules: &'a Rules,
    now: SystemTime,
    checks: Vec<Check>,
    top_up: TopUp,
}

fn pair_name(comparison: &Comparison) -> String {
    format!("{} on {}", comparison.variant, comparison.target)
}

impl Judge<'_> {
    fn today(&self) -> String {
        humantime::format_rfc3339(self.now).to_string()[..10].to_owned()
    }

    fn is_stale(&self, record: &Record<'_>) -> bool {
        self.rules
            .max_age
            .is_some_and(|most| self.now.duration_since(record.started()).is_ok_and(|age| age > most))
    }

    fn ask_for(&mut self, record: &Record<'_>, distance: Option<f64>) {
        let params = &record.comparison.params;
        self.top_up.points.insert((record.cell, param::describe(params)), params.clone());
        // Half the way to the limit, so that a new estimate may move and still be clear of it.
        let needed = distance.map(|distance| (distance.abs() / 2.0).clamp(0.0005, 0.01));
        self.top_up.precision = self.top_up.precision.into_iter().chain(needed).reduce(f64::min);
    }

    /// Returns the status after waivers.
    fn note(
        &mut self,
        rule: &'static str,
        record: &Record<'_>,
        mut status: Status,
        mut detail: String,
    ) -> Status {
        let (comparison, today) = (&record.comparison, self.today());
        let is_about_the_build = ["max_code_growth", "max_compile_time_growth"].contains(&rule);
        let spans_points = is_about_the_build && !record.report.plan.sweep.pgo;
        let waiver =
            self.rules.waivers.iter().find(|waiver| {
                waiver.covers(comparison, spans_points) && waiver.expires.to_string() >= today
            });
        if let Some(waiver) =
            waiver.filter(|_| status != Status::Pass && (is_about_the_build || rule == "max_slowdown"))
        {
            (status, detail) =
                (Status::Waived, format!("{detail}; waived until {}: {}", waiver.expires, waiver.reason));
        }
        let point = if spans_points { String::new() } else { param::describe(&comparison.params) };
        let subject =
            format!("{}: {} {point}", pair_name(comparison), comparison.kernel).trim_end().to_owned();
        self.checks.push(Check {
            rule,
            subject,
            evidence: Some(comparison.evidence).filter(|_| !is_about_the_build),
            status,
            detail,
        });
        status
    }

    fn point(&mut self, record: &Record<'_>) {
        let finding = &record.comparison.finding;
        let (rule, status, detail, distance) =
            match (finding.speedup.zip(finding.low).zip(finding.high), self.rules.max_slowdown) {
                (None, _) => (
                    "coverage",
                    Status::Undecided,
                    finding
                        .error
                        .as_deref()
                        .unwrap_or_default()
                        .lines()
                        .next()
                        .unwrap_or_default()
                        .to_owned(),
                    None,
                ),
                _ if self.is_stale(record) => (
                    "max_age",
                    Status::Undecided,
                    format!("its result is from {}", record.report.started),
                    None,
                ),
                (Some(((speedup, low), high)), Some(most)) => {
                    let status = match at_least(low, high, 1.0 / (1.0 + most)) {
                        // Among many points, one interval may miss by chance. A verdict allows for that.
                        Status::Fail if finding.verdict == Verdict::Inconclusive => Status::Undecided,
                        status => status,
                    };
                    let interval = if low < high {
                        format!(" ({} to {})", change(1.0 / high), change(1.0 / low))
                    } else {
                        String::new()
                    };
                    (
                        "max_slowdown",
                        status,
                        format!("cost {}{interval}", change(1.0 / speedup)),
                        Some((speedup * (1.0 + most)).ln()),
                    )
                }
                (Some(_), None) => return,
            };
        if self.note(rule, record, status, detail) == Status::Undecided {
            self.ask_for(record, distance);
        }
    }

    fn build(&mut self, record: &Record<'_>, [before, after]: [&Built; 2]) {
        if let Some(most) = self.rules.max_code_growth {
            let status = if after.code_bytes as f64 <= before.code_bytes as f64 * (1.0 + most) {
                Status::Pass
            } else {
                Status::Fail
            };
            self.note(
                "max_code_growth",
                record,
                status,
                format!("{} to {} bytes", before.code_bytes, after.code_bytes),
            );
        }
        let Some(most) = self.rules.max_compile_time_growth else { return };
        let range = |built: &Built| {
            let times = &built.compile_repeats_ns;
            Some((*times.iter().min()? as f64, *times.iter().max()? as f64))
                .filter(|_| times.len() >= TIMED_BUILD_REPEATS)
        };
        let (status, detail) = match range(before).zip(range(after)) {
            Some(((least, greatest), (new_least, new_greatest))) => (
                at_least(least / new_greatest, greatest / new_least, 1.0 / (1.0 + most)),
                format!(
                    "measured compile time {} to {}",
                    change(new_least / greatest),
                    change(new_greatest / least)
                ),
            ),
            None => {
                (Status::Undecided, "one compilation has no interval; --time-builds repeats it".to_owned())
            }
        };
        if self.note("max_compile_time_growth", record, status, detail) == Status::Undecided {
            self.ask_for(record, None);
        }
    }

    fn mean(&mut self, report: &Report, group: &[&Record<'_>], least: f64) {
        let comparisons: Vec<_> = group.iter().map(|record| record.comparison.clone()).collect();
        let Some(mean) = payoff_stats::summary::means(&report.plan.sweep, &comparisons).pop() else { return };
        let mut status = at_least(mean.low, mean.high, 1.0 + least);
        if status == Status::Undecided {
            for record in
                group.iter().filter(|record| record.comparison.finding.low < record.comparison.finding.high)
            {
                self.ask_for(record, Some((mean.speedup / (1.0 + least)).ln()));
            }
        }
        // The points that are missing or stale have checks of their own, and could turn a failing mean.
        if status == Status::Fail && (mean.left_out > 0 || group.iter().any(|record| self.is_stale(record))) {
            status = Status::Undecided;
        }
        let detail = format!(
            "mean speedup {} ({}), where {} is needed",
            figures::speedup(mean.speedup),
            figures::interval(mean.low, mean.high),
            percent(least)
        );
        self.checks.push(Check {
            rule: "min_gain",
            subject: pair_name(&comparisons[0]),
            evidence: Some(mean.evidence),
            status,
            detail,
        });
    }

    fn lacking(&mut self, subject: &str, detail: String) {
        self.checks.push(Check {
            rule: "coverage",
            subject: subject.to_owned(),
            evidence: None,
            status: Status::Undecided,
            detail,
        });
    }

    fn coverage(&mut self, report: &Report, judged: &[&Record<'_>]) {
        let (rules, sweep) = (self.rules, &report.plan.sweep);
        for name in rules
            .targets
            .iter()
            .filter(|name| !judged.iter().any(|record| record.comparison.target == **name))
        {
            self.lacking(
                name,
                match sweep.targets.iter().find(|target| target.name == *name) {
                    Some(target) if !rules.accepts(target.evidence) => format!(
                        "its evidence is {}, which is not accepted; run it on hardware",
                        target.evidence
                    ),
                    _ => "the sweep does not cover this target; add it, and run the sweep again".to_owned(),
                },
            );
        }
        for name in rules
            .variants
            .iter()
            .filter(|name| !judged.iter().any(|record| record.comparison.variant == **name))
        {
            self.lacking(
                name,
                "the sweep has no accepted result for this variant; add it, and run the sweep again"
                    .to_owned(),
            );
        }
        let is_searched = |each: &Comparison| {
            sweep.kernels.iter().any(|kernel| kernel.name == each.kernel && kernel.searched().is_some())
        };
        if report.state != State::Finished && judged.iter().any(|record| is_searched(&record.comparison)) {
            self.lacking(
                &report.name,
                format!(
                    "it is {}, so its search may have more points; `payoff retry` takes it up again",
                    report.state
                ),
            );
        }
        if judged.is_empty() {
            self.lacking(
                &report.name,
                "no target has accepted evidence; run it on hardware, or accept another kind with --evidence"
                    .to_owned(),
            );
        }
    }
}

pub fn judge(report: &Report, top_ups: &[Report], rules: &Rules, now: SystemTime) -> Judgement {
    let (records, strangers) = records(report, top_ups);
    let mut judge = Judge { rules, now, checks: Vec::new(), top_up: TopUp::default() };
    judge.top_up.times_builds = rules.max_compile_time_growth.is_some();
    let (wrong, rest): (Vec<_>, Vec<_>) =
        records.iter().partition(|record| record.comparison.finding.verdict == Verdict::Wrong);
    for record in wrong {
        judge.note(
            "correctness",
            record,
            Status::Fail,
            record.comparison.finding.error.clone().unwrap_or_default(),
        );
    }
    let chosen = rest
        .into_iter()
        .filter(|record| rules.variants.is_empty() || rules.variants.contains(&record.comparison.variant));
    let (judged, passed_over): (Vec<_>, Vec<_>) =
        chosen.partition(|record| rules.accepts(record.comparison.evidence));
    judge.coverage(report, &judged);
    let (mut pairs, mut builds) = (IndexMap::<_, Vec<_>>::new(), IndexMap::<_, &Record<'_>>::new());
    for &record in &judged {
        judge.point(record);
        pairs.entry((record.cell.variant, record.cell.target)).or_default().push(record);
        // The newest builds, and among equals the first point, which is the one that a top-up runs.
        let timed = |record: &Record<'_>| (record.report.options.time_builds, record.report.sweep);
        builds
            .entry(record.cell)
            .and_modify(|kept| {
                if timed(record) > timed(kept) {
                    *kept = record;
                }
            })
            .or_insert(record);
    }
    for record in builds.into_values() {
        if let ([Some(before), Some(after)], false) =
            (record.report.builds_of(&record.comparison), judge.is_stale(record))
        {
            judge.build(record, [before, after]);
        }
    }
    for (group, least) in pairs.values().filter_map(|group| Some((group, rules.min_gain?))) {
        judge.mean(report, group, least);
    }

    let expired = rules.waivers.iter().filter(|waiver| waiver.expires.to_string() < judge.today());
    let mut notes: Vec<_> =
        expired.map(|waiver| format!("a waiver expired on {}: {}", waiver.expires, waiver.reason)).collect();
    let idle = rules
        .waivers
        .iter()
        .filter(|waiver| !report.comparisons.iter().any(|each| waiver.covers(each, false)));
    notes.extend(idle.map(|waiver| format!("a waiver names nothing in this sweep: {}", waiver.reason)));
    notes.extend((!passed_over.is_empty()).then(|| {
        format!(
            "{} with other evidence: checked only for wrong results",
            count(passed_over.len(), "comparison")
        )
    }));
    notes.extend((strangers > 0).then(|| {
        format!(
            "{} of a top-up ran other code, or had another compiler or core: not used",
            count(strangers, "comparison")
        )
    }));
    let Judge { mut checks, top_up, .. } = judge;
    checks.sort_by_key(|check| std::cmp::Reverse(check.status));
    let status = checks
        .first()
        .map(|check| check.status)
        .filter(|&status| status > Status::Waived)
        .unwrap_or(Status::Pass);
    Judgement { sweep: report.sweep, status, rules: rules.describe(), checks, notes, top_up }
}
