//! Passes over the programs that the command line does not ask for, before they cost a download or a build.

use payoff_model::sweep::Sweep;
use payoff_model::text::check_known;

pub struct Narrowing<'a> {
    /// With none, every workload is.
    wanted: &'a [String],
    passed_over: Vec<String>,
}

impl<'a> Narrowing<'a> {
    pub fn new(wanted: &'a [String]) -> Self {
        Self { wanted, passed_over: Vec::new() }
    }

    pub fn keeps(&mut self, name: &str) -> bool {
        let is_wanted = self.wanted.is_empty() || self.wanted.iter().any(|wanted| wanted == name);
        if !is_wanted {
            self.passed_over.push(name.to_owned());
        }
        is_wanted
    }

    /// Fails if a wanted name is no workload's.
    pub fn finish(self, sweep: &mut Sweep) -> Result<(), String> {
        for variant in &mut sweep.variants {
            variant.sources.retain(|workload, _| !self.passed_over.contains(workload));
        }
        let names = sweep.workloads.iter().map(|workload| &workload.name).chain(&self.passed_over);
        self.wanted.iter().try_for_each(|name| check_known("kernel", name, names.clone().map(String::as_str)))
    }
}
