//! Runs a program once, in a fresh copy of its working folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nix::unistd::Pid;
use payoff_model::program::{BENCHMARK_PARAM, Script, Step, filled};
use payoff_model::text::{diagnostic, shell_line};

use super::google::{self, NoTime};
use super::spawn::spawn;
use crate::run::execution::refusal;
use crate::run::launchers::Launchers;
use crate::run::process::Launcher;
use payoff_host::command::{self, memory_file, path_for_children, read_back};
use payoff_model::failure::{FailureKind, Fault, Stage};
use tempfile::TempDir;

const MOST_FILE_BYTES: u64 = 256 << 20;
/// How much longer a program may take while QEMU counts its instructions.
const EMULATION_SLOWDOWN: u32 = 20;
const NO_REPORT: &str = "QEMU did not see it end, as happens when it replaces itself with another program";

/// An executable on pages of its own, since a file's pages keep their physical addresses.
pub struct ExecutableCopy<'a> {
    pub side: &'a Launcher<'a>,
    pub layout: usize,
    file: File,
}

impl<'a> ExecutableCopy<'a> {
    pub fn new(side: &'a Launcher<'a>, layout: usize) -> Result<Self> {
        let mut file = memory_file()?;
        std::io::copy(&mut File::open(side.executables.path(layout))?, &mut file)?;
        Ok(Self { side, layout, file })
    }
}

/// A run that ended by itself.
#[derive(Default)]
pub struct Ran {
    /// User and system time; for Google Benchmark, its own figure for one iteration.
    pub ns: f64,
    pub status: i32,
    /// The content of each check's output, unless the program did not write it.
    pub outputs: Vec<Option<Vec<u8>>>,
    pub log: String,
    /// What QEMU's plugin wrote.
    pub counts: String,
}

/// Where a run's figure comes from.
#[derive(Clone, Copy)]
pub enum Clock<'a> {
    CpuTime,
    /// The program's own report.
    GoogleBenchmark,
    /// Instructions, counted by the plugin at this path.
    QemuPlugin(&'a Path),
}

pub struct ProgramRunner<'a> {
    pub(super) launchers: &'a Launchers<'a>,
    pub(super) script: &'a Script,
    pub(super) clock: Clock<'a>,
    scratch: TempDir,
    pub(super) references: Vec<Option<Vec<u8>>>,
}

impl<'a> ProgramRunner<'a> {
    pub fn new(launchers: &'a Launchers<'a>, script: &'a Script, clock: Clock<'a>) -> Result<Self> {
        let runner = Self { launchers, script, clock, scratch: tempfile::tempdir()?, references: Vec::new() };
        Ok(Self { references: runner.read_references()?, ..runner })
    }

    pub(super) fn times_itself(&self) -> bool {
        matches!(self.clock, Clock::GoogleBenchmark)
    }

    fn path(&self, file: &Path) -> PathBuf {
        filled(&file.to_string_lossy(), &self.launchers.job.params).into()
    }

    fn in_copy(&self, file: &Path) -> PathBuf {
        self.scratch.path().join("run").join(self.script.nest()).join(self.path(file))
    }

    /// Undoes whatever the last run did.
    fn restore_files(&self) -> Result<()> {
        let root = self.scratch.path().join("run");
        if root.exists() {
            fs::remove_dir_all(&root)?;
        }
        fs::create_dir_all(root.join(self.script.nest()))?;
        Ok(tar::Archive::new(&self.launchers.baseline.executables.inputs[..]).unpack(root)?)
    }

    /// Each check's reference, as it is before any run.
    fn read_references(&self) -> Result<Vec<Option<Vec<u8>>>> {
        self.restore_files()?;
        let read = |file: &PathBuf| {
            fs::read(self.in_copy(file)).with_context(|| format!("cannot read {}", file.display()))
        };
        self.script.checks.iter().map(|check| check.expected.as_ref().map(read).transpose()).collect()
    }

    fn arguments(&self, step: &Step) -> Vec<String> {
        let point = &self.launchers.job.params;
        let mut words: Vec<_> = step.args.iter().map(|word| filled(word, point)).collect();
        if let Some(name) = point.get(BENCHMARK_PARAM).filter(|_| self.times_itself()) {
            words.extend(google::arguments(&name.to_string()));
        }
        words
    }

    pub(super) fn reproducer(
        &self,
        &ExecutableCopy { side, layout, .. }: &ExecutableCopy<'_>,
    ) -> Result<String> {
        let quoted = |path: &Path| shell_line([&self.path(path).display().to_string()]);
        // In a copy, since a program may change its inputs.
        let mut lines =
            vec![format!("copy=$(mktemp -d)/{} && mkdir -p \"$copy\"", self.script.nest().display())];
        if !self.script.files.is_empty() {
            let files = Vec::from_iter(self.script.files.iter().map(|file| quoted(file))).join(" ");
            lines
                .push(format!("cd {} && cp -rL --parents -- {files} \"$copy\"", quoted(&self.script.folder)));
        }
        lines.push("cd \"$copy\"".to_owned());
        for step in &self.script.steps {
            let emulator = side.emulator.map(crate::run::emulator::Emulator::words).unwrap_or_default();
            let mut line = side.command_line(layout, |executable| {
                [emulator, vec![executable], self.arguments(step)].concat()
            })?;
            for (sign, file) in [("<", &step.stdin), (">", &step.stdout), ("2>", &step.stderr)] {
                line.extend(file.iter().map(|file| format!(" {sign} {}", quoted(file))));
            }
            lines.push(line);
        }
        lines.extend(
            self.script
                .checks
                .iter()
                .filter_map(|check| Some(format!("cat -- {}", quoted(check.output.as_ref()?)))),
        );
        Ok(lines.join(" && "))
    }

    fn start(
        &self,
        copy: &ExecutableCopy<'_>,
        step: &Step,
        counting: Option<&str>,
        streams: &[File; 3],
    ) -> Result<Pid> {
        let (executable, name) = (path_for_children(&copy.file), self.script.name.clone());
        let (program, mut words) = if let Some(emulator) = copy.side.emulator {
            let mut words = emulator.words();
            words.extend(counting.iter().flat_map(|&plugin| ["-plugin".to_owned(), plugin.to_owned()]));
            words.extend(["-0".to_owned(), name, executable]);
            (words[0].clone(), words)
        } else {
            (executable, vec![name])
        };
        words.extend(self.arguments(step));
        spawn(&program, &words, &self.in_copy(Path::new("")), streams, copy.side.mark)
    }

    /// A crash or a hang is a [`Failure`].
    pub(super) fn launch(&self, copy: &ExecutableCopy<'_>) -> Result<Ran> {
        self.restore_files()?;
        let (side, Script { steps, transcript, .. }) = (copy.side, self.script);
        let (mut printed, log, mut ran) = (memory_file()?, memory_file()?, Ran::default());
        let errors = if *transcript { printed.try_clone()? } else { log };
        let failure = |stage, kind, what: &str| {
            let message = format!("the {} {what}\n{}", side.role, diagnostic(&read_back(&errors)?));
            anyhow::Ok(
                Fault::new(kind, message.trim_end()).shown_by(self.reproducer(copy)?).of(side.role, stage),
            )
        };
        for step in steps {
            let counts = memory_file()?;
            let counting = match self.clock {
                Clock::QemuPlugin(plugin) => {
                    Some(format!("file={},whole=on,out={}", plugin.display(), path_for_children(&counts)))
                }
                Clock::CpuTime | Clock::GoogleBenchmark => None,
            };
            let sink = |file: &Option<PathBuf>, or: &File| {
                file.as_ref().map_or_else(|| or.try_clone(), |file| File::create(self.in_copy(file)))
            };
            let source = step.stdin.as_ref().map_or_else(|| "/dev/null".into(), |file| self.in_copy(file));
            let streams = [File::open(source)?, sink(&step.stdout, &printed)?, sink(&step.stderr, &errors)?];
            let child = self
                .start(copy, step, counting.as_deref(), &streams)
                .with_context(|| format!("cannot start the {}", side.role))?;
            side.confine(&child, MOST_FILE_BYTES);
            let limit = side.timeout() * side.emulator.map_or(1, |_| EMULATION_SLOWDOWN);
            let (in_time, ended) = (command::exits_within(&child, limit), command::end(&child)?);
            if !in_time? {
                let what =
                    format!("did not finish within {} s (see its `timeout_seconds`)", limit.as_secs_f64());
                bail!(failure(Stage::Run, FailureKind::Timeout, &what)?);
            }
            let Some(status) = ended.status.code() else {
                bail!(failure(Stage::Run, FailureKind::Crash, &side.describe_death(&ended))?);
            };
            let counted = String::from_utf8(read_back(&counts)?)?;
            let unreported = (counting.is_some() && counted.is_empty()).then_some(NO_REPORT);
            if let Some(why) = refusal(&counted).or(unreported) {
                bail!(failure(
                    Stage::Evaluate,
                    FailureKind::NoFigure,
                    &format!("could not be counted: {why}")
                )?);
            }
            ran.counts += &counted;
            ran.ns += ended.cpu_time.as_nanos() as f64;
            ran.status = status;
            if *transcript {
                writeln!(printed, "exit {status}")?;
            } else if status != i32::from(self.script.exit_status) {
                break;
            }
        }
        if self.times_itself() {
            match google::iteration_ns(&fs::read(self.in_copy(Path::new(google::REPORT))).unwrap_or_default())
            {
                Ok(ns) => ran.ns = ns,
                Err(NoTime::ReportedAnError(error)) => {
                    bail!(failure(Stage::Run, FailureKind::WrongOutput, &format!("reported: {error}"))?)
                }
                Err(NoTime::Missing) => {
                    let what = "has no such benchmark, or reported no time for it";
                    bail!(failure(Stage::Evaluate, FailureKind::NoFigure, what)?);
                }
            }
        }
        for check in &self.script.checks {
            ran.outputs.push(match &check.output {
                Some(file) => fs::read(self.in_copy(file)).ok(),
                None => Some(read_back(&printed)?),
            });
        }
        Ok(Ran { log: diagnostic(&read_back(&errors)?), ..ran })
    }
}
