//! Runs a program once, in a fresh copy of its working folder.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use payoff_model::build::Failure;
use payoff_model::program::{BENCHMARK_PARAM, Script, Step, filled};
use payoff_model::text::{diagnostic, shell_line};

use super::{Programs, google};
use crate::command::{self, memory_file, path_for_children, read_back};
use crate::run::process::Side;

const MOST_FILE_BYTES: u64 = 256 << 20;
/// How much longer a program may take while QEMU counts its instructions.
const EMULATION_SLOWDOWN: u32 = 20;

/// An executable on pages of its own, since a file's pages keep their physical addresses.
pub struct Entrant<'a> {
    pub side: &'a Side<'a>,
    pub layout: usize,
    copy: File,
}

impl<'a> Entrant<'a> {
    pub fn new(side: &'a Side<'a>, layout: usize) -> Result<Self> {
        let mut copy = memory_file()?;
        std::io::copy(&mut File::open(side.executables.path(layout))?, &mut copy)?;
        Ok(Self { side, layout, copy })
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

impl Programs<'_> {
    fn path(&self, file: &Path) -> PathBuf {
        filled(&file.to_string_lossy(), &self.contest.job.params).into()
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
        Ok(tar::Archive::new(&self.contest.baseline.executables.inputs[..]).unpack(root)?)
    }

    /// Each check's reference, as it is before any run.
    pub(super) fn read_references(&self) -> Result<Vec<Option<Vec<u8>>>> {
        self.restore_files()?;
        let read = |file: &PathBuf| {
            fs::read(self.in_copy(file)).with_context(|| format!("cannot read {}", file.display()))
        };
        self.script.checks.iter().map(|check| check.expected.as_ref().map(read).transpose()).collect()
    }

    fn arguments(&self, step: &Step) -> Vec<String> {
        let point = &self.contest.job.params;
        let mut words: Vec<_> = step.args.iter().map(|word| filled(word, point)).collect();
        if let Some(name) = point.get(BENCHMARK_PARAM).filter(|_| self.script.google_benchmark) {
            words.extend(google::arguments(&name.to_string()));
        }
        words
    }

    pub(super) fn reproducer(&self, &Entrant { side, layout, .. }: &Entrant<'_>) -> Result<String> {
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

    fn command(&self, entrant: &Entrant<'_>, step: &Step, counting: Option<&str>) -> Command {
        let (executable, name) = (path_for_children(&entrant.copy), &self.script.name);
        let mut command = if let Some(emulator) = entrant.side.emulator {
            let words = emulator.words();
            let mut qemu = Command::new(&words[0]);
            qemu.args(&words[1..]).args(counting.iter().flat_map(|plugin| ["-plugin", plugin])).args([
                "-0",
                name,
                &executable,
            ]);
            qemu
        } else {
            let mut program = Command::new(executable);
            program.arg0(name);
            program
        };
        command
            .args(self.arguments(step))
            .env_clear()
            .current_dir(self.in_copy(Path::new("")))
            .process_group(0);
        command
    }

    /// A crash or a hang is a [`Failure`].
    pub(super) fn launch(&self, entrant: &Entrant<'_>) -> Result<Ran> {
        self.restore_files()?;
        let (side, Script { steps, transcript, .. }) = (entrant.side, self.script);
        let (mut printed, log, mut ran) = (memory_file()?, memory_file()?, Ran::default());
        let errors = if *transcript { printed.try_clone()? } else { log };
        let failure = |what: &str| {
            let error = format!("the {} {what}\n{}", side.role, diagnostic(&read_back(&errors)?));
            anyhow::Ok(Failure {
                error: error.trim_end().to_owned(),
                reproduce: Some(self.reproducer(entrant)?),
            })
        };
        for step in steps {
            let counts = memory_file()?;
            let counting = self.plugin.map(|plugin| {
                format!("file={},whole=on,out={}", plugin.display(), path_for_children(&counts))
            });
            let sink = |file: &Option<PathBuf>, or: &File| {
                file.as_ref().map_or_else(|| or.try_clone(), |file| File::create(self.in_copy(file)))
            };
            let source = step.stdin.as_ref().map(|file| File::open(self.in_copy(file))).transpose()?;
            let child = self
                .command(entrant, step, counting.as_deref())
                .stdin(source.map_or_else(Stdio::null, Stdio::from))
                .stdout(sink(&step.stdout, &printed)?)
                .stderr(sink(&step.stderr, &errors)?)
                .spawn()
                .with_context(|| format!("cannot start the {}", side.role))?;
            side.confine(&child, MOST_FILE_BYTES);
            let limit = side.timeout() * side.emulator.map_or(1, |_| EMULATION_SLOWDOWN);
            // This ends a program that outlives its agent. A death signal would need a fork, whose cost it would be charged.
            crate::run::process::limit(&child, libc::RLIMIT_CPU, limit.as_secs() + 2);
            let (in_time, ended) = (command::exits_within(&child, limit), command::end(&child)?);
            if !in_time? {
                return Err(failure(&format!(
                    "did not finish within {} s (see its `timeout_seconds`)",
                    limit.as_secs_f64()
                ))?
                .into());
            }
            let Some(status) = ended.status.code() else {
                return Err(failure(&side.describe_death(&ended))?.into());
            };
            let counted = String::from_utf8(read_back(&counts)?)?;
            if self.plugin.is_some() && counted.is_empty() {
                return Err(failure("could not be counted")?.into());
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
        if self.script.google_benchmark {
            match google::iteration_ns(&fs::read(self.in_copy(Path::new(google::REPORT))).unwrap_or_default())
            {
                Ok(ns) => ran.ns = ns,
                Err(what) => return Err(failure(&what)?.into()),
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
