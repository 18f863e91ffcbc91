//! Records the profile that guides a build, by running the kernel at its point on the builder.
//!
//! The front end's counters follow the source and not the target. So one run here serves every architecture, and
//! a variant's own LLVM needs no profile runtime.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use payoff_model::build::{BuildJob, Failure, Training};
use payoff_model::sweep::{Arch, Target};

use super::link::Link;
use super::object_file::Code;
use super::{compile, flags, plugin, support};
use crate::cache::{self, Cache};
use crate::command::{TIME_LIMIT, Tool};
use crate::machine::host_arch;
use crate::toolchain::{Toolchain, fingerprint};

pub const LISTING: &str = "profile.txt";
const INDEXED: &str = "kernel.profdata";
const BRANCHES: &str = "branches.txt";
const RAW: &str = "kernel.profraw";
const EXECUTABLE: &str = "training-run";

/// The number of calls follows the counts and not the clock, so that every builder records the same profile.
const ENOUGH_COUNTS: u64 = 1 << 24;
const MOST_CALLS: u64 = 1 << 15;

/// The compiler that a profile is for.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub toolchain: &'a Toolchain,
    /// The plugin also takes a record of how well each branch is predicted.
    pub has_plugin: bool,
}

pub struct Profile {
    folder: PathBuf,
    has_branches: bool,
}

impl Profile {
    pub fn listing(&self) -> PathBuf {
        self.folder.join(LISTING)
    }

    /// Left to itself, clang only warns of a profile that does not fit, and builds without it.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("-fprofile-instr-use={}", self.folder.join(INDEXED).display()),
            "-Werror=profile-instr-out-of-date".to_owned(),
            "-Werror=profile-instr-unprofiled".to_owned(),
        ];
        if self.has_branches {
            let branches = self.folder.join(BRANCHES);
            flags.extend([
                "-mllvm".to_owned(),
                payoff_passes::read_branches_option(&branches.to_string_lossy()),
            ]);
        }
        flags
    }
}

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
        times_itself: false,
        driver_flags: flags::portable(&job.driver_flags),
        ..job.clone()
    })
}

fn instrumented_executable(job: &BuildJob, toolchain: &Toolchain, cache: &Cache) -> Result<PathBuf> {
    let kernel = compile::kernel(job, toolchain, cache)?.folder.join(compile::OBJECT);
    let (harness, driver) =
        (support::harness(&job.target, toolchain, cache)?, support::driver(job, toolchain, cache)?);
    let link = Link {
        toolchain,
        target: &job.target,
        folder: &job.folder,
        code: &Code::read(&kernel)?,
        objects: vec![kernel.display().to_string()],
        support: harness.objects().chain(driver.objects()).collect(),
        flags: flags::for_linking(&job.target, &job.flags),
        files: Vec::new(),
        is_dynamic: false,
    };
    // The kernel needs no pages of its own here.
    let bounds = "-Wl,--defsym=payoff_kernel_start=0,--defsym=payoff_kernel_end=0";
    let clang = link.clang(&toolchain.linker()?)?.args([&instrumenting(), bounds]);
    let entry = cache.entry("trainers", &cache::key(&clang.line()), |out| {
        let linked = clang.clone().arg("-o").arg(out.join(EXECUTABLE)).run();
        if linked.as_ref().is_err_and(|error| error.to_string().contains("libclang_rt.profile")) {
            let advice = format!("clang has no profile runtime; install libclang-rt-{}-dev", toolchain.major);
            return Err(Failure::new(advice).into());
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
        tool.within(out).limited_to(limit).without_stdout().run()?;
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

fn try_record(job: &BuildJob, training: &Training, reader: Reader<'_>, cache: &Cache) -> Result<Profile> {
    let writer = Toolchain::resolve(None, &job.folder, cache)?;
    let mut instrumented = instrumented_job(job)?;
    if reader.has_plugin {
        let plugin = plugin::build(&writer, &[], cache)?;
        instrumented.flags.extend(payoff_passes::clang_flags(&plugin.to_string_lossy(), &[]));
        instrumented.flags.extend(["-mllvm".to_owned(), payoff_passes::record_branches_option(BRANCHES)]);
    }
    let executable = instrumented_executable(&instrumented, &writer, cache)?;
    let merge = Tool::new(writer.companion("llvm-profdata")?).arg("merge");
    // A clang reads the indexed profiles of older releases, but not of newer ones.
    let indexer = if reader.toolchain.major < writer.major { reader.toolchain } else { &writer }
        .companion("llvm-profdata")?;
    let key = cache::key(&(cache.hash_file(&executable)?, &training.point, fingerprint(&indexer, cache)?));
    let entry = cache.entry("profiles", &key, |out| {
        run(&executable, training, &merge, out)?;
        Tool::new(&indexer).args(["merge", LISTING, "-o", INDEXED]).within(out).run().map(drop)
    })?;
    Ok(Profile { folder: entry.folder, has_branches: reader.has_plugin })
}

pub fn record(job: &BuildJob, training: &Training, reader: Reader<'_>, cache: &Cache) -> Result<Profile> {
    try_record(job, training, reader, cache).map_err(|error| match error.downcast::<Failure>() {
        Ok(failure) => Failure { error: format!("recording its profile: {failure}"), ..failure }.into(),
        Err(error) => error,
    })
}
