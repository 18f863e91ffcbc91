//! Finds the files that a sweep is built from, and packs them for a build in another folder.
//!
//! It reads `#include` lines itself, since the submitter may have no compiler.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use payoff_model::artifact::MOST_ARTIFACT_BYTES;
use payoff_model::build::BuildJob;
use payoff_model::language::Language;
use payoff_model::plan::Plan;
use payoff_model::program::tidy;
use payoff_model::workload::WorkloadKind;
use walkdir::WalkDir;

use crate::compiler::CompilerKind;

const SEARCH_FLAGS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];
const HEADER_ENDINGS: [&str; 8] = ["h", "hh", "hpp", "hxx", "inc", "inl", "def", "tcc"];

pub struct Archive {
    pub tar: Vec<u8>,
    /// The plan's folder within it.
    pub folder: PathBuf,
}

#[derive(Default)]
pub struct Sources {
    pub files: BTreeSet<PathBuf>,
    /// The plan's.
    folder: PathBuf,
    /// Folders that a path passes through, which must exist though they may be empty.
    folders: BTreeSet<PathBuf>,
    scanned: BTreeSet<(PathBuf, Vec<PathBuf>)>,
    /// The first reason why a copy of the files would not build as they do here.
    obstacle: Option<String>,
}

impl Sources {
    fn require(&mut self, holds: bool, obstacle: impl FnOnce() -> String) {
        if !holds {
            self.obstacle.get_or_insert_with(obstacle);
        }
    }

    fn add(&mut self, path: &Path) -> PathBuf {
        let (file, real) = (tidy(path), fs::canonicalize(path));
        self.require(real.is_ok(), || format!("cannot read {}", path.display()));
        let is_same = fs::canonicalize(&file).ok() == real.ok();
        self.require(is_same, || format!("{} goes up from a symbolic link", path.display()));
        self.folders
            .extend(path.ancestors().filter(|step| step.ends_with("..")).filter_map(Path::parent).map(tidy));
        let file = if is_same { file } else { path.to_owned() };
        self.files.insert(file.clone());
        file
    }

    /// Adds a source, and whatever it includes under any condition. A header that is not found is the system's.
    fn scan(&mut self, path: &Path, search: &[PathBuf]) {
        let file = self.add(path);
        if !self.scanned.insert((file.clone(), search.to_vec()))
            || matches!(Language::of(&file), Some(Language::Ir | Language::Rust | Language::Object))
        {
            return;
        }
        for (index, line) in String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).lines().enumerate()
        {
            let unknowable =
                || format!("{}:{} names a file that only a compiler could find", file.display(), index + 1);
            self.require(!line.contains(".incbin") && !line.contains(".include "), unknowable);
            let directive =
                line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#').map(str::trim_start);
            let keywords = ["include_next", "include", "import", "embed"];
            let operand = keywords.iter().find_map(|keyword| directive?.strip_prefix(keyword));
            let Some(operand) =
                operand.map(str::trim_start).or_else(|| Some(line.split_once("__has_include(")?.1))
            else {
                continue;
            };
            let name = operand
                .strip_prefix(['"', '<'])
                .and_then(|rest| rest.split_once(['"', '>']))
                .map(|(name, _)| Path::new(name));
            self.require(name.is_some_and(Path::is_relative), unknowable);
            let beside = file.parent().filter(|_| !operand.starts_with('<'));
            for folder in beside.into_iter().chain(search.iter().map(PathBuf::as_path)) {
                // A macro could name any header there.
                let candidates = name.map_or_else(|| headers_in(folder), |name| vec![folder.join(name)]);
                candidates
                    .iter()
                    .filter(|header| header.is_file())
                    .for_each(|header| self.scan(header, search));
            }
        }
    }

    fn compilation(&mut self, source: &Path, flags: &[String]) {
        self.require(source.is_relative(), || format!("{} is an absolute path", source.display()));
        let usual = Language::of(source).map_or(CompilerKind::Clang, CompilerKind::usual_for);
        self.require(usual == CompilerKind::Clang, || format!("builders have no {usual}"));
        let (folder, mut search, mut named) = (self.folder.clone(), Vec::new(), Vec::new());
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
            self.require(!flag.starts_with("-L") && !flag.starts_with('@'), || {
                format!("the flag {flag} names files of this machine")
            });
            for piece in paths.into_iter().filter(|piece| !piece.is_empty() && folder.join(piece).exists()) {
                let path = folder.join(piece);
                self.require(Path::new(piece).is_relative(), || {
                    format!("the flag {flag} names a path of this machine")
                });
                if searched.is_some() {
                    search.push(path);
                } else if path.is_file() {
                    named.push(path);
                } else {
                    self.require(flag.starts_with("-D") || !piece.contains('/'), || {
                        format!("the flag {flag} names a folder of this machine")
                    });
                }
            }
        }
        named.iter().chain([&folder.join(source)]).for_each(|file| self.scan(file, &search));
    }

    fn job(&mut self, job: &BuildJob) {
        if let Some(policy) = &job.policy {
            self.require(policy.is_relative(), || format!("{} is an absolute path", policy.display()));
            self.add(&job.folder.join(policy));
        }
        for unit in job.units() {
            self.compilation(&unit.source, &[&job.target.flags[..], &unit.flags].concat());
        }
        match &job.workload {
            WorkloadKind::Kernel { driver, .. } => {
                self.compilation(driver, &[&job.target.flags[..], &job.driver_flags].concat());
            }
            WorkloadKind::Program(program) | WorkloadKind::GoogleBenchmark(program) => {
                for root in
                    program.script.files.iter().map(|file| job.folder.join(&program.script.folder).join(file))
                {
                    self.add(&root);
                    for entry in WalkDir::new(root).follow_links(true).into_iter().flatten() {
                        self.add(entry.path());
                    }
                }
            }
        }
    }

    pub fn of(plan: &Plan) -> Self {
        let mut sources =
            Self { folder: plan.folder.clone(), folders: [plan.folder.clone()].into(), ..Self::default() };
        for cell in plan.sweep.cells().into_iter().filter(|cell| cell.point == 0) {
            sources.job(&plan.build_job(cell));
        }
        sources
    }

    /// An error says why the sweep cannot be built elsewhere.
    pub fn archive(&self) -> Result<Archive> {
        let Self { files, folder, folders, obstacle, .. } = self;
        if let Some(obstacle) = obstacle {
            bail!("{obstacle}");
        }
        let holds_all = |root: &&Path| files.iter().chain(folders).all(|path| path.starts_with(root));
        let root = folder.ancestors().find(holds_all).context("the files share no folder")?;
        let mut archive = tar::Builder::new(Vec::new());
        archive.mode(tar::HeaderMode::Deterministic);
        let mut bytes = 0;
        for path in folders.iter().chain(files).filter(|path| *path != root) {
            bytes += fs::metadata(path)?.len();
            ensure!(
                bytes < MOST_ARTIFACT_BYTES as u64,
                "the sources are larger than {} MiB",
                MOST_ARTIFACT_BYTES >> 20
            );
            archive.append_path_with_name(path, path.strip_prefix(root)?)?;
        }
        Ok(Archive { tar: archive.into_inner()?, folder: folder.strip_prefix(root)?.to_owned() })
    }
}

fn headers_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(|path| {
            path.extension().is_some_and(|ending| HEADER_ENDINGS.iter().any(|known| ending == *known))
        })
        .collect()
}
