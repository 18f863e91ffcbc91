//! From two compilers and a function, the corpus or a project to a sweep, and its verdicts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use payoff_driver::Driver;
use payoff_host::{cache, home};
use payoff_model::report::Report;
use payoff_model::target::Target;
use payoff_model::text::shell_line;
use payoff_sweep_file::load::LoadedSweep;
use payoff_sweep_file::syntax::{KernelSection, SweepFile, VariantSection};

use super::{run, submit};
use crate::args::compare::{CompareArgs, Function, Subject, SubjectArgs};
use crate::args::sides::Sides;
use crate::args::typed;

/// The part of a sweep that its subject gives.
struct Draft {
    /// With the subject's name, and no variant or target.
    file: SweepFile,
    /// What `--save` calls the sweep's file.
    stem: String,
    /// The other files that it writes, with their texts.
    companions: Vec<(PathBuf, String)>,
}

fn draft_for_function(
    function: Function,
    variants: &[VariantSection],
    target: &Target,
    is_saved: bool,
) -> Result<Draft> {
    let subject = payoff_driver::Subject {
        file: &function.file,
        function: function.name.as_deref(),
        toolchain: variants[0].toolchain.as_deref(),
        flags: &variants[0].flags,
        target,
    };
    let mut driver = Driver::generate(&subject, function.inputs)?;
    let tolerance = function
        .tolerance
        .unwrap_or_else(|| driver.tolerance(variants.iter().flat_map(|variant| &variant.flags)));
    driver
        .assumptions
        .extend((tolerance > 0.0).then(|| format!("floats may differ by a share of {tolerance}")));
    let name = driver.function;
    eprintln!("calling {name} with these, which --param, --length, --range and --distribution change:");
    eprintln!("  {}\n", driver.assumptions.join("\n  "));

    let stem = function.file.file_stem().unwrap_or_default().display().to_string();
    let driver_path = if is_saved {
        PathBuf::from(format!("{stem}_driver.c"))
    } else {
        let write = |out: &Path| Ok(fs::write(out.join("driver.c"), &driver.source)?);
        home::cache()?.entry("generated", &cache::key(&driver.source), write)?.folder.join("driver.c")
    };
    let kernel = KernelSection::new(&name, function.file, driver_path.clone());
    let kernel = vec![KernelSection { params: driver.params, tolerance, ..kernel }];
    Ok(Draft {
        file: SweepFile { name, kernel, ..SweepFile::default() },
        stem,
        companions: vec![(driver_path, driver.source)],
    })
}

impl Draft {
    fn new(subject: Subject, variants: &[VariantSection], target: &Target, is_saved: bool) -> Result<Self> {
        let file = match subject {
            Subject::Function(function) => return draft_for_function(function, variants, target, is_saved),
            Subject::Corpus(corpus) => SweepFile { name: "corpus".into(), corpus, ..SweepFile::default() },
            Subject::Project(program) => {
                SweepFile { name: program.name.clone(), program: vec![*program], ..SweepFile::default() }
            }
        };
        Ok(Self { stem: file.name.clone(), file, companions: Vec::new() })
    }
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

fn explain_overruns(report: &Report, function: &str) {
    for name in payoff_driver::overrun_arrays(report) {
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
    command.extend(args.pgo.then(|| "--pgo".to_owned()));
    command.extend(args.submit.then(|| "--submit".to_owned()));
    (command, narrowing)
}

pub async fn compare(args: CompareArgs) -> Result<ExitCode> {
    ensure!(args.submit || !args.sending.names_a_farm(), "--url, --priority and --build go with --submit");
    let farm = args.submit.then(|| args.sending.client()).transpose()?;
    let Sides { variants, mut targets } = args.sides.read(args.subject.file.as_deref())?;
    let subject = args.subject.clone().subject()?;
    let mut options = args.judging.options();
    options.estimate_compile_time |=
        matches!(subject, Subject::Corpus(_)) && !options.no_run && !options.time_builds;
    let Draft { file, stem, companions } = Draft::new(subject, &variants, &targets[0], args.save)?;
    if file.kernel.is_empty() {
        args.sides.for_a_program(&mut targets);
    }
    let name = file.name.clone();
    let file = SweepFile {
        name: format!("{name} ({} to {})", args.sides.base, args.sides.head).chars().take(200).collect(),
        pgo: args.pgo,
        variant: variants,
        target: targets.into_iter().map(Into::into).collect(),
        ..file
    };
    let mut sweep = LoadedSweep::generated(file, options, &|line| eprintln!("{line}"))?;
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
    explain_overruns(&report, &name);
    Ok(run::exit_code(&report))
}
