//! Turns a line's observations into segments, levels and changes.

use indexmap::IndexMap;
use payoff_model::history::{Change, Level, Observation, Segment};
use payoff_model::revision::order_key;

use crate::change_points::{detect, doubtful, median, noise, stretches};
use crate::recovery::{Step, undoing_steps};

/// The least change that counts, as a log.
const MARGIN: f64 = 0.01;
/// With fewer revisions than this, their own intervals say more about the noise than their scatter does.
const SHORT: usize = 8;

/// Where a value is no longer within reach of the one that began its stretch.
fn shown_steps(logs: &[f64], reach: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut starts: Vec<usize> = Vec::new();
    for index in 1..logs.len() {
        let first = starts.last().copied().unwrap_or(0);
        if (logs[index] - logs[first]).abs() > MARGIN + reach(index) + reach(first) {
            starts.push(index);
        }
    }
    starts
}

/// Where new levels start, and the noise by which the detector may have misplaced them.
fn starts(levels: &[Level], logs: &[f64], is_exact: bool) -> (Vec<usize>, Option<f64>) {
    let reach = |index: usize| levels[index].reach.map_or(0.0, f64::ln);
    let starts = match levels[0].reach {
        _ if is_exact => return (shown_steps(logs, |_| 0.0), None),
        Some(_) if levels.len() < SHORT => return (shown_steps(logs, reach), None),
        Some(_) => {
            // The detector takes a lone first level for an outlier, but its own interval vouches for it.
            let mut starts = detect(logs, MARGIN);
            let next = starts.first().copied().unwrap_or(logs.len());
            let is_apart = |index: usize| (logs[index] - logs[0]).abs() > MARGIN + reach(index) + reach(0);
            if next > 2 && (1..next.min(SHORT)).all(is_apart) {
                starts.insert(0, 1);
            }
            starts
        }
        None => detect(logs, MARGIN),
    };
    let noise = (!starts.is_empty()).then(|| noise(logs, &starts, MARGIN));
    (starts, noise)
}

fn changes(levels: &[Level], codes: &[Option<&String>], is_exact: bool) -> Vec<Change> {
    let logs: Vec<_> = levels.iter().map(|level| level.value.ln()).collect();
    let (starts, noise) = starts(levels, &logs, is_exact);
    // Noise can put a step one revision off, so its neighbours' code is looked at too.
    let same_code = |start: usize| {
        let around = &codes[start.saturating_sub(2)..codes.len().min(start + 2)];
        around.iter().all(|code| code.is_some() && *code == around[0])
    };
    let stretches = stretches(&logs, &starts);
    let heights: Vec<_> = stretches.iter().map(|each| median(each.iter().copied())).collect();
    let step = |(pair, &start): (&[f64], &usize)| Step {
        before: pair[0],
        after: pair[1],
        same_code: same_code(start),
    };
    let steps: Vec<_> = heights.windows(2).zip(&starts).map(step).collect();
    let name = |index: usize| levels[index].revision.clone();
    let change = |(index, undone_by): (usize, Option<usize>)| {
        let (Step { before, after, same_code }, start) = (steps[index], starts[index]);
        let (earlier, later) = (stretches[index], stretches[index + 1]);
        let [back, forth] = noise.map_or([0, 0], |noise| {
            let backwards = Vec::from_iter(earlier.iter().rev().copied());
            [doubtful(&backwards, [before, after], noise), doubtful(later, [after, before], noise)]
        });
        let reach = match noise {
            Some(noise) => {
                (2.0 * noise * (1.0 / earlier.len() as f64 + 1.0 / later.len() as f64).sqrt()).exp()
            }
            None => levels[start - 1..=start].iter().filter_map(|level| level.reach).product(),
        };
        Change {
            from: name(start - 1),
            to: name(start),
            within: [name(start - 1 - back), name(start + forth)],
            before: before.exp(),
            after: after.exp(),
            reach,
            same_code,
            recovered: undone_by.map(|later| name(starts[later])),
        }
    };
    undoing_steps(&steps).into_iter().enumerate().map(change).collect()
}

/// `seen` is in the revisions' order.
fn segment(seen: &[(String, &Observation)], is_exact: bool) -> Segment {
    let anchors: Option<Vec<_>> = seen.iter().map(|(_, each)| each.anchor.as_ref()).collect();
    let anchors =
        anchors.filter(|anchors| !is_exact && anchors.iter().all(|anchor| anchor.code == anchors[0].code));
    let usual = anchors.map(|anchors| median(anchors.iter().map(|anchor| anchor.value)));
    let level = |runs: &[(String, &Observation)]| {
        let anchored = |each: &Observation| {
            each.anchor.as_ref().zip(usual).map(|(anchor, usual)| (usual / anchor.value, anchor.reach))
        };
        let latest = runs[runs.len() - 1].1;
        Level {
            revision: latest.revision.clone(),
            value: median(
                runs.iter().map(|(_, each)| each.value * anchored(each).map_or(1.0, |(scale, _)| scale)),
            ),
            reach: runs.iter().filter_map(|(_, each)| Some(anchored(each)?.1)).reduce(f64::max),
            comparison: latest.comparison,
        }
    };
    let revisions = || seen.chunk_by(|a, b| a.0 == b.0);
    let levels: Vec<_> = revisions().map(level).collect();
    let codes: Vec<_> = revisions().map(|runs| runs[runs.len() - 1].1.code.as_ref()).collect();
    Segment { anchored: usual.is_some(), changes: changes(&levels, &codes, is_exact), levels }
}

/// The order of arrival does not matter. An exact figure, such as a count, needs no second revision to confirm a step.
pub fn segments(observations: &[Observation], is_exact: bool) -> Vec<Segment> {
    let usable = observations.iter().filter(|each| each.value > 0.0);
    let mut ordered: Vec<_> = usable.map(|each| (order_key(&each.revision), each)).collect();
    ordered.sort_by(|a, b| (&a.0, a.1.comparison).cmp(&(&b.0, b.1.comparison)));
    let mut alike: IndexMap<&str, Vec<_>> = IndexMap::new();
    for (key, observation) in ordered {
        alike.entry(&observation.segment).or_default().push((key, observation));
    }
    alike.values().map(|seen| segment(seen, is_exact)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes_in(series: &[(f64, &str, usize)], reach: Option<f64>) -> Vec<Change> {
        let each: Vec<_> =
            series.iter().flat_map(|&(value, code, times)| vec![(value, code.to_owned()); times]).collect();
        let level = |(index, (value, _)): (usize, &(f64, String))| Level {
            revision: index.to_string(),
            value: value + (index % 3) as f64 / 10.0,
            reach,
            comparison: 0,
        };
        let levels: Vec<_> = each.iter().enumerate().map(level).collect();
        changes(&levels, &Vec::from_iter(each.iter().map(|(_, code)| Some(code))), false)
    }

    #[test]
    fn a_step_after_the_first_revision_stays_as_the_series_grows() {
        for later in 1..20 {
            let found = changes_in(&[(100.0, "a", 1), (150.0, "b", later)], Some(1.005));
            assert_eq!(Vec::from_iter(found.iter().map(|change| change.to.as_str())), ["1"], "{later}");
        }
    }

    #[test]
    fn only_new_code_undoes_a_regression() {
        let recovery = |code| {
            changes_in(&[(100.0, "a", 10), (110.0, "b", 10), (100.0, code, 10)], None)[0].recovered.clone()
        };
        assert_eq!((recovery("b"), recovery("c")), (None, Some("20".into())));
    }
}
