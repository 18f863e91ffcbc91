//! A sweep's results for people: a table for each target, with what must be known to read it.

use indexmap::{IndexMap, IndexSet};
use payoff_analysis::ranking::telling_groups;
use payoff_analysis::{changes, setup};
use payoff_model::build::BuildOutcome;
use payoff_model::evidence::Evidence;
use payoff_model::finding::{Finding, Verdict};
use payoff_model::note::Note;
use payoff_model::report::{Comparison, Crossover, Mean, Report, Search, State};
use payoff_model::target::RecordedTarget;
use payoff_model::text::count;
use payoff_model::{figures, param};

use super::document::{Block, Document, Table, Text};
use super::{breakdown, group, ranking, rewritten, triggers};

pub fn heading(report: &Report, target: &RecordedTarget, comparisons: &[&Comparison]) -> Text {
    let vectors = target.vector_length().map(|bits| format!(", {bits}-bit vectors")).unwrap_or_default();
    let places = setup::instruments(report, comparisons);
    let what = target.method.evidence().describe();
    let heading = Text::code(&target.name) + format!(" ({}{vectors}): {what}", target.arch);
    places.into_iter().fold(heading, |heading, place| heading + "; " + Text::code(place))
}

fn table(evidence: Evidence, comparisons: &[&Comparison]) -> Table {
    let is_noisy = evidence.is_measured();
    let mut header = vec!["kernel", "point", "variant", "before", "after", "speedup"];
    let has_intervals = is_noisy || comparisons.iter().any(|each| each.finding.interval().is_some());
    header.extend(has_intervals.then(|| evidence.interval_name()));
    header.extend(is_noisy.then_some("by placement"));
    header.push("verdict");
    let mut table = Table::new(&header, &[3, 4, 5]);
    for comparison in comparisons {
        let finding = &comparison.finding;
        let ran = finding.value.is_some();
        let cell = |figure: Option<String>| Text::from(figure.filter(|_| ran).unwrap_or_else(|| "-".into()));
        let mut row = vec![
            Text::code(&comparison.kernel),
            Text::code(param::describe(&comparison.params)),
            Text::code(&comparison.variant),
            cell(finding.baseline_value.map(|value| figures::cost(value, &comparison.metric))),
            cell(finding.value.map(|value| figures::cost(value, &comparison.metric))),
            cell(finding.speedup.map(figures::speedup)),
        ];
        if has_intervals {
            row.push(cell(finding.low.zip(finding.high).map(|(low, high)| figures::interval(low, high))));
        }
        if is_noisy {
            row.push(cell(
                finding.placement.map(|spread| format!("{:.2} to {:.2}", spread.least, spread.most)),
            ));
        }
        row.push(format!("{}{}", finding.verdict, verdict_mark(finding)).into());
        table.push(row);
    }
    table
}

fn imported(comparisons: &[&Comparison]) -> Table {
    let mut table = Table::new(&["test", "metric", "median", "runs", "verdict"], &[2, 3]);
    for Comparison { kernel, metric, finding, .. } in comparisons {
        let median = finding.value.map_or("-".to_owned(), |value| figures::cost(value, metric));
        let figures = [median, finding.runs.len().to_string(), finding.verdict.to_string()];
        table.push([Text::code(kernel), Text::code(metric)].into_iter().chain(figures.map(Text::from)));
    }
    table
}

fn mean(mean: &Mean) -> Text {
    let interval = if mean.evidence.is_measured() || mean.low < mean.high {
        format!(" ({})", figures::interval(mean.low, mean.high))
    } else {
        String::new()
    };
    let left_out = if mean.left_out > 0 {
        format!(", leaving out {} wrong or failed", mean.left_out)
    } else {
        String::new()
    };
    let figure = format!(
        ": {}{interval} over {}{left_out}",
        figures::speedup(mean.speedup),
        count(mean.comparisons, "comparison")
    );
    Text::from("geometric mean of ") + Text::code(&mean.variant) + figure
}

fn search(search: &Search, evidence: Evidence) -> Text {
    let mut text = Text::code(&search.variant)
        + " on "
        + Text::code(format!("{} {}", search.kernel, param::describe(&search.fixed)).trim_end());
    if search.crossovers.is_empty() {
        text = text + ": no flip found along " + Text::code(&search.param);
    }
    for (index, crossover @ Crossover { low, high, .. }) in search.crossovers.iter().enumerate() {
        let lead =
            format!("{}{} from ", if index == 0 { ": " } else { "; " }, changes::flip(crossover, evidence));
        text = text + lead + Text::code(&search.param) + format!(" between {low} and {high}");
    }
    text + format!(" ({})", count(search.points, "point"))
}

/// The transforms that were asked for and changed nothing.
fn idle_transforms(report: &Report, target: &RecordedTarget) -> Vec<Text> {
    let mut kernels: IndexMap<(&String, &String), Vec<String>> = IndexMap::new();
    for build in report.builds.iter().filter(|build| build.target == target.name) {
        let BuildOutcome::Built(built) = &build.outcome else { continue };
        for transform in built.transforms.iter().filter(|transform| transform.fired == 0) {
            let why = if transform.declined.is_empty() {
                "no candidate".to_owned()
            } else {
                transform.declined.join(", ")
            };
            kernels
                .entry((&transform.name, &build.variant))
                .or_default()
                .push(format!("{} ({why})", build.subject()));
        }
    }
    let note = |((transform, variant), kernels): ((&String, &String), Vec<String>)| {
        Text::code(transform)
            + " did not fire in "
            + Text::code(variant)
            + " on "
            + Text::code(kernels.join(", "))
    };
    kernels.into_iter().map(note).collect()
}

/// It follows a verdict, and [`caveats`] explains it.
pub fn verdict_mark(finding: &Finding) -> &'static str {
    if finding.sign_depends_on_placement() {
        " (!)"
    } else if finding.notes.contains(&Note::CountDisagrees) {
        " (count disagrees)"
    } else {
        ""
    }
}

pub fn caveats(comparisons: &[&Comparison]) -> Vec<Text> {
    let findings = || comparisons.iter().map(|each| &each.finding);
    let mut notes: Vec<Text> = Vec::new();
    if findings().any(Finding::sign_depends_on_placement) {
        notes.push(
            "(!) the sign depends on where the code lands: one build may show a win and the next a loss"
                .into(),
        );
    }
    let undecided =
        || findings().filter(|finding| finding.verdict == Verdict::Inconclusive && finding.speedup.is_some());
    if undecided().any(|finding| finding.model.is_some()) {
        notes
            .push("inconclusive: the model's error band holds 1, so only the real core can settle it".into());
    }
    if undecided().any(|finding| finding.model.is_none()) {
        notes.push(
            "inconclusive: neither sameness nor a change that stands out among so many comparisons was shown; a larger --budget may settle it".into(),
        );
    }
    let modelled = || findings().filter(|finding| finding.model.is_some());
    if modelled().any(|finding| finding.interval().is_some()) {
        notes.push("the model sees no cache miss and no placement, so its sign can be wrong".into());
    }
    // Stored results and released agents have the first model, which gave no band.
    if modelled().any(|finding| finding.interval().is_none()) {
        notes.push("the model sees no cache miss, mispredicted branch or dependency through memory, so its sign can be wrong".into());
    }
    let mut kernels_by_note: IndexMap<&Note, IndexSet<&str>> = IndexMap::new();
    for comparison in comparisons {
        for note in &comparison.finding.notes {
            kernels_by_note.entry(note).or_default().insert(&comparison.kernel);
        }
    }
    notes.extend(kernels_by_note.into_iter().map(|(note, kernels)| listed(kernels) + format!(": {note}")));
    notes
}

fn listed(names: IndexSet<&str>) -> Text {
    Text::code(Vec::from_iter(names).join(", "))
}

fn missing_counters(comparisons: &[&Comparison]) -> Vec<Text> {
    let mut events_by_reason: IndexMap<&String, IndexSet<&str>> = IndexMap::new();
    for (event, reason) in comparisons.iter().flat_map(|each| &each.finding.missing_counters) {
        events_by_reason.entry(reason).or_default().insert(event);
    }
    let note = |(reason, events)| Text::from("no count of ") + listed(events) + format!(": {reason}");
    events_by_reason.into_iter().map(note).collect()
}

/// Where each variant fires in a sweep's programs, and what that costs. A kernel's listings tell that.
fn explanations(report: &Report) -> Vec<Block> {
    const ROWS: usize = 10;
    let (mut blocks, noun, has_run) = (Vec::new(), group::noun(report), !report.comparisons.is_empty());
    for group in telling_groups(report).iter().filter(|_| group::has_programs(report) || !has_run) {
        let mut tables = vec![("code size", triggers::sizes(group, noun))];
        tables.push(("where it fires", triggers::totals(group).first(ROWS)));
        if !has_run {
            tables.push(("the lines where it fires", triggers::sites(group, noun).first(2 * ROWS)));
            tables.push(("changed functions", triggers::functions(group, noun).first(ROWS)));
        }
        tables
            .push(("where the cost moved", breakdown::explanation(group, report.options.margin).first(ROWS)));
        tables.push(("rewritten loops, each by itself", rewritten::loops(group).first(2 * ROWS)));
        tables.push(("rewritten loops, added up", rewritten::sums(group)));
        let name = Text::code(group.variant) + " on " + Text::code(&group.target.name);
        if !has_run && tables.iter().all(|(_, table)| table.is_empty()) {
            blocks.push(Block::Note(name.clone() + ": no function's code and no trigger's count differs"));
        }
        for (title, table) in tables.into_iter().filter(|(_, table)| !table.is_empty()) {
            blocks.extend([Block::Heading(name.clone() + format!(": {title}")), Block::Table(table)]);
        }
        blocks.extend(triggers::caveat(group).map(Block::Note));
        blocks.extend(rewritten::caveat(report, group));
    }
    blocks
}

fn with_reproducer(finding: &Finding) -> String {
    let command = finding.failure.as_ref().and_then(|failure| failure.fault.reproduce.as_ref());
    finding.error().to_owned() + &command.map(|command| format!("\nreproduce: {command}")).unwrap_or_default()
}

/// A sweep that runs nothing has no comparison to tell of them.
fn failed_builds(report: &Report) -> Vec<Block> {
    let failed = report.builds.iter().filter(|_| report.options.no_run).filter_map(|build| {
        let BuildOutcome::Failed(fault) = &build.outcome else { return None };
        let what = Text::from("failed to build: ")
            + Text::code(&build.variant)
            + " on "
            + Text::code(build.subject());
        Some([
            Block::Note(what + ", target " + Text::code(&build.target)),
            Block::Verbatim(fault.message.clone()),
        ])
    });
    failed.flatten().collect()
}

/// Each distinct wrong result or failure, once.
pub fn problems(report: &Report, explain: fn(&Finding) -> String) -> Vec<Block> {
    let mut groups: IndexMap<_, Vec<&Comparison>> = IndexMap::new();
    for each in report.comparisons.iter().filter(|each| each.finding.verdict.is_broken()) {
        // One miscompile differs in its values from point to point, and is still one miscompile.
        let cause = Some(each.finding.error()).filter(|_| each.finding.verdict == Verdict::Failed);
        groups.entry((&each.target, &each.kernel, &each.variant, cause)).or_default().push(each);
    }
    groups.sort_by_cached_key(|(.., cause), _| cause.is_some());
    let mut blocks = Vec::from_iter((!groups.is_empty()).then(|| Block::Heading("wrong or failed".into())));
    for group in groups.values() {
        let (first, finding) = (group[0], &group[0].finding);
        let others = if group.len() > 1 {
            format!(" (and {})", count(group.len() - 1, "more point"))
        } else {
            String::new()
        };
        let place = format!("{} {}", first.kernel, param::describe(&first.params));
        let what = Text::from(format!("{}: ", finding.verdict))
            + Text::code(&first.variant)
            + " on "
            + Text::code(place.trim_end());
        blocks.push(Block::Note(what + others + ", target " + Text::code(&first.target)));
        blocks.push(Block::Verbatim(explain(finding)));
    }
    blocks.extend(failed_builds(report));
    blocks
}

pub fn describe(report: &Report) -> Document {
    let mut title = Text::from(format!("sweep {}: ", report.sweep)) + Text::code(&report.name);
    if let Some(first) = report.comparisons.first().filter(|first| first.evidence.is_paired()) {
        title = title + ", against " + Text::code(&first.baseline);
    }
    if report.origin.is_profile_guided() {
        title = title + ", both with a profile of each point";
    }
    if report.state != State::Finished {
        title = title
            + format!(" ({}; {} without a result)", report.state, count(report.unfinished, "comparison"));
    }
    let mut blocks = vec![Block::Title(title)];
    blocks.extend(
        report.waiting.iter().map(|obstacle| Block::Note(Text::from("waiting: ") + Text::code(obstacle))),
    );
    for target in &report.targets {
        let comparisons: Vec<_> =
            report.comparisons.iter().filter(|each| each.target == target.name).collect();
        if comparisons.is_empty() {
            continue;
        }
        let evidence = target.method.evidence();
        blocks.push(Block::Heading(heading(report, target, &comparisons)));
        blocks.push(Block::Table(if evidence.is_paired() {
            table(evidence, &comparisons)
        } else {
            imported(&comparisons)
        }));
        let means = report.means.iter().filter(|each| each.target == target.name).map(mean);
        let searches = report
            .searches
            .iter()
            .filter(|each| each.target == target.name)
            .map(|each| search(each, evidence));
        blocks.extend(
            means
                .chain(searches)
                .chain(idle_transforms(report, target))
                .chain(caveats(&comparisons))
                .chain(missing_counters(&comparisons))
                .map(Block::Note),
        );
    }
    blocks.extend(setup::counted_policies(report).into_iter().map(|caution| Block::Note(caution.into())));
    blocks.extend(explanations(report));
    for each in &report.rankings {
        blocks.push(Block::Heading(ranking::headline(each)));
        blocks.extend(ranking::describe(each));
    }
    blocks.extend(problems(report, with_reproducer));
    Document(blocks)
}

#[cfg(test)]
mod tests {
    use payoff_model::failure::Side;
    use payoff_testkit::ReportBuilder;
    use payoff_testkit::findings::{counted, crashed, measured, wrong};

    use crate::args::common::Format;

    #[test]
    fn each_target_has_its_own_table_and_each_failure_is_told_once() {
        let sweep = ReportBuilder::new(1).points([measured(0.8, 0.01), measured(1.05, 0.1), wrong()]);
        let sweep =
            sweep.target("rvv-256").points([counted(2.0), crashed(Side::Variant), crashed(Side::Variant)]);
        let report = payoff_analysis::summary::summarized(sweep.build()).unwrap();
        insta::assert_snapshot!(super::describe(&report).render(Format::Table).unwrap());
    }
}
