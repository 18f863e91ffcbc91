//! From two compilers and a pasted file, the corpus or a project to a sweep, and its verdicts.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use payoff_driver::settings::InputSettings;
use payoff_driver::{Draft, Keeping, Trials};
use payoff_host::machine::host_arch;
use payoff_model::param::Axis;
use payoff_model::program::filled;
use payoff_model::report::Report;
use payoff_model::target::Target;
use payoff_model::text::shell_line;
use payoff_sweep_file::load::LoadedSweep;
use payoff_sweep_file::syntax::SweepFile;

use super::{run, submit};
use crate::args::compare::{CompareArgs, Function, Subject, SubjectArgs};
use crate::args::sides::Sides;
use crate::args::typed;

fn trials(target: &Target, args: &CompareArgs) -> Result<Trials> {
    Ok(match () {
        () if args.running.dry_run && !args.save => Trials::Needless,
        () if args.judging.options().no_run => Trials::Impossible,
        () if target.method.has_real_core() && target.arch == host_arch()? => Trials::Under(Vec::new()),
        () => payoff_agent::run::emulator_words(target).map_or(Trials::Impossible, Trials::Under),
    })
}

fn draft_for_file(function: &Function, sides: &mut Sides, args: &CompareArgs) -> Result<Draft> {
    let ([base, head], [target, other_targets @ ..]) = (&sides.variants[..], &sides.targets[..]) else {
        bail!("a comparison has two sides and a target");
    };
    let trials = trials(target, args)?;
    // The inputs are chosen once, so one value stands for all.
    let last = |axis: &Axis| match axis {
        Axis::Search(range) => Some(range.to.clone()),
        listed => listed.first_values().pop(),
    };
    let values = head.params.iter().filter_map(|(name, axis)| Some((name.clone(), last(axis)?))).collect();
    let head_flags = Vec::from_iter(head.flags.iter().map(|flag| filled(flag, &values)));
    let subject = payoff_driver::Subject {
        file: &function.file,
        function: function.name.as_deref(),
        toolchain: base.toolchain.as_deref(),
        flags: &base.flags,
        head_toolchain: head.toolchain.as_deref(),
        head_flags: &head_flags,
        target,
        other_targets,
        trials: &trials,
    };
    let settings = InputSettings { tolerance: function.tolerance, ..function.inputs.clone() };
    let workloads = payoff_driver::workloads(&subject, &settings)?;
    eprint!("{}", workloads.explanation(&function.file));
    for variant in &mut sides.variants {
        variant.flags.extend_from_slice(&workloads.flags);
    }
    workloads.into_draft(&function.file, if args.save { Keeping::Here } else { Keeping::InTheCache })
}

fn draft(subject: Subject, sides: &mut Sides, args: &CompareArgs) -> Result<Draft> {
    Ok(Draft::of(match subject {
        Subject::Function(function) => return draft_for_file(&function, sides, args),
        Subject::Corpus(corpus) => SweepFile { name: "corpus".into(), corpus, ..SweepFile::default() },
        Subject::Project(program) => {
            SweepFile { name: program.name.clone(), program: vec![*program], ..SweepFile::default() }
        }
    }))
}

/// Writes all the files or none, and never over the user's own. The first is the sweep's.
fn save(files: &[(PathBuf, String)]) -> Result<()> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        bail!("{} already exists, so nothing was written", taken.display());
    }
    files.iter().try_for_each(|(path, text)| payoff_host::whole_file::write(path, text))?;
    let names = Vec::from_iter(files.iter().map(|(path, _)| path.display().to_string()));
    let them = if names.len() > 1 { "them" } else { "it" };
    eprintln!("wrote {}; `payoff run {}` runs {them}\n", names.join(" and "), shell_line(&names[..1]));
    Ok(())
}

fn explain_overruns(report: &Report) {
    for (function, name) in payoff_driver::overrun_arrays(report) {
        eprintln!(
            "\n{function} strays outside `{name}`: give its length with --length '{name}=...', or its indices with --range"
        );
    }
}

/// The words that start it again in this folder, and those that only narrow it.
fn command(args: &CompareArgs) -> (Vec<String>, Vec<String>) {
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|&word| word.to_owned()));
    let (mut narrowing, subject): (Vec<_>, _) =
        typed::words::<CompareArgs, SubjectArgs>().into_iter().partition(|word| typed::narrows(word));
    if args.sides.targets != ["native"] {
        narrowing.extend(args.sides.targets.iter().map(|name| format!("--target={name}")));
    }
    let mut command = [
        words(&["payoff", "compare"]),
        subject,
        words(&["--base", &args.sides.base, "--head", &args.sides.head]),
    ]
    .concat();
    command.extend(args.sides.vary.iter().map(|(name, values)| format!("--vary={name}={values}")));
    command.extend(args.pgo.then(|| "--pgo".to_owned()));
    command.extend(args.submit.then(|| "--submit".to_owned()));
    (command, narrowing)
}

/// A command's first words, for a title.
fn abridged(command: &str) -> String {
    const MOST_BYTES: usize = 80;
    let cut =
        command[..command.floor_char_boundary(MOST_BYTES)].rfind(' ').filter(|_| command.len() > MOST_BYTES);
    cut.map_or_else(|| command.to_owned(), |end| format!("{} ...", &command[..end]))
}

pub async fn compare(args: CompareArgs) -> Result<ExitCode> {
    ensure!(args.submit || !args.sending.names_a_farm(), "--url, --priority and --build go with --submit");
    let farm = args.submit.then(|| args.sending.client()).transpose()?;
    let mut sides = args.sides.read(args.subject.file.as_deref())?;
    let subject = args.subject.clone().subject()?;
    let mut options = args.judging.options();
    options.estimate_compile_time |=
        matches!(subject, Subject::Corpus(_)) && !options.no_run && !options.time_builds;
    let Draft { file, stem, companions } = draft(subject, &mut sides, &args)?;
    let Sides { variants, mut targets } = sides;
    if file.kernel.is_empty() {
        args.sides.for_a_program(&mut targets);
    }
    let name = file.name.clone();
    let file = SweepFile {
        name: format!("{name} ({} to {})", abridged(&args.sides.base), abridged(&args.sides.head))
            .chars()
            .take(200)
            .collect(),
        pgo: args.pgo,
        variant: variants,
        target: targets.into_iter().map(Into::into).collect(),
        ..file
    };
    let mut sweep = LoadedSweep::generated(file, options, &|line| eprintln!("{line}"))?;
    sweep.plan.sweep.keep_variants(args.variant.as_slice()).map_err(anyhow::Error::msg)?;
    (sweep.plan.command, sweep.plan.narrowing) = command(&args);
    if args.save {
        let path = PathBuf::from(format!("{stem}.toml"));
        save(&[vec![(path.clone(), sweep.text.clone())], companions].concat())?;
    }
    let report = match farm {
        Some(client) => Some(submit::execute(&sweep, client, &args.sending, &args.running.output).await?),
        None => run::execute(sweep, &args.running).await?,
    };
    let Some(report) = report else { return Ok(ExitCode::SUCCESS) };
    explain_overruns(&report);
    Ok(run::exit_code(&report))
}
