//! A series in memory, which is tracked as the coordinator tracks one in Postgres.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use payoff_model::evidence::Evidence;
use payoff_model::history::{FailedRun, History, Line, Observation};
use payoff_model::param::Point;
use payoff_model::regression::Triage;

use super::super::{Decision, Filing};
use crate::types::rise::Case;

#[derive(Clone)]
pub struct Run {
    pub kernel: String,
    pub target: String,
    pub revision: usize,
    /// None if it failed.
    pub cost: Option<f64>,
}

pub struct Series {
    evidence: Evidence,
    lines: IndexMap<(String, String), (Vec<Observation>, Vec<FailedRun>)>,
    pub cases: Vec<Case>,
    /// Each entry with its regression's id.
    log: Vec<(i64, String)>,
    last_id: i64,
}

impl Series {
    pub fn new(evidence: Evidence) -> Self {
        Self { evidence, lines: IndexMap::new(), cases: Vec::new(), log: Vec::new(), last_id: 0 }
    }

    fn history(&self, index: usize) -> History {
        let ((kernel, target), (observations, failures)) = self.lines.get_index(index).unwrap();
        let line = Line {
            id: index.try_into().unwrap(),
            series: "s".into(),
            kernel: kernel.clone(),
            target: target.clone(),
            variant: "v".into(),
            params: Point::new(),
            evidence: self.evidence,
            metric: self.evidence.metric().into(),
        };
        let segments = payoff_stats::history::segments(observations, self.evidence.is_exact());
        History { line, segments, failures: failures.clone() }
    }

    fn save(&mut self, mut cases: Vec<Case>) {
        for (id, case) in (1..).zip(&mut cases) {
            case.id = Some(id);
            self.log.extend(case.news.drain(..).map(|(action, note)| (id, format!("{action}: {note}"))));
            for filed in case.rises.iter_mut().filter(|filed| filed.id.is_none()) {
                self.last_id += 1;
                filed.id = Some(self.last_id);
            }
        }
        self.cases = cases;
    }

    /// In one round of tracking.
    pub fn add(&mut self, runs: &[Run]) {
        let mut touched = BTreeSet::new();
        for Run { kernel, target, revision, cost } in runs {
            let line = self.lines.entry((kernel.clone(), target.clone()));
            touched.insert(line.index());
            let ((observations, failures), revision) = (line.or_default(), revision.to_string());
            match *cost {
                Some(value) => observations.push(Observation { revision, value, ..Observation::default() }),
                None => failures.push(FailedRun { comparison: 0, revision, message: "it crashed".into() }),
            }
        }
        let mut filing = Filing::new(self.cases.clone());
        filing.look_at(&Vec::from_iter(touched.into_iter().map(|index| self.history(index))));
        self.save(filing.finish());
    }

    pub fn add_lines(&mut self, lines: &[&str]) {
        let mut runs = Vec::new();
        for line in lines {
            let [kernel, target, costs] = Vec::from_iter(line.split(' '))[..] else { panic!("{line}") };
            runs.extend((1..).zip(costs.chars()).filter(|(_, cost)| *cost != '.').map(|(revision, cost)| {
                Run {
                    kernel: kernel.into(),
                    target: target.into(),
                    revision,
                    cost: cost.to_digit(10).map(f64::from),
                }
            }));
        }
        self.add(&runs);
    }

    pub fn case(&self, id: i64) -> &Case {
        &self.cases[id as usize - 1]
    }

    pub fn decide(&mut self, id: i64, decision: &Decision) -> anyhow::Result<()> {
        let mut cases = self.cases.clone();
        decision.apply_to(&mut cases[id as usize - 1])?;
        self.save(cases);
        Ok(())
    }

    /// With a reason, and a link that names the regression.
    pub fn set(&mut self, id: i64, state: Triage) {
        let (reason, bug) = (Some("seen".into()), Some(format!("bug {id}")));
        self.decide(id, &Decision { state: Some(state), reason, bug, lines_seen: None }).unwrap();
    }

    pub fn last_news(&self, id: i64) -> &str {
        &self.log.iter().rfind(|(of, _)| *of == id).unwrap().1
    }

    /// Those that are not closed.
    pub fn live(&self) -> Vec<&Case> {
        self.cases.iter().filter(|case| case.state() != Triage::Closed).collect()
    }
}

/// "1 open 2-3 of 2" for each regression: its id, its state, its range and its rises.
impl std::fmt::Display for Series {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let describe = |case: &Case| {
            let (from, to) = (&case.span.from.name, &case.span.to.name);
            format!("{} {} {from}-{to} of {}", case.id.unwrap(), case.state(), case.rises.len())
        };
        f.write_str(&Vec::from_iter(self.cases.iter().map(describe)).join(", "))
    }
}
