//! The real programs that ship with payoff: listing them, getting their sources, and their own checks.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{PAYOFF, Project, Ran, assert_contains, column};

/// With a cargo that has downloaded nothing yet, and a home of its own.
fn download(project: &Project, home: &str) -> Command {
    let mut command = project.command_without_database(home, PAYOFF);
    command.args(["corpus", "--download", "bzip2"]).env("CARGO_HOME", project.path("cargo"));
    command
}

fn ran(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

fn only_entry(folder: PathBuf) -> PathBuf {
    let entries = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries[0].clone()
}

#[test]
fn the_corpus_is_listed_without_cargo_or_a_home() {
    let project = Project::with_empty_cache();
    let mut list = project.command_without_database("home", PAYOFF);
    let listed = ran(list.args(["corpus", "--format", "json"]).env("PATH", "/nonexistent")).exits(0).json();
    assert!(listed.as_array().unwrap().len() >= 15 && !project.path("home").exists());
    assert_eq!([&listed[0]["name"], &listed[0]["crate"]["name"]], ["bzip2", "bzip2-sys"]);
    assert_contains(&project.payoff(&["corpus", "sqlit"]).exits(2).stderr, "did you mean `sqlite`?");
}

#[test]
fn a_download_that_cannot_be_made_says_why() {
    let project = Project::with_empty_cache();
    let without_cargo = ran(download(&project, "home").env("PATH", "/nonexistent")).exits(2).stderr;
    assert_contains(&without_cargo, "cargo is not on PATH");
    let offline = ran(download(&project, "home").env("CARGO_NET_OFFLINE", "true")).exits(2).stderr;
    assert_contains(&offline, "cannot get the sources of bzip2: cannot download bzip2-sys");
    assert_contains(&offline, "While you are online");
}

#[test]
fn sources_are_downloaded_once_mended_when_changed_and_refused_by_their_hash() {
    let project = Project::with_empty_cache();
    let start = |_| download(&project, "home").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let both = [0, 1].map(start).map(|child| Ran::from(child.wait_with_output().unwrap()).exits(0).stderr);
    assert_eq!(both.concat().matches("downloading bzip2-sys").count(), 1, "{both:?}");
    let archive = only_entry(only_entry(project.path("cargo/registry/cache")));

    let folder = only_entry(project.path("home/cache/corpus")).join("bzip2");
    let original = fs::read(folder.join("blocksort.c")).unwrap();
    fs::write(folder.join("blocksort.c"), "edited").unwrap();
    ran(download(&project, "home").env("PATH", "/nonexistent")).exits(0);
    assert_eq!(fs::read(folder.join("blocksort.c")).unwrap(), original);

    fs::write(&archive, "another crate").unwrap();
    let refused = ran(&mut download(&project, "other home")).exits(2).stderr;
    assert_contains(&refused, &format!("{} has the SHA-256", archive.display()));
    assert!(!only_entry(project.path("other home/cache/corpus")).join("bzip2").exists());
}

/// The variant changes no code, so it is its pinned output that checks each program.
fn count(project: &Project, programs: &[&str], flags: &[&str], targets: &str) -> Value {
    let (programs, flags) = (json!(programs), json!(flags));
    let variants = format!("[{{ name = 'one', flags = {flags} }}, {{ name = 'other', flags = {flags} }}]");
    project.write(
        "sweep.toml",
        format!("name = 'corpus'\ncorpus = {programs}\nvariant = {variants}\ntarget = [{targets}]"),
    );
    let report = project.run(0, &["--run-identical"]);
    for comparison in report["comparisons"].as_array().unwrap() {
        assert!(comparison["value"].as_f64() > Some(1e8), "{comparison:#}");
        assert_eq!(comparison["value"], comparison["baseline_value"], "{comparison:#}");
    }
    report
}

#[test]
fn a_program_passes_its_check_and_its_count_repeats() {
    let target = "{ name = 'arm', arch = 'aarch64', evidence = 'counted' }";
    assert_eq!(column(&count(&Project::new(), &["zlib"], &["-O2"], target), "kernel"), ["zlib"]);
}

#[test]
#[ignore = "compiles the whole corpus three times"]
fn every_program_passes_its_check_on_every_architecture() {
    let targets = "{ name = 'x86', arch = 'x86_64', evidence = 'counted', flags = ['-march=x86-64-v3'] },
        { name = 'arm', arch = 'aarch64', evidence = 'counted' },
        { name = 'rvv', arch = 'riscv64', evidence = 'counted', flags = ['-march=rva22u64_v'] }";
    let report = count(&Project::new(), &["*"], &["-O3"], targets);
    assert_eq!(column(&report, "kernel").len(), 3 * payoff_corpus::CorpusProgram::all().len());
}
