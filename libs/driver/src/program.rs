//! A pasted `main`, which is run as a program.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use payoff_host::command::Tool;
use payoff_model::language::Language;

use crate::module::Module;
use crate::pasted::WHOLE_PROGRAM;
use crate::subject::Subject;
use crate::surroundings::{Habit, Surroundings};

/// A program that runs for longer is taken to be a benchmark, and to exit with 0.
const TRIAL_TIME: Duration = Duration::from_secs(2);

pub struct Program {
    /// For its source and its link.
    pub flags: Vec<String>,
    pub exit_status: u8,
    pub is_google_benchmark: bool,
    /// It reads the clock, so what it prints cannot be compared.
    pub ignores_stdout: bool,
    /// It has parameters, and fails without arguments.
    pub wants_arguments: bool,
    pub assumptions: Vec<String>,
}

pub fn is_google_benchmark(module: &Module<'_>) -> bool {
    module.ir.contains("@_ZN9benchmark5State")
}

/// How a build of the source at `-O1` exits, if that can be seen here and soon.
fn exit_status(
    subject: &Subject<'_>,
    ir: &str,
    source: &Path,
    flags: &[String],
    language: Language,
) -> Result<Option<u8>> {
    let (Ok(launcher), scratch) = (subject.trials.launcher(), tempfile::tempdir()?) else { return Ok(None) };
    if language == Language::Rust {
        return Ok(None);
    }
    let (cache, executable) = (payoff_host::home::cache()?, scratch.path().join("program"));
    let flags = [subject.flags, flags].concat();
    let object = payoff_toolchain::build::front_end::object(
        subject.toolchain,
        &flags,
        source,
        subject.target,
        scratch.path(),
        &cache,
    );
    let linked = object.and_then(|object| subject.linker(ir)?.arg(object).arg("-o").arg(&executable).run());
    if linked.is_err() {
        return Ok(None);
    }
    let words = [launcher, &[executable.display().to_string()]].concat();
    let tool =
        Tool::new(&words[0]).args(&words[1..]).within(scratch.path()).without_stdout().ending_descendants();
    Ok(tool.limited_to(TRIAL_TIME).run().err().and_then(|error| {
        error
            .to_string()
            .lines()
            .next()?
            .strip_prefix(&format!("{} exited with status ", Path::new(&words[0]).file_name()?.display()))?
            .parse()
            .ok()
    }))
}

impl Program {
    /// `flags` are those that the source needs.
    pub fn of(
        subject: &Subject<'_>,
        module: &Module<'_>,
        source: &Path,
        flags: &[String],
        language: Language,
    ) -> Result<Self> {
        let (is_google_benchmark, main) = (is_google_benchmark(module), module.functions.get("main"));
        let mut own = Vec::from_iter(
            std::fs::read_to_string(source)
                .is_ok_and(|text| text.contains(WHOLE_PROGRAM))
                .then(|| format!("-D{WHOLE_PROGRAM}")),
        );
        let mut assumptions = Vec::new();
        let status = if is_google_benchmark {
            own.extend(main.is_none().then(|| "-lbenchmark_main".into()));
            own.push("-lbenchmark".into());
            None
        } else {
            exit_status(subject, module.ir, source, &[flags, &own].concat(), language)?
        };
        let ignores_stdout =
            !is_google_benchmark && Surroundings::bare(module, "main").habits.contains(&Habit::ReadsTheClock);
        assumptions.push(match () {
            () if is_google_benchmark => {
                "it is a Google Benchmark program, and its own times are used".to_owned()
            }
            () if ignores_stdout => "it reads the clock, so what it prints is not compared".into(),
            () => "what it prints is compared".into(),
        });
        assumptions.extend(status.map(|status| format!("it must exit with {status}, as the baseline does")));
        assumptions
            .extend((!is_google_benchmark).then(|| "its cost includes the start of its process".into()));
        let wants_arguments = status.is_some() && main.is_some_and(|main| !main.parameters.is_empty());
        Ok(Self {
            flags: own,
            exit_status: status.unwrap_or(0),
            is_google_benchmark,
            ignores_stdout,
            wants_arguments,
            assumptions,
        })
    }
}
