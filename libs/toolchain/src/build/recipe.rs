//! The commands that compile a source.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_model::language::Language;
use payoff_model::program::Unit;
use payoff_passes::Transform;
use serde::Serialize;

use super::inputs::{Invocation, as_argument};
use super::profile::PgoProfile;
use super::records::Recorder;
use super::{flags, native, plugin};
use crate::compiler::{Toolchain, fingerprint};

pub const OBJECT: &str = "kernel.o";
/// The bitcode before and after an `opt` pipeline.
pub const UNOPTIMIZED: &str = "front.bc";
pub const OPTIMIZED: &str = "kernel.bc";

/// The order of each value's uses steers some passes, and bitcode drops it unless asked.
pub const TO_BITCODE: [&str; 4] = ["-Xclang", "-emit-llvm-uselists", "-c", "-emit-llvm"];

/// Which compilation of a source writes its remarks and statistics.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Recording {
    /// A program's, which has line tables anyway and would take long to repeat.
    WithTheObject,
    /// A kernel's object is exactly plain clang's. Remarks turn on the tracking of lines, which can change the code.
    Apart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lto {
    Full,
    Thin,
}

/// One command of a compilation.
pub struct Step {
    pub tool: Tool,
    pub recorder: Recorder,
}

/// One serves all of a job's sources that have the same flags and language.
pub struct Recipe {
    pub invocation: Invocation,
    /// With its pipeline, where the variant has `passes`.
    pub opt: Option<Tool>,
    /// Identifies that `opt` and its pipeline.
    pub opt_key: String,
    pub recording: Recording,
    pub transforms: Vec<Transform>,
    pub profile_listing: Option<PathBuf>,
}

impl Recipe {
    pub fn new(
        job: &BuildJob,
        unit: &Unit,
        profile: Option<&PgoProfile>,
        toolchain: &Toolchain,
        cache: &Cache,
    ) -> Result<Self> {
        let added = job.transforms.iter().map(|name| name.parse()).collect::<Result<Vec<Transform>, _>>()?;
        let policy = job.policy.as_ref().map(|file| plugin::read_policy(job, file)).transpose()?;
        let (gated, policy_options) = policy.unwrap_or_default();
        let used =
            [added.clone(), gated, plugin::named_in(job.passes.as_deref().unwrap_or_default())].concat();

        let language = Language::of(&unit.source).context("a source of no known language")?;
        let (recording, mut flags) = match job.workload.program() {
            Some(_) => (Recording::WithTheObject, flags::line_tables(language, &job.folder)),
            None => (Recording::Apart, Vec::new()),
        };
        flags.extend(native::flags(job, &unit.flags, toolchain));
        // At -O0 the front end would withhold what the pipeline needs, and the back end would squander it.
        if job.passes.is_some() && !flags::has_optimization_level(&flags) {
            flags.push("-O2".into());
        }
        if language == Language::Ir {
            flags.push("-Wno-override-module".into());
        }
        if plugin::is_used_by(job) {
            let plugin = plugin::build(toolchain, &used, cache)?;
            flags.extend(payoff_passes::clang_flags(&plugin.to_string_lossy(), &added));
            flags.extend(policy_options.into_iter().flat_map(|option| ["-mllvm".to_owned(), option]));
        }

        flags.extend(profile.filter(|_| !language.is_machine_code()).into_iter().flat_map(PgoProfile::flags));
        let clang = toolchain.clang().within(&job.folder).args(flags);
        let invocation = Invocation::new(toolchain, clang, &job.folder, &as_argument(&unit.source))?;
        flags::check_vector_length(&job.target, &invocation.front_end)?;

        let (mut opt, mut opt_inputs) = (None, None);
        if let Some(passes) = job.passes.as_ref().filter(|_| !invocation.language.is_machine_code()) {
            let program = toolchain.companion("opt")?;
            opt_inputs = Some((passes, fingerprint(&program, cache)?));
            let tool = Tool::new(program).within(&job.folder).args(flags::for_opt(&invocation.front_end));
            opt = Some(tool.arg(format!("-passes={passes}")));
        }
        let profile_listing = profile.map(PgoProfile::listing);
        let opt_key = cache::key(&opt_inputs);
        let recipe = Self { invocation, opt, opt_key, recording, transforms: used, profile_listing };
        let advice = "with -flto, the link's own pipeline would follow `passes` and hide what they did; \
                      leave out -flto, or name the link's pipeline with -Xlinker --lto-newpm-passes=PIPELINE";
        ensure!(recipe.opt.is_none() || recipe.lto().is_none(), Fault::unsupported(advice));
        Ok(recipe)
    }

    /// The kind of link-time optimization that its objects are left to, if any.
    pub fn lto(&self) -> Option<Lto> {
        self.invocation.front_end.iter().find_map(|word| match word.as_str() {
            "-flto" | "-flto=full" => Some(Lto::Full),
            "-flto=thin" => Some(Lto::Thin),
            _ => None,
        })
    }

    /// Whatever else it writes goes into `out`.
    pub fn clang(&self, out: &Path) -> Tool {
        let clang = self.invocation.clang.clone();
        if self.invocation.language == Language::Fortran { clang.arg("-module-dir").arg(out) } else { clang }
    }

    pub fn without_optimizer(&self) -> Tool {
        self.invocation.clang.clone().args(["-Qunused-arguments", "-Xclang", "-disable-llvm-passes"])
    }

    pub fn front_end(&self) -> Tool {
        self.without_optimizer().args(["-Xclang", "-disable-O0-optnone"]).args(TO_BITCODE)
    }

    /// The commands that make the object in `out`. Plain clang is one, so it gives what the user's own build would.
    /// An `opt` pipeline runs between clang's front end and back end.
    pub fn steps(&self, source: &Path, out: &Path) -> Vec<Step> {
        let step = |recorder, tool: Tool, input: &Path, output: &str| Step {
            tool: tool.arg(input).arg("-o").arg(out.join(output)),
            recorder,
        };
        let driver =
            if self.invocation.language == Language::Fortran { Recorder::Flang } else { Recorder::Clang };
        let Some(opt) = &self.opt else {
            return vec![step(driver, self.clang(out).arg("-c"), source, OBJECT)];
        };
        vec![
            step(driver, self.front_end(), source, UNOPTIMIZED),
            step(Recorder::Opt, opt.clone(), &out.join(UNOPTIMIZED), OPTIMIZED),
            step(driver, self.without_optimizer().arg("-c"), &out.join(OPTIMIZED), OBJECT),
        ]
    }
}
