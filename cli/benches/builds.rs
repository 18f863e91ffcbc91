//! What a build costs beside plain clang's, and whether compile times' intervals are true: `cargo bench --bench builds`.
//!
//! Arguments choose among the parts `intervals`, `bzip2`, `lua` and `zstd`, and between `quiet` and `busy`.

#[path = "support/conditions.rs"]
mod conditions;
#[path = "support/programs.rs"]
mod programs;
#[allow(dead_code, reason = "only the server's Postgres is used")]
mod support;

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use payoff_client::local::postgres::PrivatePostgres;
use payoff_host::command::Tool;
use payoff_host::machine::Core;
use payoff_model::finding::Verdict;
use payoff_model::report::Report;
use payoff_toolchain::compiler;
use serde_json::json;

use self::conditions::is_wanted;
use self::programs::Program;
use self::support::{Server, payoff, stdout};

/// Rounds go on until plain clang has had this much. A debug build only shows that this works.
const PLAIN_SECONDS: f64 = if cfg!(debug_assertions) { 1.0 } else { 20.0 };
const TIMED_KERNELS: usize = if cfg!(debug_assertions) { 10 } else { 60 };
const TIMED_PROGRAMS: usize = if cfg!(debug_assertions) { 1 } else { 3 };
const POSTGRES: &str = "home/postgres";
/// Linux gives a process's times in these.
const TICKS_IN_A_SECOND: f64 = 100.0;

/// The CPU time of Postgres and its children, living or ended.
fn postgres_seconds(folder: &Path) -> Result<f64> {
    let pid_file = fs::read_to_string(folder.join(POSTGRES).join("data/postmaster.pid"))?;
    let server = pid_file.lines().next().context("Postgres has no process id")?;
    let mut ticks = 0.0;
    for process in fs::read_dir("/proc")? {
        let Ok(status) = fs::read_to_string(process?.path().join("stat")) else { continue };
        let (name, fields) = status.rsplit_once(") ").context("a process has no name")?;
        let fields: Vec<_> = fields.split(' ').collect();
        if name.split(' ').next() == Some(server) || fields[1] == server {
            ticks += fields[11..15].iter().map(|field| field.parse::<f64>()).sum::<Result<f64, _>>()?;
        }
    }
    Ok(ticks / TICKS_IN_A_SECOND)
}

/// The CPU time of the processes that have been waited for.
fn children_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// One command for each source and one to link, as a Makefile would have it.
fn plain_commands(program: &Program, folder: &Path) -> Result<Vec<Tool>> {
    let clang = Tool::new(compiler::locate(None, folder)?).within(folder).args(["-O2", "-Qunused-arguments"]);
    let objects = Vec::from_iter((0..program.sources.len()).map(|index| format!("plain{index}.o")));
    let compile =
        |(source, object)| clang.clone().args(&program.flags).arg("-c").arg(source).arg("-o").arg(object);
    let link = clang
        .clone()
        .args(["-fuse-ld=lld", "-static-pie", "-o", "plain"])
        .args(&objects)
        .args(&program.flags);
    Ok(program.sources.iter().zip(&objects).map(compile).chain([link]).collect())
}

/// Builds again and again until payoff is done, and gives each command's CPU times.
fn keep_company(commands: &[Tool], is_done: &AtomicBool) -> Result<Vec<Vec<f64>>> {
    let mut seconds = vec![Vec::new(); commands.len()];
    for place in (0..commands.len()).cycle() {
        if !seconds[place].is_empty() && is_done.load(Ordering::Relaxed) {
            break;
        }
        seconds[place].push(commands[place].run()?.cpu_time.as_secs_f64());
    }
    Ok(seconds)
}

/// Runs a sweep whose variants all give the same code, so that it only builds.
fn build(folder: &Path, workload: &str, variants: &[Vec<String>], options: &[&str]) -> Result<Report> {
    let variant = |(index, flags)| format!("[[variant]]\nname = 'v{index}'\nflags = {}\n", json!(flags));
    let variants: String = variants.iter().enumerate().map(variant).collect();
    fs::write(folder.join("sweep.toml"), format!("name = 'builds'\n{workload}\n{variants}"))?;
    let printed = stdout(payoff(folder).args(["run", "sweep.toml", "--format", "json"]).args(options))?;
    let report: Report = serde_json::from_slice(&printed)?;
    ensure!(
        report.comparisons.iter().all(|each| each.finding.verdict == Verdict::Identical),
        "something ran"
    );
    Ok(report)
}

fn section(program: &Program) -> String {
    let Program { name, sources, flags, args, inputs } = program;
    let [sources, flags, args, inputs] = [json!(sources), json!(flags), json!(args), json!(inputs)];
    format!(
        "[[program]]\nname = '{name}'\nsources = {sources}\nflags = {flags}\nargs = {args}\ninputs = {inputs}"
    )
}

/// The CPU time of a whole `payoff run` and of two plain builds, since a sweep has two sides. They share the caller's core,
/// because the speed of a shared machine can differ by half from one build to the next, and from one core to the other.
fn time_round(program: &Program, folder: &Path) -> Result<[f64; 2]> {
    // The objects record their flags, outside the code. So no side or round finds another's work in the cache.
    let round = rand::random::<u32>();
    let flags = |side| vec!["-O2".into(), format!("-DSIDE_{side}={round}"), "-frecord-command-line".into()];
    let commands = plain_commands(program, folder)?;
    let (before, is_done) = (children_seconds()? + postgres_seconds(folder)?, &AtomicBool::new(false));
    let plain = std::thread::scope(|scope| {
        let company = scope.spawn(|| keep_company(&commands, is_done));
        let built = build(folder, &section(program), &[0, 1].map(flags), &[]);
        is_done.store(true, Ordering::Relaxed);
        built.and_then(|_| company.join().expect("a plain build does not panic"))
    })?;
    let ours = children_seconds()? + postgres_seconds(folder)? - before - plain.iter().flatten().sum::<f64>();
    let one_build: f64 = plain.iter().map(|times| times.iter().sum::<f64>() / times.len() as f64).sum();
    Ok([ours, 2.0 * one_build])
}

fn print_cost(program: &Program, folder: &Path) -> Result<()> {
    let (mut plain, mut ours, mut builds) = (0.0, 0.0, 0.0);
    while plain < PLAIN_SECONDS {
        let round = Core::choose(None)?.run(|| time_round(program, folder))?;
        (ours, plain, builds) = (ours + round[0], plain + round[1], builds + 2.0);
    }
    let run =
        Tool::new(folder.join("plain")).within(folder).args(&program.args).run()?.cpu_time.as_secs_f64();
    let (name, sources, ratio) = (program.name, program.sources.len(), ours / plain);
    let (plain, ours) = (plain / builds, ours / builds);
    println!("| {name} | {sources} | {run:.2} s | {plain:.2} s | {ours:.2} s | {ratio:.2} |");
    Ok(())
}

/// Every variant has the baseline's own commands, so each interval should hold 1.
fn print_intervals(name: &str, workload: &str, variants: usize, folder: &Path) -> Result<()> {
    let report = build(folder, workload, &vec![vec!["-O2".into()]; 1 + variants], &["--time-builds"])?;
    let times = Vec::from_iter(report.compile_times().into_iter().map(|(_, time)| time));
    ensure!(times.len() == variants, "a build was not timed");
    let holding = times.iter().filter(|time| (time.low..=time.high).contains(&1.0)).count();
    let mut widths = Vec::from_iter(times.iter().map(|time| time.high / time.ratio - 1.0));
    widths.sort_by(f64::total_cmp);
    let (pairs, width) = (times[0].pairs_ns.len(), 100.0 * widths[variants / 2]);
    println!("| {name} | {pairs} | {holding} of {variants} | ±{width:.1}% |");
    Ok(())
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let programs = programs::all(folder)?;
    // Postgres stays up between the runs. The server that starts it then leaves, or its idle queries would be counted.
    let _postgres =
        Server::start(folder).and_then(|_server| PrivatePostgres::join(&folder.join(POSTGRES)))?;
    let starter = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/starter");
    let kernel = format!(
        "[[kernel]]\nname = 'starter'\nsource = '{starter}/kernel.c'\ndriver = '{starter}/driver.c'\nparams = {{ n = 1 }}"
    );
    // A compiler is hashed when it is first used, and never again.
    build(folder, &kernel, &[Vec::new(), Vec::new()], &[])?;

    conditions::under_each(|condition| {
        println!("| {condition} | sources | one run | plain clang's CPU | payoff's, with Postgres | ratio |");
        println!("| --- | ---: | ---: | ---: | ---: | ---: |");
        programs
            .iter()
            .filter(|program| is_wanted(program.name))
            .try_for_each(|program| print_cost(program, folder))
    })?;
    if is_wanted("intervals") {
        println!("\n| identical commands | pairs | 95% intervals that hold 1 | median width |");
        println!("| --- | ---: | ---: | ---: |");
        print_intervals("a kernel", &kernel, TIMED_KERNELS, folder)?;
        print_intervals(programs[0].name, &section(&programs[0]), TIMED_PROGRAMS, folder)?;
    }
    Ok(())
}
