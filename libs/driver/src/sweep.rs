//! The part of a sweep file that a pasted file's workloads make.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_host::{cache, home};
use payoff_sweep_file::syntax::{KernelSection, ProgramSection, SweepFile};

use crate::Workloads;

/// Where the sources that payoff writes are to go.
#[derive(Clone, Copy)]
pub enum Keeping {
    InTheCache,
    /// In the current folder, for the user to edit. The caller writes them.
    Here,
}

/// A sweep with no variant or target yet.
pub struct Draft {
    pub file: SweepFile,
    /// What `--save` calls the sweep's file.
    pub stem: String,
    /// The other files that it writes, with their texts.
    pub companions: Vec<(PathBuf, String)>,
}

impl Draft {
    /// For a sweep that needs no other file.
    pub fn of(file: SweepFile) -> Self {
        Self { stem: file.name.clone(), file, companions: Vec::new() }
    }

    /// Gives the path by which the sweep names a generated source.
    fn keep(&mut self, keeping: Keeping, role: &str, cached_name: &Path, text: String) -> Result<PathBuf> {
        match keeping {
            Keeping::Here => {
                let ending = cached_name.extension().unwrap_or_default().display();
                let path = PathBuf::from(format!("{}_{role}.{ending}", self.stem));
                self.companions.push((path.clone(), text));
                Ok(path)
            }
            Keeping::InTheCache => {
                let write = |out: &Path| Ok(fs::write(out.join(cached_name), &text)?);
                Ok(home::cache()?
                    .entry("generated", &cache::key(&(&text, cached_name)), write)?
                    .folder
                    .join(cached_name))
            }
        }
    }
}

impl Workloads {
    /// What was taken for granted, for the user to check.
    pub fn explanation(&self, file: &Path) -> String {
        let section = |title: String, lines: &[String]| format!("{title}:\n  {}\n\n", lines.join("\n  "));
        let remarks = (!self.remarks.is_empty()).then(|| section(file.display().to_string(), &self.remarks));
        let drivers = self.drivers.iter().map(|driver| {
            let title = format!(
                "calling {} with these, which --param, --length, --range and --distribution change",
                driver.function
            );
            if driver.assumptions.is_empty() {
                format!("calling {}\n\n", driver.function)
            } else {
                section(title, &driver.assumptions)
            }
        });
        let program = self
            .program
            .iter()
            .map(|(program, _)| section("running main as a program".into(), &program.assumptions));
        remarks.into_iter().chain(drivers).chain(program).collect()
    }

    pub fn into_draft(self, file: &Path, keeping: Keeping) -> Result<Draft> {
        let stem = file.file_stem().unwrap_or_default().display().to_string();
        let name = match (&self.drivers[..], &self.program) {
            ([only], None) => only.function.clone(),
            _ => stem.clone(),
        };
        let mut draft = Draft { stem, ..Draft::of(SweepFile { name, ..SweepFile::default() }) };
        let source = match self.source {
            Some(text) => {
                draft.keep(keeping, "source", file.file_name().unwrap_or_default().as_ref(), text)?
            }
            None => file.to_owned(),
        };
        let is_alone = self.drivers.len() == 1;
        for driver in self.drivers {
            let plain_name = driver.function.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let role = if is_alone { "driver".into() } else { format!("{plain_name}_driver") };
            let path = draft.keep(keeping, &role, "driver.c".as_ref(), driver.source)?;
            let section = KernelSection::new(&driver.function, source.clone(), path);
            let (params, tolerance, flags) =
                (driver.params, driver.tolerance, [self.kernel_flags.clone(), driver.flags].concat());
            draft.file.kernel.push(KernelSection { params, tolerance, flags, ..section });
        }
        draft.file.program.extend(self.program.map(|(program, tolerance)| ProgramSection {
            name: "main".into(),
            sources: vec![source.display().to_string()],
            project: None,
            run: None,
            flags: program.flags,
            ignore_stdout: program.ignores_stdout,
            exit_status: program.exit_status,
            google_benchmark: program.is_google_benchmark,
            tolerance,
            ..ProgramSection::of_project(PathBuf::new(), String::new())
        }));
        Ok(draft)
    }
}
