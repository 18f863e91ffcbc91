//! Optimizes and compiles one source, keeping its IR, assembly and remarks.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use payoff_model::artifact;
use payoff_model::build::{BuildJob, TransformActivity};
use payoff_model::failure::Fault;
use payoff_model::language::Language;
use payoff_model::plan::TIMED_BUILD_REPEATS;
use payoff_model::program::Unit;
use payoff_passes::Transform;
use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, as_argument, inputs};
use super::profile::{self, PgoProfile};
use super::{flags, native, plugin, remarks};
use crate::compiler::{Toolchain, fingerprint};

pub const OBJECT: &str = "kernel.o";
pub const IR: &str = "kernel.ll";
pub const ASSEMBLY: &str = "kernel.s";
pub const REMARKS: &str = "remarks.yaml";

#[derive(Default, Serialize, Deserialize)]
pub struct Compiled {
    /// The commands that made the object.
    pub commands: Vec<String>,
    pub compile_ns: u64,
    #[serde(default)]
    pub repeats_ns: Vec<u64>,
    #[serde(skip)]
    tools: Vec<Tool>,
    #[serde(skip)]
    pub sources: String,
    pub transforms: Vec<TransformActivity>,
}

impl Compiled {
    fn run(&mut self, tool: &Tool) -> Result<()> {
        self.compile_ns += tool.run()?.cpu_time.as_nanos() as u64;
        self.commands.push(tool.line());
        self.tools.push(tool.clone());
        Ok(())
    }
}

/// Remarks get a run of their own, because they put line directives into the assembly.
fn save_assembly_and_remarks(clang: &Tool, input: &Path, out: &Path, remarks: &Path) -> Result<()> {
    let clang = clang.clone().arg("-S").arg(input);
    clang.clone().arg("-o").arg(out.join(ASSEMBLY)).run()?;
    let record = format!("-foptimization-record-file={}", remarks.display());
    clang.args(["-fsave-optimization-record", &record, "-o", "/dev/null"]).run().map(drop)
}

/// Plain clang makes the object in one step, so it is what the user's own build would give.
/// The IR, assembly and remarks come from further runs, and cannot disturb it.
fn with_clang(clang: &Tool, source: &Path, language: Language, out: &Path) -> Result<Compiled> {
    let mut compiled = Compiled::default();
    let clang = &if language == Language::Fortran {
        clang.clone().arg("-module-dir").arg(out)
    } else {
        clang.clone()
    };
    compiled.run(&clang.clone().arg("-c").arg(source).arg("-o").arg(out.join(OBJECT)))?;
    if !language.is_machine_code() {
        clang.clone().args(["-S", "-emit-llvm"]).arg(source).arg("-o").arg(out.join(IR)).run()?;
        save_assembly_and_remarks(clang, source, out, &out.join(REMARKS))?;
    }
    Ok(compiled)
}

/// Clang without its optimizer.
pub fn without_optimizer(clang: &Tool) -> Tool {
    clang.clone().args(["-Qunused-arguments", "-Xclang", "-disable-llvm-passes"])
}

/// The order of each value's uses steers some passes, and bitcode drops it unless asked.
pub const TO_BITCODE: [&str; 4] = ["-Xclang", "-emit-llvm-uselists", "-c", "-emit-llvm"];

pub fn front_end(clang: &Tool) -> Tool {
    without_optimizer(clang).args(["-Xclang", "-disable-O0-optnone"]).args(TO_BITCODE)
}

/// Clang's front end and back end, with an `opt` pipeline in place of its optimizer.
fn with_opt(clang: &Tool, opt: &Tool, source: &Path, out: &Path) -> Result<Compiled> {
    let (unoptimized, optimized) = (out.join("front.bc"), out.join("kernel.bc"));
    let (front, clang) = (front_end(clang), without_optimizer(clang));
    let mut compiled = Compiled::default();
    compiled.run(&front.arg(source).arg("-o").arg(&unoptimized))?;
    compiled.run(&opt.clone().arg(&unoptimized).arg("-o").arg(&optimized))?;
    compiled.run(&clang.clone().arg("-c").arg(&optimized).arg("-o").arg(out.join(OBJECT)))?;

    let (early, late) = (out.join("opt.yaml"), out.join("codegen.yaml"));
    let remarks = format!("-pass-remarks-output={}", early.display());
    opt.clone().arg(remarks).arg("-S").arg(&unoptimized).arg("-o").arg(out.join(IR)).run()?;
    save_assembly_and_remarks(&clang, &optimized, out, &late)?;
    fs::write(out.join(REMARKS), [fs::read(early)?, fs::read(late)?].concat())?;
    Ok(compiled)
}

/// The commands for one source, with their flags and their folder.
pub struct Recipe {
    pub clang: Tool,
    /// With its pipeline, where the variant has `passes`.
    pub opt: Option<Tool>,
    pub source: PathBuf,
    pub language: Language,
    transforms: Vec<Transform>,
    profile: Option<PgoProfile>,
    inputs: Inputs,
    key: String,
}

impl Recipe {
    pub fn new(
        job: &BuildJob,
        unit: &Unit,
        profile: Option<PgoProfile>,
        toolchain: &Toolchain,
        cache: &Cache,
    ) -> Result<Self> {
        let language = Language::of(&unit.source).context("a source of no known language")?;
        let source = as_argument(&unit.source);
        let added = job.transforms.iter().map(|name| name.parse()).collect::<Result<Vec<Transform>, _>>()?;
        let policy = job.policy.as_ref().map(|file| plugin::read_policy(job, file)).transpose()?;
        let (gated, policy_options) = policy.unwrap_or_default();
        let used =
            [added.clone(), gated, plugin::named_in(job.passes.as_deref().unwrap_or_default())].concat();

        let mut flags = native::flags(job, &unit.flags, toolchain);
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

        flags.extend(profile.iter().flat_map(PgoProfile::flags));
        let clang = toolchain.clang().within(&job.folder).args(flags);
        let inputs = inputs(toolchain, &clang, &job.folder, &source, cache)?;
        flags::check_vector_length(&job.target, &inputs.front_end)?;

        let (mut opt, mut key) = (None, cache::key(&(&inputs.key, job.times_itself)));
        if let Some(passes) = job.passes.as_ref().filter(|_| !language.is_machine_code()) {
            let program = toolchain.companion("opt")?;
            key = cache::key(&(key, passes, fingerprint(&program, cache)?));
            let tool = Tool::new(program).within(&job.folder).args(flags::for_opt(&inputs.front_end));
            opt = Some(tool.arg(format!("-passes={passes}")));
        }
        Ok(Self { clang, opt, source, language, transforms: used, profile, inputs, key })
    }
}

/// Files an object under its contents.
pub fn adopt(object: &Path, cache: &Cache) -> Result<Entry<Compiled>> {
    let content = fs::read(object)
        .map_err(|error| Fault::tool(format!("cannot read {}: {error}", object.display())))?;
    let hash = artifact::hash(&content);
    let mut entry = cache.entry("kernels", &cache::key(&hash), |out| {
        Ok(fs::write(out.join(OBJECT), content).map(|()| Compiled::default())?)
    })?;
    entry.value.sources = hash;
    Ok(entry)
}

pub fn unit(
    job: &BuildJob,
    unit: &Unit,
    profile: Option<PgoProfile>,
    toolchain: &Toolchain,
    cache: &Cache,
) -> Result<Entry<Compiled>> {
    if Language::of(&unit.source) == Some(Language::Object) {
        return adopt(&job.folder.join(&unit.source), cache);
    }
    let Recipe { clang, opt, source, language, transforms: used, profile, inputs: before, key } =
        Recipe::new(job, unit, profile, toolchain, cache)?;
    let mut entry = cache.entry("kernels", &key, |out| {
        let mut compiled = match &opt {
            Some(opt) => with_opt(&clang, opt, &source, out)?,
            None => with_clang(&clang, &source, language, out)?,
        };
        if !used.is_empty() && !language.is_machine_code() {
            compiled.transforms = remarks::activity(&fs::read(out.join(REMARKS))?, &used)?;
        }
        if let Some(profile) = &profile {
            fs::copy(profile.listing(), out.join(profile::LISTING))?;
        }
        for _ in 0..if job.times_itself { TIMED_BUILD_REPEATS } else { 0 } {
            let times = compiled.tools.iter().map(|tool| Ok(tool.run()?.cpu_time.as_nanos() as u64));
            compiled.repeats_ns.push(times.sum::<Result<u64>>()?);
        }
        before.ensure_unchanged(&inputs(toolchain, &clang, &job.folder, &source, cache)?)?;
        toolchain.ensure_unchanged(cache)?;
        Ok(compiled)
    })?;
    entry.value.sources = before.sources;
    Ok(entry)
}
