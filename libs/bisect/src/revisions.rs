//! Searches a list of compilers, or the commits of one.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use payoff_client::observer::Observer;
use payoff_host::cache;
use payoff_host::cache::{Cache, Entry};
use payoff_host::command::Tool;
use payoff_host::signals::StopSignals;
use payoff_model::build::BuildJob;
use payoff_model::failure::Fault;
use payoff_toolchain::build::stages::{self, Build};
use payoff_toolchain::compiler;

use crate::bisection::{Bisection, INTERRUPTED};
use crate::conclusion::{Conclusion, Suspect};
use crate::listing::diff;
use crate::request::Commits;
use crate::search::{Probing, Rise};

struct Checkout<'a> {
    clone: PathBuf,
    build: &'a str,
    clang: &'a Path,
}

pub struct Revisions<'a> {
    /// Paths of compilers, or hashes of commits.
    ids: Vec<String>,
    labels: Vec<String>,
    checkout: Option<Checkout<'a>>,
}

fn git(folder: &Path) -> Tool {
    Tool::new("git").arg("-C").arg(folder)
}

impl Checkout<'_> {
    /// The build folder stays from commit to commit, so each build is incremental.
    async fn compiler(&self, commit: &str, log: &Path, observer: &dyn Observer) -> Result<String> {
        git(&self.clone).args(["checkout", "--quiet", "--force", "--detach", commit]).run()?;
        observer.note(&format!("building {}", &commit[..12]));
        let (output, mut signals) = (File::create(log)?, StopSignals::catch()?);
        let mut shell = tokio::process::Command::new("sh");
        shell.args(["-c", self.build]).current_dir(&self.clone).process_group(0);
        let mut child = shell.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
        let group = nix::unistd::Pid::from_raw(child.id().context("the build has no process")?.cast_signed());
        let status = tokio::select! {
            status = child.wait() => status?,
            () = signals.next() => {
                nix::sys::signal::killpg(group, nix::sys::signal::Signal::SIGTERM)?;
                bail!(INTERRUPTED);
            }
        };
        // A kill says nothing about the commit.
        ensure!(status.code().is_some(), "the build was killed; the same command resumes");
        let text = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        let last =
            payoff_model::text::diagnostic(text.trim_end().lines().last().unwrap_or_default().as_bytes());
        ensure!(status.success(), Fault::tool(format!("it does not build: {last}")));
        Ok(self.clone.join(self.clang).display().to_string())
    }
}

impl<'a> Revisions<'a> {
    pub fn of_toolchains(names: &[String]) -> Result<Self> {
        let here = std::env::current_dir()?;
        let ids = names.iter().map(|name| Ok(compiler::locate(Some(name), &here)?.display().to_string()));
        Ok(Self { ids: ids.collect::<Result<_>>()?, labels: names.to_vec(), checkout: None })
    }

    pub fn of_commits(commits: &'a Commits, bisection: &Bisection<'_>) -> Result<Self> {
        let Commits { repository, range, build, clang } = commits;
        ensure!(range.contains("..") && !range.contains("..."), "write the range as GOOD..BAD");
        let log = git(repository).args(["log", "--first-parent", "--reverse", "--format=%H %h %s"]);
        let suspects = log.clone().args(["--end-of-options", range, "--"]).stdout_text()?;
        let (first, _) = suspects.split_once(' ').with_context(|| format!("{range} holds no commit"))?;
        // Where GOOD is on a branch, the search starts from the fork.
        let lines = log.args(["-1", &format!("{first}^"), "--"]).stdout_text()? + &suspects;
        let (ids, labels) = lines
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(id, label)| (id.to_owned(), payoff_model::text::diagnostic(label.as_bytes())))
            .unzip();
        let clone = bisection.file("clone");
        if !clone.exists() {
            Tool::new("git")
                .args(["clone", "--quiet", "--shared", "--no-checkout", "--"])
                .arg(repository)
                .arg(&clone)
                .run()?;
        }
        let checkout = Checkout { clone, build, clang };
        Ok(Self { ids, labels, checkout: Some(checkout) })
    }

    /// The object, with its IR and assembly. They are kept, since a commit's compiler is not.
    async fn compiled(&self, bisection: &Bisection<'_>, place: usize) -> Result<Entry<[String; 2]>> {
        let (store, id) = (Cache::open(&bisection.folder)?, &self.ids[place]);
        if let Ok(entry) = store.entry("revisions", &cache::key(id), |_| bail!("not compiled yet")) {
            return Ok(entry);
        }
        let compiler = match &self.checkout {
            Some(checkout) => checkout.compiler(id, &bisection.file("build.log"), bisection.observer).await?,
            None => id.clone(),
        };
        let job = BuildJob { toolchain: Some(compiler), ..bisection.jobs[1].clone() };
        store.entry("revisions", &cache::key(id), |out| {
            let build = Build::new(&job, &bisection.cache)?;
            stages::merge(&job, &build.objects(), &out.join("all.o"), &bisection.cache)?;
            Ok([build.ir(&bisection.cache)?, build.assembly(&bisection.cache)?])
        })
    }

    async fn against_the_first(&self, bisection: &Bisection<'_>, place: usize) -> Result<[PathBuf; 2]> {
        Ok([
            self.compiled(bisection, 0).await?.folder.join("all.o"),
            self.compiled(bisection, place).await?.folder.join("all.o"),
        ])
    }
}

pub async fn search(revisions: &Revisions<'_>, bisection: &mut Bisection<'_>) -> Result<Conclusion> {
    let labels = &revisions.labels;
    ensure!(labels.len() >= 2, "there must be a good compiler or commit, and a bad one after it");
    bisection.link_both_as_the_variant();
    let objects =
        async |bisection: &Bisection<'_>, place| revisions.against_the_first(bisection, place).await;
    let last = labels.len() - 1;
    let effect = bisection.confirm(&labels[last], async |bisection| objects(bisection, last).await).await?;
    let probing = if revisions.checkout.is_some() { Probing::TooCostly } else { Probing::OnBothSides };
    let searched = bisection.search(labels, &vec![1.0; last], effect, probing, objects).await?;

    let suspect = async |Rise { before, after, .. }| {
        let texts = [
            revisions.compiled(bisection, before).await?.value,
            revisions.compiled(bisection, after).await?.value,
        ];
        let listing =
            |kind: usize| diff([&labels[before], &labels[after]], [&texts[0][kind], &texts[1][kind]]);
        let unjudged = if after > before + 1 { "  only the last of these could be judged\n" } else { "" };
        Ok(Suspect {
            names: labels[before + 1..=after].to_vec(),
            details: format!("{unjudged}  it follows: {}\n", labels[before]),
            diff: Some(listing(0)).filter(|ir| !ir.is_empty()).unwrap_or_else(|| listing(1)),
        })
    };
    let conclusion = searched.conclude(bisection, effect, suspect).await?;
    conclusion
        .with_context(|| format!("{} differs from itself: {}", labels[0], bisection.describe(&labels[0])))
}
