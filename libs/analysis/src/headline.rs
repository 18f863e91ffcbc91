//! Says in a sentence what a variant does on a target. It claims nothing that a decided point contradicts.

use anyhow::Result;
use payoff_model::evidence::Evidence;
use payoff_model::figures;
use payoff_model::finding::Verdict;
use payoff_model::param::{self, Value};
use payoff_model::report::{Comparison, Report};
use payoff_model::text::count;
use serde::Serialize;

use crate::frame::{Frame, Key};
use crate::group::Group;
use crate::{faults, setup};

#[derive(Serialize)]
pub struct Headline<'a> {
    pub target: &'a str,
    pub variant: &'a str,
    pub evidence: Evidence,
    pub sentence: String,
    /// The comparison that most needs a look: a miscompile, the worst loss, or the best gain.
    pub telling: i64,
}

fn having<'a>(rows: &[&'a Comparison], verdict: Verdict) -> Vec<&'a Comparison> {
    rows.iter().copied().filter(|each| each.finding.verdict == verdict).collect()
}

fn miscompiles<'a>(rows: &[&'a Comparison]) -> Vec<&'a Comparison> {
    rows.iter().copied().filter(|each| each.finding.shows_a_miscompile()).collect()
}

fn preposition(noun: &str) -> &'static str {
    if noun == "point" { "at" } else { "in" }
}

/// The wins beyond the last point that is not one, going up a parameter (`sign` 1) or down it.
fn run_of_wins<'a>(rows: &[&'a Comparison], param: &str, sign: f64) -> Option<(usize, &'a Value)> {
    let place = |each: &Comparison| each.params.get(param)?.number().map(|number| number * sign);
    let decided = rows
        .iter()
        .filter(|each| matches!(each.finding.verdict, Verdict::Faster | Verdict::Slower | Verdict::Same));
    let placed: Vec<_> = decided.map(|&each| Some((place(each)?, each))).collect::<Option<_>>()?;
    let last_other = placed
        .iter()
        .filter(|(_, each)| each.finding.verdict != Verdict::Faster)
        .map(|(at, _)| *at)
        .reduce(f64::max)?;
    let wins: Vec<_> = placed.into_iter().filter(|(at, _)| *at > last_other).collect();
    let first = wins.iter().min_by(|a, b| a.0.total_cmp(&b.0))?.1;
    Some((wins.len(), &first.params[param]))
}

/// "from n=4", if one threshold holds most of the wins.
fn threshold(rows: &[&Comparison], wins: &[&Comparison]) -> Option<String> {
    let ways = wins[0].params.keys().flat_map(|param| [(param, -1.0, "up to"), (param, 1.0, "from")]);
    let runs = ways.filter_map(|(param, sign, word)| {
        let (length, value) = run_of_wins(rows, param, sign)?;
        Some((length, format!("{word} {param}={value}")))
    });
    let (length, words) =
        runs.max_by_key(|(length, _)| *length).filter(|(length, _)| 2 * length >= wins.len())?;
    Some(if length < wins.len() {
        format!("{words}, and at {}", count(wins.len() - length, "other point"))
    } else {
        words
    })
}

/// What a variant does at `place`, as the rest of a sentence. `noun` is what a row is.
fn claim(rows: &[&Comparison], place: &str, noun: &str) -> String {
    let (wins, failed) = (having(rows, Verdict::Faster), having(rows, Verdict::Failed).len());
    let share = |number: usize| format!("{} {number} of {}", preposition(noun), count(rows.len(), noun));
    let wrong = miscompiles(rows);
    if !wrong.is_empty() {
        return format!("{} on {place} {}", faults::misbehaviour(&wrong), share(wrong.len()));
    }
    let (pays, never_pays) = match rows[0].evidence {
        Evidence::Imported => return format!("recorded {} on {place}", count(rows.len(), "unpaired result")),
        Evidence::Counted => ("saves instructions", "saves no instructions"),
        Evidence::Modelled => ("is modelled to pay off", "is not modelled to pay off"),
        Evidence::Measured => ("pays off", "does not pay off"),
    };
    let ran = rows.len() - failed - having(rows, Verdict::Identical).len();
    match wins.len() {
        _ if ran == 0 && failed == 0 => format!("changes no code on {place}"),
        _ if ran == 0 => format!("has no result on {place}"),
        0 if failed + having(rows, Verdict::Inconclusive).len() == 0 => format!("{never_pays} on {place}"),
        0 => format!("shows no gain on {place}"),
        all if all == rows.len() => format!("{pays} on {place} {} every {noun}", preposition(noun)),
        // A point that failed may lie past any threshold.
        some if failed > 0 => format!("{pays} on {place} {}", share(some)),
        some => format!("{pays} on {place} {}", threshold(rows, &wins).unwrap_or_else(|| share(some))),
    }
}

fn describe(rows: &[&Comparison], place: &str) -> (String, i64) {
    let [wins, losses, undecided, identical, failed] =
        [Verdict::Faster, Verdict::Slower, Verdict::Inconclusive, Verdict::Identical, Verdict::Failed]
            .map(|verdict| having(rows, verdict));
    let has_one_kernel = rows.iter().all(|each| each.kernel == rows[0].kernel);
    let at = |each: &Comparison| match (has_one_kernel, param::describe(&each.params)) {
        (true, point) if point.is_empty() => String::new(),
        (true, point) => format!(" at {point}"),
        (false, point) => format!(" in {} {point}", each.kernel).trim_end().to_owned(),
    };
    let mut clauses = vec![format!("{} {}", rows[0].variant, claim(rows, place, "point"))];
    if let Some(first) = miscompiles(rows).first() {
        return (format!("{}; first{}", clauses[0], at(first)), first.id);
    }
    if !rows[0].evidence.is_paired() {
        clauses.extend((!failed.is_empty()).then(|| format!("{} failed", failed.len())));
        return (clauses.join("; "), rows[0].id);
    }
    let speedup = |each: &Comparison| each.finding.speedup.unwrap_or(1.0);
    let worst = losses.iter().min_by(|a, b| speedup(a).total_cmp(&speedup(b)));
    let best = wins.iter().max_by(|a, b| speedup(a).total_cmp(&speedup(b)));
    clauses.extend(
        worst.map(|each| format!("worst loss {}{}", figures::percent(1.0 / speedup(each) - 1.0), at(each))),
    );
    clauses.extend(best.map(|each| format!("best {}{}", figures::speedup(speedup(each)), at(each))));
    let unchanged = if identical.len() < rows.len() { identical.len() } else { 0 };
    for (number, what) in
        [(undecided.len(), "undecided"), (failed.len(), "failed"), (unchanged, "with unchanged code")]
    {
        clauses.extend((number > 0).then(|| format!("{} {what}", count(number, "point"))));
    }
    (clauses.join("; "), failed.first().or(worst).or(best).unwrap_or(&rows[0]).id)
}

/// The sentence that leads a page. It has no figures, since they stand beside it. `group` has comparisons.
pub fn conclusion(report: &Report, group: &Group<'_>) -> String {
    let (rows, variant, noun) = (&group.comparisons, group.variant, group.row_noun(report));
    let (place, losses, at) = (setup::place(report, rows), group.count(Verdict::Slower), preposition(noun));
    let loses = match group.evidence() {
        Evidence::Measured | Evidence::Imported => "loses",
        Evidence::Counted => "adds instructions",
        Evidence::Modelled => "is modelled to lose",
    };
    let sentence = format!("{variant} {}", claim(rows, &place, noun));
    match group.count(Verdict::Faster) {
        _ if losses == 0 || !miscompiles(rows).is_empty() => sentence,
        0 if losses == rows.len() => format!("{variant} {loses} on {place} {at} every {noun}"),
        0 => format!("{variant} {loses} on {place} {at} {losses} of {}", count(rows.len(), noun)),
        _ => format!("{sentence}, but {loses} {at} {}", count(losses, noun)),
    }
}

/// The comparison that most needs a look: a miscompile, a failure, the worst loss, or the best gain.
pub fn telling<'a>(group: &Group<'a>) -> Option<&'a Comparison> {
    let rows = &group.comparisons;
    let broken = miscompiles(rows).into_iter().chain(having(rows, Verdict::Failed));
    let extremes =
        [Verdict::Slower, Verdict::Faster].into_iter().filter_map(|verdict| Some(group.extreme(verdict)?.1));
    broken.chain(extremes).chain(rows.iter().copied()).next()
}

/// Miscompiles first.
pub fn headlines<'a>(report: &'a Report, frame: &Frame<'a>) -> Result<Vec<Headline<'a>>> {
    let mut groups = frame.grouped_rows(&[Key::Variant, Key::Target])?;
    groups.sort_by_key(|rows| miscompiles(rows).is_empty());
    let headline = |rows: &Vec<&'a Comparison>| {
        let (sentence, telling) = describe(rows, setup::native_core(report, rows).unwrap_or(&rows[0].target));
        Headline {
            target: &rows[0].target,
            variant: &rows[0].variant,
            evidence: rows[0].evidence,
            sentence,
            telling,
        }
    };
    Ok(groups.iter().map(headline).collect())
}

#[cfg(test)]
mod tests {
    use payoff_model::finding::Finding;

    use super::*;

    /// One letter for each of n = 1, 2, 3...
    fn check(evidence: Evidence, verdicts: &str, expected: &str) {
        let comparison = |(n, letter)| {
            let (verdict, speedup) = match letter {
                '+' => (Verdict::Faster, n as f64),
                '-' => (Verdict::Slower, 0.8),
                '=' => (Verdict::Same, 1.0),
                'i' => (Verdict::Identical, 1.0),
                'x' => (Verdict::Wrong, 1.0),
                'f' => (Verdict::Failed, 1.0),
                _ => (Verdict::Inconclusive, 0.5),
            };
            Comparison {
                id: n,
                kernel: "k".into(),
                target: "t".into(),
                baseline: "base".into(),
                variant: "v".into(),
                variant_params: [].into(),
                params: [("n".to_owned(), Value::Int(n))].into(),
                evidence,
                metric: String::new(),
                finding: Finding { speedup: Some(speedup), ..Finding::bare(verdict) },
                machine: None,
                samples: None,
            }
        };
        let rows: Vec<_> = (1..).zip(verdicts.chars()).map(comparison).collect();
        assert_eq!(describe(&Vec::from_iter(&rows), "t").0, expected);
    }

    #[test]
    fn a_threshold_is_claimed_only_where_no_point_contradicts_it() {
        let measured = |verdicts, expected| check(Evidence::Measured, verdicts, expected);
        measured(
            "-=?++",
            "v pays off on t from n=4; worst loss 25% at n=1; best 5.000x at n=5; 1 point undecided",
        );
        measured("?++=", "v pays off on t up to n=3; best 3.000x at n=3; 1 point undecided");
        measured("=+=++", "v pays off on t from n=4, and at 1 other point; best 5.000x at n=5");
        measured("=++=", "v pays off on t at 2 of 4 points; best 3.000x at n=3");
        measured("?+", "v pays off on t at 1 of 2 points; best 2.000x at n=2; 1 point undecided");
        measured("=+f", "v pays off on t at 1 of 3 points; best 2.000x at n=2; 1 point failed");
    }

    #[test]
    fn no_gain_is_not_a_shown_absence_of_one() {
        check(Evidence::Measured, "==", "v does not pay off on t");
        check(Evidence::Measured, "=?", "v shows no gain on t; 1 point undecided");
        check(Evidence::Measured, "ii", "v changes no code on t");
        check(Evidence::Measured, "ff", "v has no result on t; 2 points failed");
    }

    #[test]
    fn a_miscompile_or_a_count_is_never_called_a_payoff() {
        check(Evidence::Measured, "+x+", "v gives wrong results on t at 1 of 3 points; first at n=2");
        check(Evidence::Counted, "=+", "v saves instructions on t from n=2; best 2.000x at n=2");
    }
}
