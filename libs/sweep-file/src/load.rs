//! Loads a sweep file with the command line's changes to it, and shows each mistake at its line.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use payoff_host::machine::host_arch;
use payoff_host::user_file;
use payoff_model::plan::{Options, Plan};
use payoff_model::problem::Problem;
use payoff_model::revision::SeriesPlace;
use payoff_model::sweep::{Sweep, Variant};
use payoff_model::target::Target;
use payoff_model::text::check_known;
use payoff_toolchain::compiler;

use crate::lower::lower;
use crate::mistake::Mistake;
use crate::surroundings::Surroundings;
use crate::syntax::SweepFile;

/// What the command line changes in a sweep. A list that is empty changes nothing.
#[derive(Clone, Default)]
pub struct Changes {
    /// The parts to keep, by name.
    pub targets: Vec<String>,
    pub workloads: Vec<String>,
    pub variants: Vec<String>,
    /// Values in place of a parameter's own.
    pub params: Vec<(String, String)>,
    /// By a variant's name, another compiler for it.
    pub toolchains: Vec<(String, String)>,
    pub pgo: bool,
    pub series: Option<String>,
    pub revision: Option<String>,
}

impl Changes {
    fn set_toolchains(&self, file: &mut SweepFile) -> Result<(), String> {
        for (name, toolchain) in &self.toolchains {
            check_known("variant", name, file.variant.iter().map(|variant| variant.name.as_str()))?;
            for variant in file.variant.iter_mut().filter(|variant| variant.name == *name) {
                variant.toolchain = Some(toolchain.clone());
            }
        }
        Ok(())
    }

    fn series(&self, file: &SweepFile) -> Result<Option<SeriesPlace>, String> {
        match (
            self.series.as_ref().or(file.series.as_ref()),
            self.revision.as_ref().or(file.revision.as_ref()),
        ) {
            (Some(series), Some(revision)) => {
                Ok(Some(SeriesPlace { series: series.clone(), revision: revision.clone() }))
            }
            // A file may name its series, and leave the revision to the job that tracks it.
            (_, None) if self.series.is_none() => Ok(None),
            _ => Err("a series and a revision go together; give both --series and --revision".into()),
        }
    }

    fn apply(&self, sweep: &mut Sweep, file: &SweepFile) -> Result<(), String> {
        sweep.keep_variants(&self.variants)?;
        sweep.keep_targets(&self.targets)?;
        sweep.keep_workloads(&self.workloads)?;
        sweep.set_params(&self.params)?;
        sweep.pgo |= self.pgo;
        sweep.series = self.series(file)?;
        sweep.validate().map_err(|problem| problem.to_string())
    }
}

/// A plan, with the text that it came from.
pub struct LoadedSweep {
    pub plan: Plan,
    pub text: String,
    path: PathBuf,
    file: SweepFile,
}

fn unreadable(path: &Path) -> Option<String> {
    let why = match std::fs::metadata(path) {
        Ok(status) if status.is_file() => File::open(path).err()?.to_string(),
        Ok(_) => "it is not a file".to_owned(),
        Err(error) => error.to_string(),
    };
    Some(format!("cannot read {}: {why}", path.display()))
}

impl LoadedSweep {
    /// `note` is told of each step that takes long.
    pub fn load(path: &Path, changes: &Changes, mut options: Options, note: &dyn Fn(&str)) -> Result<Self> {
        let text = user_file::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut file =
            toml::from_str(&text).map_err(|error| Mistake::of_syntax(&error, &text).shown_in(path, &text))?;
        let folder =
            std::path::absolute(path)?.parent().context("a sweep file is in a folder")?.canonicalize()?;
        changes.set_toolchains(&mut file).map_err(anyhow::Error::msg)?;
        let surroundings = Surroundings { folder: &folder, host: host_arch()?, note };
        let mut sweep = lower(file.clone(), &changes.workloads, &surroundings)
            .map_err(|problem| Mistake::locate(problem, &text).shown_in(path, &text))?;
        changes.apply(&mut sweep, &file).map_err(anyhow::Error::msg)?;
        // A history needs a figure at every revision, and a sharper one than a verdict does.
        if sweep.series.is_some() {
            (options.run_identical, options.precision) =
                (true, options.precision.or(Some(options.margin / 2.0)));
        }
        let loaded = Self { plan: Plan::new(sweep, folder, options), text, path: path.to_owned(), file };
        loaded.check_sources()?;
        Ok(loaded)
    }

    /// A sweep that payoff wrote, whose paths are relative to the current folder.
    pub fn generated(file: SweepFile, options: Options, note: &dyn Fn(&str)) -> Result<Self> {
        let folder = std::env::current_dir()?;
        let sweep = lower(file.clone(), &[], &Surroundings { folder: &folder, host: host_arch()?, note })
            .map_err(|problem| anyhow!(problem.message))?;
        let (text, path) = (toml::to_string(&file)?, "the generated sweep".into());
        Ok(Self { plan: Plan::new(sweep, folder, options), text, path, file })
    }

    fn mistake(&self, path: &[&dyn ToString], message: String) -> anyhow::Error {
        Mistake::locate(Problem::new(path, message), &self.text).shown_in(&self.path, &self.text)
    }

    /// An error that points at a key of a target's section.
    pub fn target_mistake(&self, target: &Target, key: &str, message: String) -> anyhow::Error {
        let place = self.file.target.iter().position(|section| section.name == target.name).unwrap_or(0);
        self.mistake(&[&"target", &place, &key], message)
    }

    fn variant_mistake(&self, variant: &Variant, keys: &[&dyn ToString], message: String) -> anyhow::Error {
        let name = &self.plan.sweep.as_written(variant).name;
        let place = self.file.variant.iter().position(|section| section.name == *name).unwrap_or(0);
        self.mistake(&[&[&"variant" as &dyn ToString, &place], keys].concat(), message)
    }

    fn check_sources(&self) -> Result<()> {
        let folder = &self.plan.folder;
        for (index, kernel) in self.file.kernel.iter().enumerate() {
            for (key, file) in [("source", &kernel.source), ("driver", &kernel.driver)] {
                if let Some(message) = unreadable(&folder.join(file)) {
                    return Err(self.mistake(&[&"kernel", &index, &key], message));
                }
            }
        }
        for variant in &self.plan.sweep.variants {
            if let Some(Err(error)) =
                variant.policy.as_ref().map(|file| user_file::read_policy(&folder.join(file)))
            {
                return Err(self.variant_mistake(variant, &[&"policy"], format!("{error:#}")));
            }
            for (workload, file) in &variant.sources {
                if let Some(message) = unreadable(&folder.join(file)) {
                    return Err(self.variant_mistake(variant, &[&"sources", workload], message));
                }
            }
        }
        Ok(())
    }

    /// Checks that every toolchain is on this machine.
    pub fn check_toolchains(&self) -> Result<()> {
        self.plan.sweep.variants.iter().try_for_each(|variant| {
            let found = compiler::locate(variant.toolchain.as_deref(), &self.plan.folder);
            found.map(drop).map_err(|fault| self.variant_mistake(variant, &[&"toolchain"], fault.message))
        })
    }
}
