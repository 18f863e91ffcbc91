//! The commands that compile a source.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_inventory::RemarkFormat;
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_model::language::Language;
use payoff_model::program::Unit;
use payoff_model::target::Target;
use payoff_passes::Transform;
use serde::Serialize;

use super::inputs::{Invocation, as_argument};
use super::profile::PgoProfile;
use super::records::{self, Recorder};
use super::{dialect, flags, line_tables, plugin, vector_length};
use crate::compiler::{CompilerKind, Toolchain, fingerprint};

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
    /// None for a compiler that keeps no remarks of LLVM's.
    pub recorder: Option<Recorder>,
}

/// The commands between a source and its object.
pub enum Chain {
    /// The compiler alone, so it gives what the user's own build would.
    One,
    /// The variant has `passes`. This `opt` runs them between clang's front end and back end.
    ClangAroundOpt(Tool),
    /// The compiler is `opt`, and this `llc` follows it.
    OptAndLlc(Tool),
}

/// What a compiler is asked to write.
#[derive(Clone, Copy)]
pub enum Product {
    Object,
    Assembly,
    /// As text, after the optimizer.
    Ir,
}

impl Product {
    /// None if this kind cannot write it.
    pub fn flags(self, kind: CompilerKind) -> Option<&'static [&'static str]> {
        use CompilerKind::{Clang, Flang, Gcc, Llc, Opt, Rustc};
        Some(match (self, kind) {
            (Self::Object, Clang | Flang | Gcc) => &["-c"],
            (Self::Object, Rustc) => &["--emit=obj"],
            (Self::Object, Opt | Llc) => &["-filetype=obj"],
            (Self::Assembly, Clang | Flang) | (Self::Ir, Opt) => &["-S"],
            // GCC's code is the same without debug info, and its listing much plainer.
            (Self::Assembly, Gcc) => &["-S", "-g0"],
            (Self::Assembly, Rustc) => &["--emit=asm"],
            (Self::Assembly, Opt | Llc) => &["-filetype=asm"],
            (Self::Ir, Clang | Flang) => &["-S", "-emit-llvm"],
            (Self::Ir, Rustc) => &["--emit=llvm-ir"],
            (Self::Ir, Gcc | Llc) => return None,
        })
    }
}

/// One serves all of a job's sources that have the same flags and language.
pub struct Recipe {
    pub invocation: Invocation,
    pub chain: Chain,
    /// Identifies the `opt` of a variant's `passes`, and that pipeline.
    pub opt_key: String,
    pub recording: Recording,
    pub remark_format: RemarkFormat,
    pub transforms: Vec<Transform>,
    pub profile_listing: Option<PathBuf>,
}

/// A flag that names another architecture would otherwise fail in the link, with no word of the cause.
fn check_arch(target: &Target, front_end: &[String]) -> Result<(), Fault> {
    let arch = flags::values(front_end, "-triple").next().and_then(|triple| triple.split('-').next());
    match arch.filter(|arch| arch.parse() != Ok(target.arch)) {
        Some(arch) => Err(Fault::unsupported(format!(
            "the flags compile for {arch}, but target `{}` is {}",
            target.name, target.arch
        ))),
        None => Ok(()),
    }
}

impl Recipe {
    pub fn new(
        job: &BuildJob,
        unit: &Unit,
        profile: Option<&PgoProfile>,
        toolchain: &Toolchain,
        cache: &Cache,
    ) -> Result<Self> {
        let keys = [
            job.passes.as_ref().map(|_| "`passes`"),
            job.transforms.first().map(|_| "`transforms`"),
            job.policy.as_ref().map(|_| "`policy`"),
        ];
        // A program may have some Fortran among its C.
        if toolchain.kind != CompilerKind::Flang {
            keys.into_iter().flatten().try_for_each(|key| toolchain.require_clang(key))?;
        }
        let added = job.transforms.iter().map(|name| name.parse()).collect::<Result<Vec<Transform>, _>>()?;
        let policy = job.policy.as_ref().map(|file| plugin::read_policy(job, file)).transpose()?;
        let (gated, policy_options) = policy.unwrap_or_default();
        let used =
            [added.clone(), gated, plugin::named_in(job.passes.as_deref().unwrap_or_default())].concat();

        let language = Language::of(&unit.source).context("a source of no known language")?;
        let (recording, mut flags) = match job.workload.program() {
            Some(_) => (Recording::WithTheObject, line_tables::flags(toolchain.kind, language, &job.folder)),
            None => (Recording::Apart, Vec::new()),
        };
        flags.extend(dialect::for_compiling(job, &unit.flags, language, toolchain, cache)?);
        // At -O0 the front end would withhold what the pipeline needs, and the back end would squander it.
        if job.passes.is_some() && !flags::has_optimization_level(&flags) {
            flags.push("-O2".into());
        }
        if language == Language::Ir && toolchain.kind == CompilerKind::Clang {
            flags.push("-Wno-override-module".into());
        }
        if plugin::is_used_by(job) {
            let plugin = plugin::build(toolchain, &used, cache)?;
            flags.extend(payoff_passes::clang_flags(&plugin.to_string_lossy(), &added));
            flags.extend(policy_options.into_iter().flat_map(|option| ["-mllvm".to_owned(), option]));
        }

        flags.extend(profile.filter(|_| !language.is_machine_code()).into_iter().flat_map(PgoProfile::flags));
        let mut invocation = Invocation::new(toolchain, job, flags, &as_argument(&unit.source))?;
        if recording == Recording::WithTheObject {
            let more = line_tables::symbol_flags(&invocation, cache)?;
            invocation = invocation.with_front_end_flags(more);
        }
        check_arch(&job.target, &invocation.front_end)?;
        vector_length::check(&job.target, &invocation.front_end)?;
        if language == Language::Ir {
            // It is for the compiler to complain of a file that is missing.
            let ir = fs::read_to_string(job.folder.join(&unit.source)).unwrap_or_default();
            vector_length::check(&job.target, &vector_length::words_of_ir(&ir))?;
        }

        let (mut chain, mut opt_inputs) = (Chain::One, None);
        if toolchain.kind == CompilerKind::Opt {
            let llc = dialect::llc_after(toolchain, job.target.arch, &invocation.flags, &job.folder, cache)?;
            chain = Chain::OptAndLlc(llc);
        }
        if let Some(passes) = job.passes.as_ref().filter(|_| !invocation.language.is_machine_code()) {
            let program = toolchain.companion("opt")?;
            opt_inputs = Some((passes, fingerprint(&program, cache)?));
            let tool = Tool::new(program).within(&job.folder).args(flags::for_opt(&invocation.front_end));
            chain = Chain::ClangAroundOpt(tool.arg(format!("-passes={passes}")));
        }
        let remark_format = match (toolchain.kind, &chain, recording) {
            (CompilerKind::Clang, Chain::One, Recording::WithTheObject) => {
                records::quickest_format(toolchain, job.target.arch, cache)?
            }
            _ => RemarkFormat::Yaml,
        };
        let profile_listing = profile.map(PgoProfile::listing);
        let opt_key = cache::key(&opt_inputs);
        let recipe =
            Self { invocation, chain, opt_key, recording, remark_format, transforms: used, profile_listing };
        let advice = "with -flto, the link's own pipeline would follow `passes` and hide what they did; \
                      leave out -flto, or name the link's pipeline with -Xlinker --lto-newpm-passes=PIPELINE";
        ensure!(matches!(recipe.chain, Chain::One) || recipe.lto().is_none(), Fault::unsupported(advice));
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

    pub fn kind(&self) -> CompilerKind {
        self.invocation.toolchain.kind
    }

    pub fn recorder(&self) -> Option<Recorder> {
        match self.kind() {
            _ if self.invocation.language.is_machine_code() => None,
            CompilerKind::Clang => Some(Recorder::Clang(self.remark_format)),
            CompilerKind::Flang => Some(Recorder::Flang),
            CompilerKind::Opt | CompilerKind::Llc => Some(Recorder::Opt),
            CompilerKind::Gcc | CompilerKind::Rustc => None,
        }
    }

    /// Whatever else it writes goes into `out`.
    pub fn compiler(&self, out: &Path) -> Tool {
        let command = self.invocation.command.clone();
        if self.invocation.language == Language::Fortran { command.arg("-J").arg(out) } else { command }
    }

    /// The last command of the chain, with its input. `optimized` is the folder of what the others made.
    pub fn back_end(&self, product: Product, source: &Path, optimized: &Path, out: &Path) -> Tool {
        let (tool, input) = match &self.chain {
            Chain::One => (self.compiler(out), source.to_owned()),
            Chain::ClangAroundOpt(_) => (self.without_optimizer(), optimized.join(OPTIMIZED)),
            Chain::OptAndLlc(llc) => (llc.clone(), optimized.join(OPTIMIZED)),
        };
        tool.args(product.flags(self.kind()).unwrap_or_default()).arg(input)
    }

    pub fn without_optimizer(&self) -> Tool {
        self.invocation.command.clone().args(["-Qunused-arguments", "-Xclang", "-disable-llvm-passes"])
    }

    pub fn front_end(&self) -> Tool {
        self.without_optimizer().args(["-Xclang", "-disable-O0-optnone"]).args(TO_BITCODE)
    }

    /// The commands that make the object in `out`.
    pub fn steps(&self, source: &Path, out: &Path) -> Vec<Step> {
        let step = |recorder, tool: Tool, output: &str| Step {
            tool: tool.arg("-o").arg(out.join(output)),
            recorder,
        };
        let mut steps = match &self.chain {
            Chain::One => Vec::new(),
            Chain::ClangAroundOpt(opt) => vec![
                step(self.recorder(), self.front_end().arg(source), UNOPTIMIZED),
                step(Some(Recorder::Opt), opt.clone().arg(out.join(UNOPTIMIZED)), OPTIMIZED),
            ],
            Chain::OptAndLlc(_) => vec![step(self.recorder(), self.compiler(out).arg(source), OPTIMIZED)],
        };
        steps.push(step(self.recorder(), self.back_end(Product::Object, source, out, out), OBJECT));
        steps
    }
}
