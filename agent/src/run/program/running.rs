//! One run of a program, in a fresh copy of its working folder. It can be stopped and continued.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use payoff_host::command::{self, Ended, memory_file, path_for_children, read_back};
use payoff_host::descendants::Mark;
use payoff_host::scheduling::give_way;
use payoff_model::failure::{Failure, FailureKind, Fault, Stage};
use payoff_model::program::Step;
use payoff_model::text::diagnostic;

use super::google::{self, NoTime};
use super::launch::{Clock, ExecutableCopy, ProgramRunner, Room};
use super::loop_costs;
use super::usage::{Footprint, Usage};
use crate::run::execution::refusal;

const MOST_FILE_BYTES: u64 = 256 << 20;
/// A longer slice runs over by little, and in it a thread that gave way and then spun would hold up the program's others.
const LONGEST_TICK: Duration = Duration::from_millis(10);
/// How much longer a program may take while QEMU counts its instructions.
const EMULATION_SLOWDOWN: u32 = 20;
const NO_REPORT: &str = "QEMU did not see it end, as happens when it replaces itself with another program";

/// A run that ended by itself.
#[derive(Default)]
pub struct Ran {
    /// User and system time; for Google Benchmark, its own figure for one iteration.
    pub ns: f64,
    /// The time for which it was let run.
    pub given: Duration,
    pub status: i32,
    /// The content of each check's output, unless the program did not write it.
    pub outputs: Vec<Option<Vec<u8>>>,
    pub log: String,
    /// What QEMU's plugin wrote.
    pub counts: String,
    /// What the probes around its loops wrote, if it has any.
    pub loop_times: Vec<u8>,
    /// One for each step.
    pub processes: Vec<Pid>,
    /// Only a run in slices is watched closely enough for this.
    pub footprint: Footprint,
    /// What its files may add to that in a cache.
    pub files: Footprint,
}

/// The process of the step that is under way.
struct StepProcess {
    pid: Pid,
    counts: File,
    /// What the run had been given when the step began.
    given_before: Duration,
    usage: Usage,
}

pub struct Running<'a> {
    runner: &'a ProgramRunner<'a>,
    copy: &'a ExecutableCopy<'a>,
    room: Room,
    steps_left: &'a [Step],
    process: Option<StepProcess>,
    /// The time that it has been given, where a slice's overrun counts only if the run had the core, and not some other process.
    pub progress: Duration,
    printed: File,
    errors: File,
    ran: Ran,
}

impl<'a> Running<'a> {
    /// Nothing runs until it is given time.
    pub fn new(runner: &'a ProgramRunner<'a>, copy: &'a ExecutableCopy<'a>, room: Room) -> Result<Self> {
        runner.restore_files(room)?;
        let printed = memory_file()?;
        let errors = if runner.script.transcript { printed.try_clone()? } else { memory_file()? };
        let (steps_left, progress, ran) = (&runner.script.steps, Duration::ZERO, Ran::default());
        Ok(Self { runner, copy, room, steps_left, process: None, progress, printed, errors, ran })
    }

    fn file(&self, name: &Path) -> PathBuf {
        self.runner.in_room(self.room, name)
    }

    fn mark(&self) -> Mark {
        self.copy.side.mark.for_family(self.room as u64)
    }

    fn failure(&self, stage: Stage, kind: FailureKind, what: &str) -> Result<Failure> {
        let side = self.copy.side.role;
        let message = format!("the {side} {what}\n{}", diagnostic(&read_back(&self.errors)?));
        Ok(Fault::new(kind, message.trim_end()).shown_by(self.runner.reproducer(self.copy)?).of(side, stage))
    }

    fn start(&self, step: &Step, slice: Duration) -> Result<StepProcess> {
        let (side, counts) = (self.copy.side, memory_file()?);
        let (executable, name) = (path_for_children(&self.copy.file), self.runner.script.name.clone());
        let (program, mut words) = if let Some(emulator) = side.emulator {
            let mut words = emulator.words();
            if let Some(arguments) = self.runner.clock.plugin_arguments(side.role) {
                words.extend([
                    "-plugin".to_owned(),
                    format!("{arguments},out={}", path_for_children(&counts)),
                ]);
            }
            words.extend(["-0".to_owned(), name, executable]);
            (words[0].clone(), words)
        } else {
            (executable, vec![name])
        };
        words.extend(self.runner.arguments(step));
        let sink = |file: &Option<PathBuf>, or: &File| {
            file.as_ref().map_or_else(|| or.try_clone(), |file| File::create(self.file(file)))
        };
        let source = step.stdin.as_ref().map_or_else(|| "/dev/null".into(), |file| self.file(file));
        let streams =
            [File::open(source)?, sink(&step.stdout, &self.printed)?, sink(&step.stderr, &self.errors)?];
        let pid = self
            .mark()
            .spawn(&program, &words, Some(&self.file(Path::new(""))), &streams)
            .with_context(|| format!("cannot start the {}", side.role))?;
        if slice < LONGEST_TICK {
            give_way(pid);
        }
        side.confine(&pid, MOST_FILE_BYTES);
        Ok(StepProcess { pid, counts, given_before: self.ran.given, usage: Usage::default() })
    }

    /// The time of the children that it did not wait for is its own too.
    fn end(&self, process: &StepProcess) -> Result<Ended> {
        let ended = command::end(&process.pid)?;
        Ok(Ended { cpu_time: ended.cpu_time + self.runner.orphans.end(self.mark())?, ..ended })
    }

    /// For a step that has died.
    fn ensure_emulator_held(&self) -> Result<()> {
        let Some(emulator) = self.copy.side.emulator else { return Ok(()) };
        let stderr = match &self.steps_left[0].stderr {
            Some(file) => fs::read(self.file(file)).unwrap_or_default(),
            None => read_back(&self.errors)?,
        };
        let Some(fault) = emulator.breakdown(self.copy.side.role, &stderr) else { return Ok(()) };
        bail!(fault.shown_by(self.runner.reproducer(self.copy)?))
    }

    fn finish_step(&mut self, process: &StepProcess) -> Result<()> {
        self.ran.files = self.ran.files + Footprint::of_files(process.pid);
        let (ended, script) = (self.end(process)?, self.runner.script);
        let Some(status) = ended.status.code() else {
            self.ensure_emulator_held()?;
            let death = self.copy.side.describe_death(&ended, &read_back(&process.counts)?);
            bail!(self.failure(Stage::Run, FailureKind::Crash, &death)?);
        };
        let counted = String::from_utf8(read_back(&process.counts)?)?;
        let is_unreported =
            matches!(self.runner.clock, Clock::QemuPlugin(_) | Clock::QemuTrace(..)) && counted.is_empty();
        if let Some(why) = refusal(&counted).or(is_unreported.then_some(NO_REPORT)) {
            bail!(self.failure(
                Stage::Evaluate,
                FailureKind::NoFigure,
                &format!("could not be counted: {why}")
            )?);
        }
        self.ran.counts += &counted;
        self.ran.processes.push(process.pid);
        self.ran.ns += ended.cpu_time.as_nanos() as f64;
        self.ran.footprint = self.ran.footprint.max(process.usage.footprint(ended.cpu_time));
        self.ran.status = status;
        self.steps_left = &self.steps_left[1..];
        if script.transcript {
            writeln!(self.printed, "exit {status}")?;
        } else if status != i32::from(script.exit_status) {
            self.steps_left = &[];
        }
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.steps_left.is_empty()
    }

    /// Lets it run until `slice` is over or its step ends. A crash or a hang is a [`Failure`].
    pub fn advance(&mut self, slice: Duration) -> Result<()> {
        let Some(step) = self.steps_left.first() else { return Ok(()) };
        let side = self.copy.side;
        let limit = side.timeout() * side.emulator.map_or(1, |_| EMULATION_SLOWDOWN);
        let mut process = self.process.take().map_or_else(|| self.start(step, slice), Ok)?;
        let (started, deadline) = (Instant::now(), process.given_before + limit);
        // These fail only if it has left its group, and then the scheduler shares the core out.
        let _ = killpg(process.pid, Signal::SIGCONT);
        let exited = command::exits_within(&process.pid, slice.min(deadline.saturating_sub(self.ran.given)));
        let elapsed = started.elapsed();
        self.ran.given += elapsed;
        self.progress += elapsed.min(slice.max(process.usage.after_slice(process.pid)));
        if matches!(exited, Ok(true)) {
            return self.finish_step(&process);
        }
        let _ = killpg(process.pid, Signal::SIGSTOP);
        self.process = Some(process);
        exited?;
        if self.ran.given >= deadline {
            let what = format!("did not finish within {} s (see its `timeout_seconds`)", limit.as_secs_f64());
            bail!(self.failure(Stage::Run, FailureKind::Timeout, &what)?);
        }
        Ok(())
    }

    /// Ends it where it stands.
    pub fn abandon(&mut self) {
        self.steps_left = &[];
        if let Some(process) = self.process.take() {
            let _ = self.end(&process);
        }
    }

    /// Runs it to its end.
    pub fn finish(mut self) -> Result<Ran> {
        while !self.has_ended() {
            self.advance(Duration::MAX)?;
        }
        if self.runner.times_itself() {
            self.ran.ns = self.reported_ns()?;
        }
        self.ran.loop_times = fs::read(self.file(Path::new(loop_costs::TABLE))).unwrap_or_default();
        for check in &self.runner.script.checks {
            self.ran.outputs.push(match &check.output {
                Some(file) => fs::read(self.file(file)).ok(),
                None => Some(read_back(&self.printed)?),
            });
        }
        Ok(Ran { log: diagnostic(&read_back(&self.errors)?), ..std::mem::take(&mut self.ran) })
    }

    fn reported_ns(&self) -> Result<f64> {
        match google::iteration_ns(&fs::read(self.file(Path::new(google::REPORT))).unwrap_or_default()) {
            Ok(ns) => Ok(ns),
            Err(NoTime::ReportedAnError(error)) => {
                bail!(self.failure(Stage::Run, FailureKind::WrongOutput, &format!("reported: {error}"))?)
            }
            Err(NoTime::Missing) => {
                let what = "has no such benchmark, or reported no time for it";
                bail!(self.failure(Stage::Evaluate, FailureKind::NoFigure, what)?)
            }
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.abandon();
    }
}
