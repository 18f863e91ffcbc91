//! Judges a recorded sweep by a set of rules. Only an interval that lies wholly on one side of a limit decides.

mod choice;
mod compile_time;
mod judgement;
mod points;
pub mod rules;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::SystemTime;

use anyhow::Result;
use payoff_model::failure::{Failure, FailureKind};
use payoff_model::figures::{self, change, percent};
use payoff_model::finding::{Finding, Verdict};
use payoff_model::note::{Note, Unchecked};
use payoff_model::param::{self};
use payoff_model::report::{Comparison, Report, State};
use payoff_model::text::count;
use payoff_model::workload::Outputs;

use self::compile_time::CompileTimes;
pub use self::judgement::{Check, GateRule, Judgement, Status, TopUp};
use self::rules::Rules;
use crate::frame::{Frame, Key};
use crate::summary::Grids;

/// Whether a figure between `low` and `high` is at least `limit`.
fn at_least(low: f64, high: f64, limit: f64) -> Status {
    match (low >= limit, high < limit) {
        (true, _) => Status::Pass,
        (_, true) => Status::Fail,
        _ => Status::Undecided,
    }
}

struct Judge<'a> {
    report: &'a Report,
    earlier_runs: HashMap<i64, Vec<&'a Comparison>>,
    compile_times: CompileTimes<'a>,
    rules: &'a Rules,
    now: SystemTime,
    checks: Vec<Check>,
    top_up: TopUp,
}

fn first_line(comparison: &Comparison) -> String {
    comparison.finding.failure.as_ref().map_or("", Failure::first_line).to_owned()
}

/// The outputs are checked before a figure is given or refused.
fn did_not_reach_its_check(comparison: &Comparison) -> bool {
    let Finding { speedup, failure, .. } = &comparison.finding;
    comparison.evidence.is_paired()
        && speedup.is_none()
        && failure.as_ref().is_none_or(|failure| failure.fault.kind != FailureKind::NoFigure)
}

/// How a result stands to a limit on its slowdown, and its cost in words. None if it has no figure.
fn against_limit(finding: &Finding, most: f64) -> Option<(Status, String)> {
    let (speedup, low, high) = (finding.speedup?, finding.low?, finding.high?);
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
    Some((status, format!("cost {}{interval}", change(1.0 / speedup))))
}

fn pair_name(comparison: &Comparison) -> String {
    format!("{} on {}", comparison.variant, comparison.target)
}

impl Judge<'_> {
    fn today(&self) -> String {
        humantime::format_rfc3339(self.now).to_string()[..10].to_owned()
    }

    fn is_stale(&self, comparison: &Comparison) -> bool {
        let started =
            humantime::parse_rfc3339(self.report.started_of(comparison)).unwrap_or(SystemTime::UNIX_EPOCH);
        self.rules.max_age.is_some_and(|most| self.now.duration_since(started).is_ok_and(|age| age > most))
    }

    fn ask_for(&mut self, comparison: &Comparison, distance: Option<f64>) {
        // Running a model again would not narrow its band.
        if distance.is_some() && comparison.evidence.is_exact() {
            return;
        }
        let Some(cell) = points::cell_of(self.report, comparison) else { return };
        let params = &comparison.params;
        self.top_up.points.insert((cell, param::describe(params)), params.clone());
        // Half the way to the limit, so that a new estimate may move and still be clear of it.
        let needed = distance.map(|distance| (distance.abs() / 2.0).clamp(0.0005, 0.01));
        self.top_up.precision = self.top_up.precision.into_iter().chain(needed).reduce(f64::min);
    }

    /// Returns the status after waivers.
    fn note(
        &mut self,
        rule: GateRule,
        comparison: &Comparison,
        mut status: Status,
        mut detail: String,
    ) -> Status {
        let today = self.today();
        let is_about_the_build = rule.is_about_the_build();
        let spans_points = is_about_the_build && !self.report.origin.is_profile_guided();
        let waiver =
            self.rules.waivers.iter().find(|waiver| {
                waiver.covers(comparison, spans_points) && waiver.expires.to_string() >= today
            });
        if let Some(waiver) = waiver.filter(|_| status != Status::Pass && rule.can_be_waived()) {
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

    /// Why nothing checked a result, unless the sweep says that there is nothing to check.
    fn unchecked(&self, comparison: &Comparison) -> Option<Unchecked> {
        let why = comparison.finding.notes.iter().find_map(|note| match note {
            Note::NothingChecked(why) => Some(*why),
            Note::Breakdown(_) | Note::CountDisagrees | Note::Other(_) => None,
        })?;
        let mut workloads = self.report.origin.plan().into_iter().flat_map(|plan| &plan.sweep.workloads);
        let is_declared =
            workloads.any(|workload| workload.name == comparison.kernel && workload.outputs == Outputs::None);
        (!is_declared).then_some(why)
    }

    /// A loss that an earlier run showed stands, until that run is stale.
    fn slowdown(&self, comparison: &Comparison, most: f64) -> Option<(Status, String)> {
        let earlier =
            self.earlier_runs.get(&comparison.id).into_iter().flatten().filter(|run| !self.is_stale(run));
        let loss = earlier
            .filter_map(|run| against_limit(&run.finding, most))
            .find(|(status, _)| *status == Status::Fail);
        match (against_limit(&comparison.finding, most)?, loss) {
            ((Status::Pass | Status::Undecided, now), Some((_, then))) => {
                Some((Status::Fail, format!("{then} in an earlier run, and now {now}")))
            }
            (newest, _) => Some(newest),
        }
    }

    fn point(&mut self, comparison: &Comparison) {
        let Some(speedup) = comparison.finding.speedup else {
            self.note(GateRule::Coverage, comparison, Status::Undecided, first_line(comparison));
            return self.ask_for(comparison, None);
        };
        if let Some(why) = self.unchecked(comparison) {
            let remedy = match why {
                Unchecked::NoOutputs => "give the driver a payoff_output, or the kernel",
                Unchecked::EmptyOutputs => "give one a length above zero, or the kernel",
                Unchecked::NothingFinite => "choose inputs that keep them finite, or give the kernel",
                Unchecked::OnlyExitStatus => "have it print or write a result that is compared, or give it",
            };
            let detail = format!("nothing checked its outputs; {remedy} outputs = \"none\"");
            self.note(GateRule::Coverage, comparison, Status::Undecided, detail);
        }
        if self.is_stale(comparison) {
            let detail = format!("its result is from {}", self.report.started_of(comparison));
            self.note(GateRule::MaxAge, comparison, Status::Undecided, detail);
            return self.ask_for(comparison, None);
        }
        let Some(most) = self.rules.max_slowdown else { return };
        if let Some((status, detail)) = self.slowdown(comparison, most)
            && self.note(GateRule::MaxSlowdown, comparison, status, detail) == Status::Undecided
        {
            self.ask_for(comparison, Some((speedup * (1.0 + most)).ln()));
        }
    }

    /// `served` are the points of one pair of builds, which top-ups may have made again.
    fn builds(&mut self, served: &[&Comparison]) {
        let report = self.report;
        // Builds that were timed, then the newest, and among equals the first point, which is the one that a top-up runs.
        let rank = |each: &Comparison| {
            let is_timed = report.builds_of(each)[1].is_some_and(|built| built.compile_time.is_some());
            Reverse((is_timed, report.top_up_of(each).map(|top_up| top_up.sweep)))
        };
        let Some(comparison) =
            served.iter().copied().min_by_key(|each| rank(each)).filter(|each| !self.is_stale(each))
        else {
            return;
        };
        let [Some(before), Some(after)] = report.builds_of(comparison) else { return };
        if let Some(most) = self.rules.max_code_growth {
            let status = if after.code_bytes as f64 <= before.code_bytes as f64 * (1.0 + most) {
                Status::Pass
            } else {
                Status::Fail
            };
            self.note(
                GateRule::MaxCodeGrowth,
                comparison,
                status,
                format!("{} to {} bytes", before.code_bytes, after.code_bytes),
            );
        }
        let Some(most) = self.rules.max_compile_time_growth else { return };
        let (status, detail) = match &after.compile_time {
            Some(time) => self.compile_times.against_limit(comparison, time, most),
            None => {
                (Status::Undecided, "its compile time was not measured; --time-builds does that".to_owned())
            }
        };
        if self.note(GateRule::MaxCompileTimeGrowth, comparison, status, detail) == Status::Undecided {
            self.ask_for(comparison, None);
        }
    }

    fn mean(&mut self, grids: &Grids<'_>, group: &[&Comparison], least: f64) {
        let Some(mean) = grids.mean(group) else { return };
        let mut status = at_least(mean.low, mean.high, 1.0 + least);
        if status == Status::Undecided {
            for comparison in
                group.iter().filter(|comparison| comparison.finding.low < comparison.finding.high)
            {
                self.ask_for(comparison, Some((mean.speedup / (1.0 + least)).ln()));
            }
        }
        // The points that are missing or stale have checks of their own, and could turn a failing mean.
        if status == Status::Fail
            && (mean.left_out > 0 || group.iter().any(|comparison| self.is_stale(comparison)))
        {
            status = Status::Undecided;
        }
        let detail = format!(
            "mean speedup {} ({}), where {} is needed",
            figures::speedup(mean.speedup),
            figures::interval(mean.low, mean.high),
            percent(least)
        );
        self.checks.push(Check {
            rule: GateRule::MinGain,
            subject: pair_name(group[0]),
            evidence: Some(mean.evidence),
            status,
            detail,
        });
    }

    fn choice(&mut self) {
        let (rules, report) = (self.rules, self.report);
        for ranking in report.rankings.iter().filter(|ranking| rules.accepts(ranking.evidence)) {
            for held in rules.variants.iter().filter_map(|variant| ranking.value(variant)) {
                let (status, detail) = choice::against_the_best(ranking, held, report.options.margin);
                let is_in_doubt = |each: &&Comparison| {
                    status == Status::Undecided
                        && each.target == ranking.target
                        && each.finding.low < each.finding.high
                        && (each.variant == held.variant
                            || ranking.best.iter().any(|best| best.variant == each.variant))
                };
                for comparison in report.comparisons.iter().filter(is_in_doubt) {
                    self.ask_for(comparison, Some(report.options.margin));
                }
                let (subject, evidence) =
                    (format!("{} on {}", held.variant, ranking.target), Some(ranking.evidence));
                self.checks.push(Check { rule: GateRule::Choice, subject, evidence, status, detail });
            }
        }
    }

    fn lacking(&mut self, subject: &str, detail: String) {
        self.checks.push(Check {
            rule: GateRule::Coverage,
            subject: subject.to_owned(),
            evidence: None,
            status: Status::Undecided,
            detail,
        });
    }

    fn coverage(&mut self, grids: &Grids<'_>, judged: &[&Comparison]) {
        let (rules, report) = (self.rules, self.report);
        for name in
            rules.targets.iter().filter(|name| !judged.iter().any(|comparison| comparison.target == **name))
        {
            self.lacking(
                name,
                match report.targets.iter().find(|target| target.name == *name) {
                    Some(target) if !rules.accepts(target.method.evidence()) => format!(
                        "its evidence is {}, which is not accepted; run it on hardware",
                        target.method.evidence()
                    ),
                    _ => "the sweep does not cover this target; add it, and run the sweep again".to_owned(),
                },
            );
        }
        for name in
            rules.variants.iter().filter(|name| !judged.iter().any(|comparison| comparison.variant == **name))
        {
            self.lacking(
                name,
                "the sweep has no accepted result for this variant; add it, and run the sweep again"
                    .to_owned(),
            );
        }

        if report.state != State::Finished
            && judged.iter().any(|comparison| grids.searched_param(comparison).is_some())
        {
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

fn notes(report: &Report, rules: &Rules, today: &str, passed_over: usize) -> Vec<String> {
    let expired = rules.waivers.iter().filter(|waiver| waiver.expires.to_string().as_str() < today);
    let mut notes: Vec<_> =
        expired.map(|waiver| format!("a waiver expired on {}: {}", waiver.expires, waiver.reason)).collect();
    let idle = rules
        .waivers
        .iter()
        .filter(|waiver| !report.comparisons.iter().any(|each| waiver.covers(each, false)));
    notes.extend(idle.map(|waiver| format!("a waiver names nothing in this sweep: {}", waiver.reason)));
    let rejected = report.merged.iter().map(|top_up| top_up.rejected).sum();
    for (number, what) in [
        (passed_over, "with other evidence: checked only for wrong results"),
        (rejected, "of a top-up ran other code, or had another compiler or core: not used"),
    ] {
        notes.extend((number > 0).then(|| format!("{} {what}", count(number, "comparison"))));
    }
    notes
}

/// `report` has its top-ups merged in.
pub fn judge(report: &Report, rules: &Rules, now: SystemTime) -> Result<Judgement> {
    let mut rules = rules.clone();
    if !rules.choice.is_empty() {
        rules.variants = choice::variants(report, &rules.choice);
    }
    let rules = &rules;
    let (mut points, earlier_runs, grids) =
        (points::all(report)?, points::earlier_runs(report)?, Grids::of(&report.origin));
    for point in &mut points {
        if let Some(earlier) = earlier_runs.get(&point.id) {
            point.finding = payoff_stats::reruns::widened(point.finding.clone(), earlier.len() + 1);
        }
    }
    let top_up = TopUp { times_builds: rules.max_compile_time_growth.is_some(), ..TopUp::default() };
    let mut judge = Judge {
        report,
        earlier_runs,
        compile_times: CompileTimes::of(report),
        rules,
        now,
        checks: Vec::new(),
        top_up,
    };
    for miscompiled in points.iter().filter(|each| each.finding.shows_a_miscompile()) {
        judge.note(GateRule::Correctness, miscompiled, Status::Fail, miscompiled.finding.error().to_owned());
    }
    let chosen = Frame::new(&points)?.filter(|each| {
        !each.finding.shows_a_miscompile()
            && (rules.variants.is_empty() || rules.variants.contains(&each.variant))
    })?;
    let judged = chosen.filter(|each| rules.accepts(each.evidence))?;
    // Other evidence is not judged, but the variant must have been shown to be right there too.
    let unchecked = chosen.filter(|each| !rules.accepts(each.evidence) && did_not_reach_its_check(each))?;
    for comparison in unchecked.rows()? {
        judge.point(comparison);
    }
    let rows = judged.rows()?;
    judge.coverage(&grids, &rows);
    for comparison in rows {
        judge.point(comparison);
    }
    let one_build = if report.origin.is_profile_guided() {
        &Key::IDENTITY[..]
    } else {
        &[Key::Target, Key::Kernel, Key::Variant]
    };
    for served in judged.grouped_rows(one_build)? {
        judge.builds(&served);
    }
    if let Some(least) = rules.min_gain {
        for group in judged.grouped_rows(&[Key::Variant, Key::Target])? {
            judge.mean(&grids, &group, least);
        }
    }
    if !rules.choice.is_empty() {
        judge.choice();
    }
    let notes = notes(report, rules, &judge.today(), chosen.len() - judged.len() - unchecked.len());
    let Judge { mut checks, top_up, .. } = judge;
    checks.sort_by_key(|check| Reverse(check.status));
    let worst = checks.first().map(|check| check.status);
    let status = worst.filter(|&status| status > Status::Waived).unwrap_or(Status::Pass);
    Ok(Judgement { sweep: report.sweep, status, rules: rules.describe(), checks, notes, top_up })
}
