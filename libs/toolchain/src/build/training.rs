//! Records the profile that guides a build, by running the kernel at its point on the builder.
//!
//! The front end's counters follow the source and not the target. So one run here serves every architecture, and
//! a variant's own LLVM needs no profile runtime.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use payoff_host::cache::{self, Cache};
use payoff_host::command::{TIME_LIMIT, Tool};
use payoff_host::machine::host_arch;
use payoff_model::arch::Arch;
use payoff_model::build::{BuildJob, Training};
use payoff_model::failure::Fault;
use payoff_model::target::Target;
use payoff_model::workload::WorkloadKind;

use super::compile::Compiled;
use super::link::Link;
use super::object_file::Code;
use super::profile::{BRANCHES, INDEXED, LISTING, PgoProfile};
use super::recipe::Recipe;
use super::{flags, plugin, support};
use crate::compiler::{Toolchain, fingerprint};

const RAW: &str = "kernel.profraw";
const EXECUTABLE: &str = "training-run";

/// The number of calls follows the counts and not the clock, so that every builder records the same profile.
const ENOUGH_COUNTS: u64 = 1 << 24;
const MOST_CALLS: u64 = 1 << 15;

fn instrumenting() -> String {
    format!("-fprofile-instr-generate={RAW}")
}

/// The same kernel and driver, for this machine and its default clang.
fn instrumented_job(job: &BuildJob) -> Result<BuildJob> {
    let mut target = Target::native(host_arch()?);
    target.flags = flags::portable(&job.target.flags);
    // For a source that uses intrinsics.
    match target.arch {
        Arch::X86_64 => target.flags.push("-march=native".into()),
        Arch::Aarch64 => target.flags.push("-mcpu=native".into()),
        Arch::Riscv64 => {}
    }
    Ok(BuildJob {
        target,
        runs_on: None,
        toolchain: None,
        flags: [flags::portable(&job.flags), vec![instrumenting()]].concat(),
        passes: None,
        transforms: Vec::new(),
        policy: None,
        training: None,
        timed_against: None,
        driver_flags: flags::portable(&job.driver_flags),
        ..job.clone()
    })
}

fn instrumented_executable(job: &BuildJob, toolchain: &Toolchain, cache: &Cache) -> Result<PathBuf> {
    let WorkloadKind::Kernel { driver, .. } = &job.workload else {
        bail!(Fault::unsupported("only a kernel can be trained"));
    };
    let unit = &job.units()[0];
    let kernel =
        Compiled::new(Recipe::new(job, unit, None, toolchain, cache)?.into(), &unit.source, cache)?.object();
    let (harness, driver) =
        (support::harness(&job.target, toolchain, cache)?, support::driver(job, driver, toolchain, cache)?);
    let link = Link {
        toolchain,
        target: &job.target,
        folder: &job.folder,
        code: &Code::read(&kernel)?,
        objects: vec![kernel.display().to_string()],
        support: support::objects(&harness).chain([driver.object]).collect(),
        flags: flags::for_linking(&job.target, &job.flags),
        files: Vec::new(),
        is_dynamic: false,
        fewest_layouts: 1,
    };
    // The kernel needs no pages of its own here.
    let bounds = "-Wl,--defsym=payoff_kernel_start=0,--defsym=payoff_kernel_end=0";
    let clang = link.clang(&toolchain.linker()?)?.args([&instrumenting(), bounds]);
    let entry = cache.entry("trainers", &cache::key(&clang.line()), |out| {
        let linked = clang.clone().arg("-o").arg(out.join(EXECUTABLE)).run();
        if linked.as_ref().is_err_and(|error| error.to_string().contains("libclang_rt.profile")) {
            let advice = format!("clang has no profile runtime; install libclang-rt-{}-dev", toolchain.major);
            return Err(Fault::tool(advice).into());
        }
        linked.map(drop)
    })?;
    Ok(entry.folder.join(EXECUTABLE))
}

/// The sum of the counters in `llvm-profdata`'s text form.
fn total_count(listing: &str) -> u64 {
    let functions = listing.split("# Counter Values:\n").skip(1);
    functions.flat_map(|rest| rest.lines().map_while(|line| line.parse::<u64>().ok())).sum()
}

fn run(executable: &Path, training: &Training, merge: &Tool, out: &Path) -> Result<()> {
    let params: Vec<_> = training.point.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let record = |calls: u64, limit: Duration| {
        // The program appends to it.
        fs::write(out.join(BRANCHES), "")?;
        let tool = Tool::new(executable).arg(format!("--calls={calls}")).args(&params);
        tool.within(out).limited_to(limit).without_stdout().ending_descendants().run()?;
        merge.clone().args(["--text", RAW, "-o", LISTING]).within(out).run()?;
        anyhow::Ok(total_count(&String::from_utf8_lossy(&fs::read(out.join(LISTING))?)))
    };
    // The set-up, the call, and printing the outputs.
    let first_limit = Duration::from_secs_f64(3.0 * training.timeout_seconds);
    let calls = (ENOUGH_COUNTS / record(1, first_limit)?.max(1)).min(MOST_CALLS);
    if calls > 1 {
        record(calls, first_limit.max(TIME_LIMIT))?;
    }
    Ok(())
}

fn try_record(job: &BuildJob, training: &Training, reader: &Toolchain, cache: &Cache) -> Result<PgoProfile> {
    let writer = Toolchain::resolve(None, &job.folder, cache)?;
    let mut instrumented = instrumented_job(job)?;
    if plugin::is_used_by(job) {
        let plugin = plugin::build(&writer, &[], cache)?;
        instrumented.flags.extend(payoff_passes::clang_flags(&plugin.to_string_lossy(), &[]));
        instrumented.flags.extend(["-mllvm".to_owned(), payoff_passes::record_branches_option(BRANCHES)]);
    }
    let executable = instrumented_executable(&instrumented, &writer, cache)?;
    let merge = Tool::new(writer.companion("llvm-profdata")?).arg("merge");
    // A clang reads the indexed profiles of older releases, but not of newer ones.
    let indexer = if reader.major < writer.major { reader } else { &writer }.companion("llvm-profdata")?;
    let key = cache::key(&(cache.hash_file(&executable)?, &training.point, fingerprint(&indexer, cache)?));
    let entry = cache.entry("profiles", &key, |out| {
        run(&executable, training, &merge, out)?;
        Tool::new(&indexer).args(["merge", LISTING, "-o", INDEXED]).within(out).run().map(drop)
    })?;
    Ok(PgoProfile { folder: entry.folder, has_branches: plugin::is_used_by(job) })
}

/// The job's profile for the compiler `reader`, if the job is profile-guided.
pub fn record(job: &BuildJob, reader: &Toolchain, cache: &Cache) -> Result<Option<PgoProfile>> {
    let recorded = job.training.as_ref().map(|training| try_record(job, training, reader, cache)).transpose();
    recorded.map_err(|error| match error.downcast::<Fault>() {
        Ok(fault) => fault.within("recording its profile").into(),
        Err(error) => error,
    })
}
