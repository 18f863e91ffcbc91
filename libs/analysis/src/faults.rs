//! A sweep's wrong results and failures, with each cause told once.

use indexmap::{IndexMap, IndexSet};
use payoff_model::build::BuildOutcome;
use payoff_model::failure::{FailureKind, Fault, Side, Stage};
use payoff_model::finding::Verdict;
use payoff_model::report::{Comparison, Report};

const MOST_LINES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Miscompile,
    Build,
    Other,
}

/// One cause, and all that it struck.
pub struct Incident<'a> {
    pub severity: Severity,
    /// The first one's.
    pub fault: &'a Fault,
    /// The sides that are to blame, or the variants where neither side is.
    pub variants: IndexSet<&'a str>,
    pub kernels: IndexSet<&'a str>,
    pub targets: IndexSet<&'a str>,
    /// A sweep that only builds has none.
    pub comparisons: Vec<&'a Comparison>,
}

/// Whether a compiler's line reports an error, and is neither a warning nor a quoted line of the source.
fn is_an_error(line: &str) -> bool {
    let line = line.to_lowercase();
    line.split_once("error:")
        .is_some_and(|(before, _)| !before.contains("warning:") && !before.contains(" | "))
}

/// The lines that say what went wrong. Of a compiler's output, that is its first error and not the warnings before it.
pub fn cause(message: &str) -> Vec<&str> {
    let lines = Vec::from_iter(message.lines());
    let from = lines.iter().position(|line| is_an_error(line)).unwrap_or(0);
    let belongs = |line: &&&str| !line.contains("warning:") && !line.ends_with(" generated.");
    let rest = lines.iter().skip(from + 1).take_while(belongs);
    lines.get(from).into_iter().chain(rest).take(MOST_LINES).copied().collect()
}

#[derive(Default)]
struct Incidents<'a>(IndexMap<(Severity, [&'a str; 2], String), Incident<'a>>);

impl<'a> Incidents<'a> {
    fn add(
        &mut self,
        severity: Severity,
        fault: &'a Fault,
        [variant, kernel, target]: [&'a str; 3],
    ) -> &mut Incident<'a> {
        let first_line = || cause(&fault.message).first().copied().unwrap_or_default();
        // One fault differs in its values from point to point, and is still one fault.
        let key = match severity {
            Severity::Miscompile => (severity, [variant, kernel], fault.kind.to_string()),
            Severity::Build => (severity, ["", ""], first_line().to_owned()),
            Severity::Other => {
                (severity, ["", kernel], first_line().replace(|c: char| c.is_ascii_digit(), ""))
            }
        };
        let incident = self.0.entry(key).or_insert_with(|| {
            let (variants, kernels, targets, comparisons) = Default::default();
            Incident { severity, fault, variants, kernels, targets, comparisons }
        });
        incident.variants.insert(variant);
        incident.kernels.insert(kernel);
        incident.targets.insert(target);
        incident
    }
}

/// The gravest come first.
pub fn incidents(report: &Report) -> Vec<Incident<'_>> {
    let mut all = Incidents::default();
    for each in &report.comparisons {
        let Some(failure) = &each.finding.failure else { continue };
        let severity = match failure.stage {
            _ if each.finding.shows_a_miscompile() => Severity::Miscompile,
            Stage::Build => Severity::Build,
            Stage::Setup | Stage::Run | Stage::Evaluate | Stage::Import => Severity::Other,
        };
        let blamed = if failure.side == Some(Side::Baseline) { &each.baseline } else { &each.variant };
        all.add(severity, &failure.fault, [blamed, &each.kernel, &each.target]).comparisons.push(each);
    }
    for build in report.builds.iter().filter(|_| report.options.no_run) {
        if let BuildOutcome::Failed(fault) = &build.outcome {
            all.add(Severity::Build, fault, [&build.variant, &build.kernel, &build.target]);
        }
    }
    all.0.sort_by(|_, a, _, b| a.severity.cmp(&b.severity));
    all.0.into_values().collect()
}

/// What a variant did at these points, each of which shows a miscompile.
pub fn misbehaviour(miscompiles: &[&Comparison]) -> &'static str {
    let all_are = |kind| {
        miscompiles
            .iter()
            .all(|each| each.finding.failure.as_ref().is_some_and(|failure| failure.fault.kind == kind))
    };
    if miscompiles.iter().all(|each| each.finding.verdict == Verdict::Wrong) {
        "gives wrong results"
    } else if all_are(FailureKind::Crash) {
        "crashes"
    } else if all_are(FailureKind::Timeout) {
        "does not finish"
    } else {
        "gives wrong results or crashes"
    }
}

pub fn miscompiled_targets<'a>(report: &'a Report, variant: &str) -> Vec<&'a str> {
    let wrong =
        report.comparisons.iter().filter(|each| each.finding.shows_a_miscompile() && each.variant == variant);
    Vec::from_iter(IndexSet::<_>::from_iter(wrong.map(|each| each.target.as_str())))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_compilers_first_error_is_the_cause() {
        let output = "clang exited with status 1\nk.c:2:7: warning: unused: \"error: x\"\n    2 | puts(\"error: x\");\n\
                      k.c:6:3: error: use of undeclared identifier 'y'\n    6 | y++;\n1 warning and 1 error generated.";
        assert_eq!(
            super::cause(output),
            ["k.c:6:3: error: use of undeclared identifier 'y'", "    6 | y++;"]
        );
        assert_eq!(super::cause("it crashed\nat 0x10"), ["it crashed", "at 0x10"]);
        assert!(super::cause("").is_empty());
    }
}
