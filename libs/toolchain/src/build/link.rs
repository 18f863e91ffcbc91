//! Links one executable for each layout of the kernel's code.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use payoff_host::cache::{self, Cache, Entry};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::build::{BuildJob, Executables};
use payoff_model::target::Target;
use serde::{Deserialize, Serialize};

use super::code_map::CodeMapper;
use super::files::Inputs;
use super::layout::{IMAGE_STEP, Layout};
use super::object_file::{Code, Library};
use super::shifting::Shifting;
use super::units::Units;
use super::{compile, recipe, runtime};
use crate::compiler::{Toolchain, fingerprint, planned_command};

const BUNDLE: &str = "executables.zst";
/// Each costs whole runs, and one cold function that is aligned to a byte would make them 64.
const MOST_PROGRAM_PLACEMENTS: usize = 4;
/// Enough that each placement is seen on several lines of the page.
const FEWEST_KERNEL_LAYOUTS: usize = 16;
/// A program's code covers every line of a page in any layout, and a link can cost as much as a small source.
const FEWEST_PROGRAM_LAYOUTS: usize = 8;
/// Placement does not change a count. The second layout only shows whether an output holds an address.
const UNTIMED_LAYOUTS: usize = 2;

pub struct Link<'a> {
    pub toolchain: &'a Toolchain,
    pub target: &'a Target,
    pub folder: &'a Path,
    /// The code under test.
    pub code: &'a Code,
    /// Its objects, as the linker takes them.
    pub objects: Vec<String>,
    pub support: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// A program's files. They follow the executables in the bundle.
    pub inputs: Inputs,
    pub is_dynamic: bool,
    pub fewest_layouts: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Linked {
    /// The command for the layout that was linked last.
    pub command: String,
    pub sizes: Vec<usize>,
    pub libraries: IndexMap<PathBuf, String>,
}

/// The layouts are nearly the same bytes, so all but the first cost almost nothing if each can refer to the last.
fn new_bundle(path: &Path, executable_bytes: usize) -> Result<zstd::Encoder<'static, fs::File>> {
    let mut bundle = zstd::Encoder::new(fs::File::create(path)?, 1)?;
    bundle.long_distance_matching(true)?;
    // A wider window only costs memory to clear, here and at each unpacking. Decoders refuse one past 27.
    bundle.window_log(((executable_bytes + IMAGE_STEP).ilog2() + 1).min(27))?;
    Ok(bundle)
}

/// The files that a Makefile rule depends on.
fn dependencies(rule: &str, folder: &Path) -> Vec<PathBuf> {
    let targets = rule.lines().skip(1).filter_map(|line| line.strip_suffix(':'));
    targets.map(|path| folder.join(path.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$"))).collect()
}

/// A clang's configuration file may add a run path to every link, and glibc crashes on one in a static PIE.
fn without_run_paths(words: Vec<String>) -> Vec<String> {
    let mut is_value = false;
    let is_kept = |word: &String| {
        let is_option = word == "-rpath" || word.starts_with("-rpath=");
        !std::mem::replace(&mut is_value, word == "-rpath") && !is_option
    };
    words.into_iter().filter(is_kept).collect()
}

/// A program that is measured may need a library that is only there as a shared one.
fn needs_dynamic_link(job: &BuildJob, error: &anyhow::Error) -> bool {
    let signs = ["unable to find library", "static link of dynamic object"];
    job.workload.program().is_some()
        && job.target.method.has_real_core()
        && signs.iter().any(|sign| error.to_string().contains(sign))
}

/// With the placements that are to be tried.
pub fn code_of(job: &BuildJob, units: &Units) -> Result<Code> {
    let mut code = Code::of_all(&units.objects())?;
    if job.workload.program().is_some() {
        code.placements = code.placements.min(MOST_PROGRAM_PLACEMENTS);
    }
    Ok(code)
}

impl<'a> Link<'a> {
    /// With no support objects yet.
    pub fn new(
        job: &'a BuildJob,
        units: &Units,
        code: &'a Code,
        toolchain: &'a Toolchain,
        cache: &Cache,
    ) -> Result<Self> {
        let objects = match (&job.training, &units.objects()[..]) {
            // Many points' profiles give the same object, and those can share their links.
            (Some(_), [object]) => {
                vec![compile::adopt(object, cache)?.folder.join(recipe::OBJECT).display().to_string()]
            }
            _ => units.for_linker(),
        };
        let is_program = job.workload.program().is_some();
        Ok(Self {
            toolchain,
            target: &job.target,
            folder: &job.folder,
            code,
            objects,
            support: Vec::new(),
            flags: runtime::added_to(
                units.linker_flags(job),
                job,
                [&units.toolchain, toolchain],
                code,
                cache,
            )?,
            inputs: Inputs::of(job)?,
            is_dynamic: false,
            fewest_layouts: if is_program { FEWEST_PROGRAM_LAYOUTS } else { FEWEST_KERNEL_LAYOUTS },
        })
    }

    /// Statically, unless the job's program cannot be.
    pub fn run_as_needed(
        &mut self,
        job: &BuildJob,
        mapper: Option<&CodeMapper<'_>>,
        cache: &Cache,
    ) -> Result<Entry<Linked>> {
        self.run(mapper, cache).or_else(|error| {
            self.is_dynamic = needs_dynamic_link(job, &error);
            if self.is_dynamic { self.run(mapper, cache) } else { Err(error) }
        })
    }

    /// Keeps the bundle as an artifact.
    pub fn executables(&self, linked: &Entry<Linked>, cache: &Cache) -> Result<Executables> {
        Ok(Executables {
            bundle: cache.put(&fs::read(linked.folder.join(BUNDLE))?)?,
            sizes: linked.value.sizes.clone(),
            placements: self.code.placements,
        })
    }

    /// A static PIE lands somewhere new in every process. Debian's RISC-V C library cannot start one.
    fn is_movable(&self) -> bool {
        self.code.position_independent && self.target.method.is_timed() && self.target.arch != Arch::Riscv64
    }

    /// None where each layout needs a link of its own.
    fn shifting(
        &self,
        first: &[u8],
        layouts: &[Layout],
        link: impl Fn(Layout) -> Result<Vec<u8>>,
    ) -> Result<Option<Shifting>> {
        if !self.is_movable() || self.target.arch != Arch::X86_64 || self.code.alignment > layouts[0].step {
            return Ok(None);
        }
        Shifting::learn(
            layouts[0],
            first,
            layouts.iter().map(|layout| layout.padding).fold(0, usize::max),
            link,
        )
    }

    pub fn clang(&self, linker: &Path) -> Result<Tool> {
        let kernel = self.code;
        let support = self.support.iter().map(|object| Code::read(object)).collect::<Result<Vec<_>>>()?;
        let mut clang = self.toolchain.for_arch(self.target.arch).within(self.folder);
        if support.iter().chain([kernel]).any(|code| code.needs.contains(&Library::Cpp)) {
            clang = clang.arg("--driver-mode=g++");
        }
        Ok(clang
            .arg(match (self.is_dynamic, self.is_movable()) {
                (false, true) => "-static-pie",
                (false, false) => "-static",
                (true, true) => "-pie",
                (true, false) => "-no-pie",
            })
            .args(["-fuse-ld=lld".to_owned(), format!("--ld-path={}", linker.display())])
            // First, so that its copies of inline functions and templates win over the driver's.
            .args(&self.objects)
            .args(&self.support)
            .args(&self.flags)
            .arg("-lm"))
    }

    /// With a `mapper`, the first layout is followed by a map of its code.
    fn run(&self, mapper: Option<&CodeMapper<'_>>, cache: &Cache) -> Result<Entry<Linked>> {
        let kernel = self.code;
        let linker = self.toolchain.linker()?;
        let clang = self.clang(&linker)?;
        let count = if self.target.method.is_timed() {
            (2 * kernel.placements).max(self.fewest_layouts)
        } else {
            UNTIMED_LAYOUTS
        };
        let layouts = Vec::from_iter(
            (0..count).map(|number| Layout::numbered(number, kernel.placements, self.is_movable())),
        );
        let linker_hash = fingerprint(&linker, cache)?;
        let key = cache::key(&(
            &self.toolchain.identity.fingerprint,
            &linker_hash,
            clang.line(),
            Vec::from_iter(layouts.iter().map(|layout| (layout.script(), layout.linker_flag()))),
            &self.inputs.hash,
            mapper.map(CodeMapper::key),
        ));
        cache.entry_with_inputs("links", &key, |out| {
            let (script, executable, rule) =
                (out.join("layout.ld"), out.join("kernel"), out.join("kernel.d"));
            fs::write(&script, "")?;
            let clang = clang.arg("-T").arg(&script).arg("-o").arg(&executable);
            // Starting clang costs as much as a link, so ask it once for the linker's command.
            let (_, words) = planned_command(&clang)?;
            let words = if self.is_dynamic { words } else { without_run_paths(words) };
            let lld = Tool::new(&words[0]).within(self.folder).args(&words[1..]).arg("--threads=1");
            let lld = lld.arg(format!("--dependency-file={}", rule.display()));

            let link = |layout: Layout| {
                fs::write(&script, layout.script())?;
                lld.clone().args(layout.linker_flag()).run()?;
                anyhow::Ok(fs::read(&executable)?)
            };
            let mut first = link(layouts[0])?;
            let linked_bytes = first.len();
            if let Some(mapper) = mapper {
                mapper.append_map(&executable, &mut first)?;
            }
            let shifting = self.shifting(&first[..linked_bytes], &layouts, link)?;
            let (mut bundle, mut sizes) = (new_bundle(&out.join(BUNDLE), first.len())?, vec![first.len()]);
            bundle.write_all(&first)?;
            for &layout in &layouts[1..] {
                let bytes = match &shifting {
                    Some(shifting) => shifting.to(layout),
                    None => link(layout)?,
                };
                bundle.write_all(&bytes)?;
                sizes.push(bytes.len());
            }
            io::copy(&mut self.inputs.compressed(cache)?, &mut bundle.finish()?)?;
            fs::remove_file(executable)?;
            let inputs = dependencies(&fs::read_to_string(rule)?, self.folder);
            let mut libraries = IndexMap::from([(linker.clone(), linker_hash)]);
            for archive in inputs.iter().filter(|path| path.extension().is_some_and(|ending| ending == "a")) {
                libraries.insert(archive.canonicalize()?, cache.hash_file(archive)?[..16].to_owned());
            }
            Ok((Linked { command: clang.line(), sizes, libraries }, inputs))
        })
    }
}
