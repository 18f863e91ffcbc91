//! Records the profile that guides a build, by running the kernel or the program at its point on the builder.
//!
//! The front end's counters follow the source and not the target. So one run here serves every architecture, and
//! a variant's own LLVM needs no profile runtime.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use payoff_host::cache::{self, Cache};
use payoff_host::command::{Process, TIME_LIMIT, Tool};
use payoff_host::machine::host_arch;
use payoff_model::arch::Arch;
use payoff_model::build::{BuildJob, CompileTiming, Training};
use payoff_model::failure::Fault;
use payoff_model::program::{Script, filled};
use payoff_model::target::Target;
use payoff_model::workload::WorkloadKind;

use super::files::Inputs;
use super::link::Link;
use super::object_file::Code;
use super::profile::{BRANCHES, Fit, INDEXED, LISTING, PgoProfile};
use super::unit_objects::{self, UnitObject};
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

/// `-O3` gives the same counts as `-O2`, so variants at both levels share one run.
fn for_training(own: &[String]) -> Vec<String> {
    flags::portable(own).into_iter().map(|flag| if flag == "-O3" { "-O2".into() } else { flag }).collect()
}

/// The same sources, for this machine and its default clang.
fn instrumented_job(job: &BuildJob) -> Result<BuildJob> {
    let mut target = Target::native(host_arch()?);
    target.flags = flags::portable(&job.target.flags);
    // For a source that uses intrinsics.
    match target.arch {
        Arch::X86_64 => target.flags.push("-march=native".into()),
        Arch::Aarch64 => target.flags.push("-mcpu=native".into()),
        Arch::Riscv64 => {}
    }
    let mut workload = job.workload.clone();
    if let WorkloadKind::Program(program) = &mut workload {
        program.units.iter_mut().for_each(|unit| unit.flags = for_training(&unit.flags));
    }
    Ok(BuildJob {
        target,
        workload,
        runs_on: None,
        toolchain: None,
        flags: [for_training(&job.flags), vec![instrumenting(), "-Qunused-arguments".into()]].concat(),
        passes: None,
        transforms: Vec::new(),
        policy: None,
        training: None,
        compile_timing: CompileTiming::None,
        probed_against: None,
        driver_flags: flags::portable(&job.driver_flags),
        ..job.clone()
    })
}

fn instrumented_executable(job: &BuildJob, toolchain: &Toolchain, cache: &Cache) -> Result<PathBuf> {
    let (_, units) = unit_objects::compile_each(job, &job.units(), |_| Ok(None), cache)?;
    let mut support = Vec::new();
    if let WorkloadKind::Kernel { driver, .. } = &job.workload {
        support.extend(support::objects(&support::harness(&job.target, toolchain, cache)?));
        support.push(support::driver(job, driver, toolchain, cache)?.object);
    }
    let link = Link {
        toolchain,
        target: &job.target,
        folder: &job.folder,
        code: &Code::of_all(&Vec::from_iter(units.iter().map(UnitObject::path)))?,
        objects: units.iter().flat_map(UnitObject::for_linker).collect(),
        support,
        flags: flags::without_link_time_options(&flags::for_linking(&job.target, &job.flags)),
        inputs: Inputs::none(),
        // A program may need a library that is only there as a shared one.
        is_dynamic: job.workload.program().is_some(),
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

fn run_kernel(executable: &Path, training: &Training, merge: &Tool, out: &Path) -> Result<()> {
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

/// Runs each step once, in a copy of the program's inputs.
fn run_program(
    executable: &Path,
    script: &Script,
    inputs: &[u8],
    training: &Training,
    merge: &Tool,
    out: &Path,
) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, counts) = (scratch.path().join("run").join(script.nest()), scratch.path().join("counts"));
    for folder in [&folder, &counts] {
        fs::create_dir_all(folder)?;
    }
    tar::Archive::new(inputs).unpack(scratch.path().join("run"))?;
    fs::write(folder.join(BRANCHES), "")?;
    let file = |path: &PathBuf| folder.join(filled(&path.to_string_lossy(), &training.point));
    for step in &script.steps {
        let process = Process {
            name: script.name.clone(),
            // `%m` has each process add to the counts of those before it.
            environment: vec![("LLVM_PROFILE_FILE".into(), counts.join("%m.profraw").into())],
            stdin: step.stdin.as_ref().map(file),
            stdout: step.stdout.as_ref().map(file),
            exit_status: script.exit_status,
        };
        let tool = Tool::new(executable).args(step.args.iter().map(|word| filled(word, &training.point)));
        // Counting makes it slower.
        let limit = Duration::from_secs_f64(3.0 * training.timeout_seconds);
        let tool = tool.within(&folder).limited_to(limit).without_stdout().ending_descendants();
        let stderr = tool.run_as(&process)?.stderr;
        step.stderr.iter().try_for_each(|path| fs::write(file(path), &stderr))?;
    }
    let has_counts = fs::read_dir(&counts)?.next().is_some();
    ensure!(
        has_counts,
        Fault::tool("the program wrote no counts; it must end by `exit` or return from `main`")
    );
    fs::copy(folder.join(BRANCHES), out.join(BRANCHES))?;
    merge.clone().arg("--text").arg(&counts).args(["-o", LISTING]).within(out).run().map(drop)
}

/// Builds and runs an instrumented job, and gives the folder of what it recorded.
fn train(
    job: &BuildJob,
    training: &Training,
    [writer, reader]: [&Toolchain; 2],
    cache: &Cache,
) -> Result<PathBuf> {
    let executable = instrumented_executable(job, writer, cache)?;
    let merge = Tool::new(writer.companion("llvm-profdata")?).arg("merge");
    // A clang reads the indexed profiles of older releases, but not of newer ones.
    let indexer = if reader.major < writer.major { reader } else { writer }.companion("llvm-profdata")?;
    let script = match &job.workload {
        WorkloadKind::Kernel { .. } => None,
        WorkloadKind::Program(program) => Some(&program.script),
        WorkloadKind::GoogleBenchmark(_) => bail!(Fault::unsupported("a Google Benchmark cannot be trained")),
    };
    let inputs = Inputs::of(job)?;
    let run = (&training.point, script.map(|script| (&script.name, &script.steps)), &inputs.hash);
    let key = cache::key(&(cache.hash_file(&executable)?, run, fingerprint(&indexer, cache)?));
    let entry = cache.entry("profiles", &key, |out| {
        match script {
            Some(script) => run_program(&executable, script, &inputs.archive, training, &merge, out)?,
            None => run_kernel(&executable, training, &merge, out)?,
        }
        Tool::new(&indexer).args(["merge", LISTING, "-o", INDEXED]).within(out).run().map(drop)
    })?;
    Ok(entry.folder)
}

fn try_record(job: &BuildJob, training: &Training, reader: &Toolchain, cache: &Cache) -> Result<PgoProfile> {
    reader.require_clang("`pgo`")?;
    let writer = Toolchain::resolve(None, &job.folder, cache)?;
    let mut instrumented = instrumented_job(job)?;
    let folder = train(&instrumented, training, [&writer, reader], cache)?;
    // A run of its own, so that the counts are the very ones that a side without the plugin gets.
    let mut branches = None;
    if plugin::is_used_by(job) {
        let plugin = plugin::build(&writer, &[], cache)?;
        instrumented.flags.extend(payoff_passes::clang_flags(&plugin.to_string_lossy(), &[]));
        instrumented.flags.extend(["-mllvm".to_owned(), payoff_passes::record_branches_option(BRANCHES)]);
        branches = Some(train(&instrumented, training, [&writer, reader], cache)?.join(BRANCHES));
    }
    let fit = if job.workload.program().is_some() { Fit::WhereItCan } else { Fit::EveryFunction };
    Ok(PgoProfile { folder, branches, fit })
}

/// The job's profile for the compiler `reader`, if the job is profile-guided.
pub fn record(job: &BuildJob, reader: &Toolchain, cache: &Cache) -> Result<Option<PgoProfile>> {
    let recorded = job.training.as_ref().map(|training| try_record(job, training, reader, cache)).transpose();
    recorded.map_err(|error| match error.downcast::<Fault>() {
        Ok(fault) => fault.within("recording its profile").into(),
        Err(error) => error,
    })
}
