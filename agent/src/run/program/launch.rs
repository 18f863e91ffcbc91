//! A program's executables, working folders and commands.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_host::command::memory_file;
use payoff_host::orphans::Orphans;
use payoff_model::failure::Side;
use payoff_model::program::{BENCHMARK_PARAM, Script, Step, filled};
use payoff_model::text::shell_line;
use tempfile::TempDir;

use super::google;
use crate::run::launcher::Launcher;
use crate::run::launchers::Launchers;
use crate::run::model::Trace;

/// An executable on pages of its own, since a file's pages keep their physical addresses.
pub struct ExecutableCopy<'a> {
    pub side: &'a Launcher<'a>,
    pub layout: usize,
    pub file: File,
}

impl<'a> ExecutableCopy<'a> {
    pub fn new(side: &'a Launcher<'a>, layout: usize) -> Result<Self> {
        let (file, content) = (memory_file()?, fs::read(side.executables.path(layout))?);
        // Linux hands out the last copy's pages again. Filled from the start, they would bring the same luck to pair after pair.
        let (early, late) = content.split_at(rand::random_range(0..=content.len()));
        file.write_all_at(late, early.len() as u64)?;
        file.write_all_at(early, 0)?;
        Ok(Self { side, layout, file })
    }
}

/// Where a run's figure comes from.
#[derive(Clone, Copy)]
pub enum Clock<'a> {
    CpuTime,
    /// The program's own report.
    GoogleBenchmark,
    /// Instructions, counted by the plugin at this path.
    QemuPlugin(&'a Path),
    /// The same, and the plugin fills the baseline's or the variant's trace.
    QemuTrace(&'a Path, &'a [Trace; 2]),
}

impl Clock<'_> {
    /// For QEMU's plugin, if that is the clock.
    pub(super) fn plugin_arguments(self, side: Side) -> Option<String> {
        match self {
            Self::CpuTime | Self::GoogleBenchmark => None,
            Self::QemuPlugin(plugin) => Some(format!("file={},whole=on", plugin.display())),
            Self::QemuTrace(plugin, traces) => {
                let trace = &traces[usize::from(side == Side::Variant)];
                Some(Self::QemuPlugin(plugin).plugin_arguments(side)? + "," + &trace.plugin_arguments())
            }
        }
    }
}

/// A working folder. Runs at the same time need one each, and a run that is alone always has the first.
#[derive(Clone, Copy, Debug)]
pub enum Room {
    First,
    Second,
    Third,
    Fourth,
}

pub struct ProgramRunner<'a> {
    pub(super) launchers: &'a Launchers<'a>,
    pub(super) script: &'a Script,
    pub(super) clock: Clock<'a>,
    scratch: TempDir,
    pub(super) orphans: Orphans,
    pub(super) references: Vec<Option<Vec<u8>>>,
}

impl<'a> ProgramRunner<'a> {
    pub fn new(launchers: &'a Launchers<'a>, script: &'a Script, clock: Clock<'a>) -> Result<Self> {
        let (scratch, orphans) = (tempfile::tempdir()?, Orphans::adopt()?);
        let runner = Self { launchers, script, clock, scratch, orphans, references: Vec::new() };
        Ok(Self { references: runner.read_references()?, ..runner })
    }

    pub(super) fn times_itself(&self) -> bool {
        matches!(self.clock, Clock::GoogleBenchmark)
    }

    fn path(&self, file: &Path) -> PathBuf {
        filled(&file.to_string_lossy(), &self.launchers.job.params).into()
    }

    fn root(&self, room: Room) -> PathBuf {
        self.scratch.path().join(format!("run{}", room as u8))
    }

    pub(super) fn in_room(&self, room: Room, file: &Path) -> PathBuf {
        self.root(room).join(self.script.nest()).join(self.path(file))
    }

    /// Undoes whatever the last run there did.
    pub(super) fn restore_files(&self, room: Room) -> Result<()> {
        let root = self.root(room);
        if root.exists() {
            fs::remove_dir_all(&root)?;
        }
        fs::create_dir_all(root.join(self.script.nest()))?;
        Ok(tar::Archive::new(&self.launchers.baseline.executables.inputs[..]).unpack(root)?)
    }

    /// Each check's reference, as it is before any run.
    fn read_references(&self) -> Result<Vec<Option<Vec<u8>>>> {
        self.restore_files(Room::First)?;
        let read = |file: &PathBuf| {
            fs::read(self.in_room(Room::First, file))
                .with_context(|| format!("cannot read {}", file.display()))
        };
        self.script.checks.iter().map(|check| check.expected.as_ref().map(read).transpose()).collect()
    }

    pub(super) fn arguments(&self, step: &Step) -> Vec<String> {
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
}
