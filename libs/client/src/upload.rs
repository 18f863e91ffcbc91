//! Gathers the files that a sweep is built from, for a builder that does not have them.
//!
//! It reads `#include` lines itself, since the submitter may have no compiler.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use payoff_model::artifact::MOST_ARTIFACT_BYTES;
use payoff_model::language::Language;
use payoff_model::plan::Plan;
use payoff_model::program::tidy;
use payoff_model::workload::WorkloadKind;
use walkdir::WalkDir;

const SEARCH_FLAGS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];

pub struct Archive {
    pub tar: Vec<u8>,
    /// The plan's folder within it.
    pub folder: PathBuf,
}

#[derive(Default)]
struct Gathering {
    files: BTreeSet<PathBuf>,
    /// Folders that a path passes through, which must exist though they may be empty.
    folders: BTreeSet<PathBuf>,
    scanned: BTreeSet<(PathBuf, Vec<PathBuf>)>,
}

impl Gathering {
    fn add(&mut self, path: &Path) -> Result<PathBuf> {
        let file = tidy(path);
        let is_same = fs::canonicalize(&file).ok() == Some(fs::canonicalize(path)?);
        ensure!(is_same, "{} goes up from a symbolic link", path.display());
        self.folders
            .extend(path.ancestors().filter(|step| step.ends_with("..")).filter_map(Path::parent).map(tidy));
        self.files.insert(file.clone());
        Ok(file)
    }

    /// Adds a source, and whatever it includes under any condition. A header that is not found is the system's.
    fn scan(&mut self, path: &Path, search: &[PathBuf]) -> Result<()> {
        let file = self.add(path)?;
        if !self.scanned.insert((file.clone(), search.to_vec()))
            || matches!(Language::of(&file), Some(Language::Ir | Language::Object))
        {
            return Ok(());
        }
        for (index, line) in String::from_utf8_lossy(&fs::read(&file)?).lines().enumerate() {
            let unknowable =
                || format!("{}:{} names a file that only a compiler could find", file.display(), index + 1);
            ensure!(!line.contains(".incbin") && !line.contains(".include "), unknowable());
            let directive =
                line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#').map(str::trim_start);
            let keywords = ["include_next", "include", "import", "embed"];
            let operand = keywords.iter().find_map(|keyword| directive?.strip_prefix(keyword));
            let Some(operand) =
                operand.map(str::trim_start).or_else(|| Some(line.split_once("__has_include(")?.1))
            else {
                continue;
            };
            let name = operand.strip_prefix(['"', '<']).and_then(|rest| rest.split_once(['"', '>']));
            let name = name
                .map(|(name, _)| Path::new(name))
                .filter(|name| name.is_relative())
                .with_context(unknowable)?;
            let beside = file.parent().filter(|_| operand.starts_with('"'));
            for header in
                beside.into_iter().chain(search.iter().map(PathBuf::as_path)).map(|folder| folder.join(name))
            {
                if header.is_file() {
                    self.scan(&header, search)?;
                }
            }
        }
        Ok(())
    }

    fn compilation(&mut self, folder: &Path, source: &Path, flags: &[String]) -> Result<()> {
        ensure!(source.is_relative(), "{} is an absolute path", source.display());
        ensure!(Language::of(source) != Some(Language::Fortran), "builders have no flang");
        let (mut search, mut named) = (Vec::new(), Vec::new());
        for (index, flag) in flags.iter().enumerate() {
            let after_flag = index > 0 && SEARCH_FLAGS.contains(&flags[index - 1].as_str());
            let searched = SEARCH_FLAGS
                .iter()
                .find_map(|prefix| flag.strip_prefix(prefix))
                .or(after_flag.then_some(flag));
            let paths = searched.map_or_else(
                || flag.trim_start_matches("-L").split(['=', ',', '@']).collect(),
                |path| vec![path],
            );
            if flag == "-L" || flag.starts_with("-L") && flag.len() > 2 || flag.starts_with('@') {
                bail!("the flag {flag} names files of this machine");
            }
            for piece in paths.into_iter().filter(|piece| !piece.is_empty() && folder.join(piece).exists()) {
                let path = folder.join(piece);
                ensure!(Path::new(piece).is_relative(), "the flag {flag} names a path of this machine");
                if searched.is_some() {
                    search.push(path);
                } else if path.is_file() {
                    named.push(path);
                } else {
                    ensure!(
                        flag.starts_with("-D") || !piece.contains('/'),
                        "the flag {flag} names a folder of this machine"
                    );
                }
            }
        }
        named.iter().chain([&folder.join(source)]).try_for_each(|file| self.scan(file, &search))
    }
}

/// An error says why the sweep cannot be built elsewhere.
pub fn gather(plan: &Plan) -> Result<Archive> {
    let mut gathering = Gathering { folders: [plan.folder.clone()].into(), ..Gathering::default() };
    for job in plan.sweep.cells().into_iter().filter(|cell| cell.point == 0).map(|cell| plan.build_job(cell))
    {
        if let Some(policy) = &job.policy {
            ensure!(policy.is_relative(), "{} is an absolute path", policy.display());
            gathering.add(&plan.folder.join(policy))?;
        }
        let units = job.units().into_iter().map(|unit| (unit.source, unit.flags));
        let driver = match &job.workload {
            WorkloadKind::Kernel { driver, .. } => Some((driver.clone(), job.driver_flags.clone())),
            WorkloadKind::Program(_) | WorkloadKind::GoogleBenchmark(_) => None,
        };
        for (source, own) in units.chain(driver) {
            gathering.compilation(&plan.folder, &source, &[job.target.flags.clone(), own].concat())?;
        }
        for file in job.workload.program().into_iter().flat_map(|program| &program.script.files) {
            for entry in WalkDir::new(plan.folder.join(file)).follow_links(true) {
                gathering.add(entry?.path())?;
            }
        }
    }
    let Gathering { files, folders, .. } = gathering;
    let holds_all = |root: &&Path| files.iter().chain(&folders).all(|path| path.starts_with(root));
    let root = plan.folder.ancestors().find(holds_all).context("the files share no folder")?;
    let mut archive = tar::Builder::new(Vec::new());
    archive.mode(tar::HeaderMode::Deterministic);
    let mut bytes = 0;
    for path in folders.iter().chain(&files).filter(|path| *path != root) {
        bytes += fs::metadata(path)?.len();
        ensure!(
            bytes < MOST_ARTIFACT_BYTES as u64,
            "the sources are larger than {} MiB",
            MOST_ARTIFACT_BYTES >> 20
        );
        archive.append_path_with_name(path, path.strip_prefix(root)?)?;
    }
    Ok(Archive { tar: archive.into_inner()?, folder: plan.folder.strip_prefix(root)?.to_owned() })
}
