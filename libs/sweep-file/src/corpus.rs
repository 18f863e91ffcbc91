//! Turns the `corpus` key into workloads.

use payoff_corpus::CorpusProgram;
use payoff_host::home;
use payoff_model::problem::Problem;
use payoff_model::workload::Workload;

use crate::narrowing::Narrowing;
use crate::patterns::Patterns;

pub fn workloads(
    patterns: &[String],
    narrowing: &mut Narrowing<'_>,
    note: &dyn Fn(&str),
) -> Result<Vec<Workload>, Problem> {
    let mut programs = CorpusProgram::all();
    let names = Vec::from_iter(programs.iter().map(|program| program.name));
    let patterns = Patterns::among(patterns, "program of the corpus", &names)
        .map_err(|(index, why)| Problem::new(&[&"corpus", &index], why))?;
    programs.retain(|program| patterns.match_name(program.name) && narrowing.keeps(program.name));
    let workloads = programs.iter().map(|program| program.workload(&home::cache()?, note));
    workloads.collect::<anyhow::Result<_>>().map_err(|error| Problem::new(&[&"corpus"], format!("{error:#}")))
}
