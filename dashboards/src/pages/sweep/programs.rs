//! For each variant and target: the programs that changed, what moved in them, and what the compiler did.

use std::collections::HashMap;

use maud::{Markup, html};
use payoff_analysis::causes::{self, Mover};
use payoff_analysis::compile_ratios::compile_ratios;
use payoff_analysis::group::{self, Group, subject};
use payoff_analysis::{changes, setup};
use payoff_model::build::Built;
use payoff_model::change::{CodeChange, FunctionCounts, OfBuild};
use payoff_model::finding::Verdict;
use payoff_model::report::{BuildIndex, Comparison, Report};

use super::context::SweepPage;
use crate::bars::Scale;
use crate::html;
use crate::pages::{breakdown, result, triggers};
use crate::plots::inline;
use crate::view::View;

const MOST_GROUPS: usize = 12;
/// The rows that are shown, and the most that are kept.
const ROWS: [usize; 2] = [30, 150];

/// The change in compile time and its interval, by target, variant and subject.
type CompileTimes<'a> = HashMap<([&'a str; 2], String), (String, String)>;

fn compile_times(report: &Report) -> CompileTimes<'_> {
    let times = compile_ratios(report).into_iter();
    let times = times.map(|(build, time)| {
        (([&*build.target, &build.variant], build.subject()), result::compile_time(time))
    });
    times.collect()
}

struct Tables<'a> {
    page: &'a SweepPage<'a>,
    builds: BuildIndex<'a>,
    times: CompileTimes<'a>,
    /// One for all the targets.
    scale: Scale,
}

impl<'a> Tables<'a> {
    fn compile_time(&self, group: &Group<'a>, subject: String) -> Markup {
        html! { @if !self.times.is_empty() { td.number {
            @match self.times.get(&([&*group.target.name, group.variant], subject)) {
                Some((change, interval)) => { (change) small { (interval) } }
                None => "–",
            }
        } } }
    }

    fn headings<'h>(&self, first: &[&'h str]) -> Vec<&'h str> {
        first.iter().copied().chain((!self.times.is_empty()).then_some(" compile time")).collect()
    }

    fn mover(&self, comparison: &Comparison, mover: &Mover<'_>) -> Markup {
        // The page's own report has no hot code, so only a link to a table is sure to lead somewhere.
        let part = if mover.chief_loop.is_some() { "loops" } else { "functions" };
        html! {
            a.symbol href=[self.page.details(comparison.id, part)] { (mover.function.name) }
            " " span.quiet { (changes::of_share(mover.of_the_program)) }
            small {
                @if let Some(chief) = mover.chief_loop { (breakdown::place(&chief.source)) " · " }
                @match mover.trigger() {
                    _ if !mover.function.cost.changed => "its code is unchanged",
                    Some(fired) => { (triggers::name(fired)) " " (format!("{:+}", causes::rise(fired))) }
                    None => "its code changed",
                }
            }
        }
    }

    fn program(&self, group: &Group<'a>, each: &'a Comparison) -> Markup {
        let (report, finding) = (self.page.report, &each.finding);
        let builds: [Option<&Built>; 2] =
            [&each.baseline, &each.variant].map(|side| self.builds.get(each, side));
        let point = report.origin.is_profile_guided().then_some(&each.params);
        html! { tr {
            td.wraps.program { a href=[self.page.link(each.id)] { strong { (subject(&each.kernel, &each.params)) } } small { (html::costs(each).unwrap_or_default()) } }
            td.number { (html::change(finding.speedup, finding.verdict)) }
            td.bar { (self.scale.bar(finding.speedup, finding.low.zip(finding.high), finding.verdict)) }
            td { (html::verdict_by(finding.verdict, each.evidence)) small { (html::interval(each).unwrap_or_default()) } }
            td.wraps.long { @if let Some(mover) = causes::movers(finding, report.options.margin).first() { (self.mover(each, mover)) } }
            td.number { (html::or_dash(builds[0].zip(builds[1]).map(|sides| result::size(sides.into())))) }
            (self.compile_time(group, subject(&each.kernel, point)))
        } }
    }

    fn programs(&self, group: &Group<'a>) -> Markup {
        let cost = format!(" {}", changes::cost_name(group.evidence()));
        let headings = self.headings(&["program", &cost, "", "verdict", "what moved most", " size"]);
        let unchanged = Vec::from_iter(
            group.comparisons.iter().filter(|each| each.finding.verdict == Verdict::Identical),
        );
        html! {
            (html::long_table(&headings, group.changed().into_iter().map(|each| self.program(group, each)), ROWS))
            @if !unchanged.is_empty() { p.quiet {
                "The same machine code, so not run: " (html::some_of(unchanged.iter().map(|each| html! { (subject(&each.kernel, &each.params)) }), 40)) "."
            } }
        }
    }

    /// The one that grew most comes first.
    fn sizes(&self, group: &Group<'a>) -> Markup {
        let mut changed = Vec::from_iter(
            group.code_changes.iter().copied().filter(|each| causes::changes_code(&each.what)),
        );
        changed.sort_by(|a, b| causes::growth(&b.what).total_cmp(&causes::growth(&a.what)));
        let row = |OfBuild { build, what }: &OfBuild<CodeChange>| {
            let FunctionCounts { changed, appeared, vanished, resized, same } = what.function_counts;
            let (name, differing) =
                (subject(&build.kernel, build.params.as_ref()), changed + appeared + vanished);
            html! { tr {
                td.wraps { (name) }
                td.number { strong { (changes::of_share(causes::growth(what) - 1.0)) } }
                td.number.quiet { (what.baseline_bytes) " → " (what.bytes) }
                td.number { (differing) " of " (differing + resized + same) }
                (self.compile_time(group, name.clone()))
            } }
        };
        let headings =
            self.headings(&[group::noun(self.page.report), " size", " bytes", " functions changed"]);
        html::long_table(&headings, changed.into_iter().map(row), ROWS)
    }
}

fn title(report: &Report, group: &Group<'_>) -> Markup {
    html! {
        (group.variant) " on "
        @if group.comparisons.is_empty() { (group.target.name) } @else { (setup::place(report, &group.comparisons)) " " (html::evidence(group.evidence())) }
    }
}

/// The table of programs, which only a sweep of programs has, and what the compiler did.
pub fn render(page: &SweepPage<'_>, groups: &[Group<'_>]) -> [Markup; 2] {
    let report = page.report;
    let scale = Scale::holding(report.comparisons.iter().filter_map(|each| each.finding.speedup));
    let tables = Tables { page, builds: BuildIndex::new(report), times: compile_times(report), scale };
    let ran_programs = group::has_programs(report) && !report.comparisons.is_empty();
    let shown = &groups[..groups.len().min(MOST_GROUPS)];
    let rest = html! { @if groups.len() > shown.len() {
        p.quiet { (groups.len() - shown.len()) " more variants and targets are left out. Each comparison's page has its own." }
    } };
    let programs = html! { @if ran_programs { section #programs {
        h2 { "Programs" }
        @for group in shown {
            @let view = View::default().with(&[("variant", group.variant), ("target", &group.target.name)]);
            @let picture = page.picture("programs", &view).filter(|_| !group.changed().is_empty());
            h3 { (inline::downloads(picture.as_deref())) (title(report, group)) }
            (tables.programs(group))
        }
        (rest)
    } } };
    let known = Vec::from_iter(shown.iter().filter(|group| !group.code_changes.is_empty()));
    let compiler = html! { @if !known.is_empty() { section #triggers {
        h2 { "Where it fires" }
        @for (index, group) in known.iter().enumerate() {
            details.card open[index == 0 && (ran_programs || report.options.no_run)] {
                summary { strong { (title(report, group)) } }
                (triggers::render(&group.triggers, &group.code_changes))
                @if !ran_programs { (tables.sizes(group)) }
            }
        }
        (rest)
    } } };
    [programs, compiler]
}
