//! Finds LLVM's MCA library, builds `agent/mca-replay` on it, and runs that.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Write as _};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use payoff_host::cache::{self, Cache};
use payoff_host::command::{Tool, memory_file, path_for_children};
use payoff_model::arch::Arch;
use payoff_model::failure::Fault;
use payoff_model::text::nearest;
use payoff_toolchain::compiler;

use super::trace::{Order, Trace};
use crate::run::disassembly::without_reproducer;
use crate::run::execution::Execution;

const OLDEST_MAJOR: u32 = 19;
const PROGRAM: &str = "mca-replay";
const SOURCES: [(&str, &str); 7] = [
    ("main.cpp", include_str!("../../../mca-replay/main.cpp")),
    ("Catalog.h", include_str!("../../../mca-replay/Catalog.h")),
    ("Core.h", include_str!("../../../mca-replay/Core.h")),
    ("FrontEnd.h", include_str!("../../../mca-replay/FrontEnd.h")),
    ("Stores.h", include_str!("../../../mca-replay/Stores.h")),
    ("Trace.h", include_str!("../../../mca-replay/Trace.h")),
    ("Traits.h", include_str!("../../../mca-replay/Traits.h")),
];

/// An installed LLVM that has its headers.
#[derive(Clone)]
pub struct Mca {
    config: PathBuf,
    /// Of the same LLVM, so that both know the same instructions.
    pub(super) disassembler: PathBuf,
    version: String,
    pub(super) major: u32,
}

impl fmt::Display for Mca {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llvm-mca {}", self.version)
    }
}

impl Mca {
    fn at(config: &Path) -> Result<Self, Fault> {
        let answers = Tool::new(config).args(["--version", "--bindir", "--includedir"]).stdout_text();
        let answers = answers.unwrap_or_default();
        let unreadable = || Fault::tool(format!("{} does not say where its LLVM is", config.display()));
        let [version, programs, headers] = Vec::from_iter(answers.lines())[..] else {
            return Err(unreadable());
        };
        let major = version.split('.').next().and_then(|major| major.parse().ok()).ok_or_else(unreadable)?;
        let disassembler = Path::new(programs).join("llvm-mc");
        if major < OLDEST_MAJOR {
            Err(Fault::tool(format!("LLVM {version} is too old; {OLDEST_MAJOR} or later is needed")))
        } else if !Path::new(headers).join("llvm/MCA/Pipeline.h").is_file() {
            Err(Fault::tool(format!("llvm-mca's headers are not in {headers}; install llvm-{major}-dev")))
        } else if !disassembler.is_file() {
            Err(Fault::tool(format!("there is no llvm-mc in {programs}")))
        } else {
            Ok(Self { config: config.to_owned(), disassembler, version: version.to_owned(), major })
        }
    }

    fn newest() -> Result<Self, Fault> {
        let configs = compiler::installed("llvm-config");
        // The newest with a number in its name that will do, and the plain one, which wins a tie.
        let numbered = configs.iter().find_map(|config| Self::at(config).ok());
        let plain = configs.last().and_then(|config| Self::at(config).ok());
        numbered.into_iter().chain(plain).max_by_key(|mca| mca.major).map_or_else(
            || Self::at(configs.first().ok_or_else(|| Fault::tool("no llvm-config is on PATH"))?),
            Ok,
        )
    }

    pub fn find() -> Result<&'static Self, Fault> {
        static FOUND: OnceLock<Result<Mca, Fault>> = OnceLock::new();
        FOUND.get_or_init(Self::newest).as_ref().map_err(Clone::clone)
    }

    /// Built on first use.
    pub fn replay_program(&self, cache: &Cache) -> Result<PathBuf> {
        let key = cache::key(&(SOURCES, &self.disassembler, &self.version));
        let entry = cache.entry("mca-replays", &key, |out| {
            SOURCES.iter().try_for_each(|(name, text)| fs::write(out.join(name), text))?;
            let ask = |questions: &[&str]| Tool::new(&self.config).args(questions).stdout_text();
            let clang =
                Tool::new(compiler::locate(None, Path::new("."))?).within(out).arg("--driver-mode=g++");
            let clang =
                clang.args(ask(&["--cxxflags"])?.split_whitespace()).args(["-O1", "main.cpp", "-o", PROGRAM]);
            let clang = clang.args(["-Xlinker", "-rpath", "-Xlinker", ask(&["--libdir"])?.trim()]);
            clang.args(ask(&["--ldflags", "--libs", "--system-libs"])?.split_whitespace()).run().map(drop)
        })?;
        Ok(entry.folder.join(PROGRAM))
    }

    /// The cores that this LLVM knows by name, with a scheduling model or without.
    fn cores(&self, arch: Arch) -> Vec<String> {
        let help = Tool::new(&self.disassembler).args([&format!("-triple={arch}"), "-mcpu=help"]).run();
        let help = help.map(|output| output.stderr).unwrap_or_default();
        let help = String::from_utf8_lossy(&help);
        let lines = help.lines().filter(|line| line.contains("- Select the"));
        lines.filter_map(|line| line.split_whitespace().next().map(str::to_owned)).collect()
    }

    pub(super) fn replayer<'a>(&self, program: &'a Path, arch: Arch, core: &'a str) -> Result<Replayer<'a>> {
        let tool = Tool::new(program).args([arch.as_str(), core]);
        let order = match tool.stdout_text().map_err(without_reproducer)?.trim() {
            "in-order" => Order::InOrder,
            "out-of-order" => Order::OutOfOrder,
            _ => {
                let hint = match nearest(core, self.cores(arch).iter().map(String::as_str)) {
                    Some(other) if other != core => format!("; did you mean `{other}`?"),
                    _ => String::new(),
                };
                bail!(Fault::tool(format!("{self} has no scheduling model for a {arch} core `{core}`{hint}")))
            }
        };
        Ok(Replayer { tool, core, order })
    }

    pub fn check_model(&self, arch: Arch, core: &str, cache: &Cache) -> Result<()> {
        self.replayer(&self.replay_program(cache)?, arch, core).map(drop)
    }
}

/// The program, for one core that has a model.
pub(super) struct Replayer<'a> {
    tool: Tool,
    pub core: &'a str,
    pub order: Order,
}

/// Sums over one instruction's executions in the stretches.
#[derive(Clone, Copy)]
pub(super) struct Sampled {
    pub executions: f64,
    pub cycles: f64,
    /// The cycles for which it held its busiest unit.
    pub occupancy: f64,
}

/// What `mca-replay` says of each address.
#[derive(Default)]
pub(super) struct Replay {
    pub priced: HashMap<u64, Sampled>,
    pub unpriced: BTreeSet<u64>,
    pub lacked: BTreeSet<u64>,
    pub untyped: BTreeSet<u64>,
    /// The core's cost depends on `vl`, and the trace lacks it.
    pub unsized_vectors: BTreeSet<u64>,
}

impl Replay {
    fn add(&mut self, line: &str) -> Option<()> {
        let mut words = line.split(' ');
        let (kind, address) = (words.next()?, u64::from_str_radix(words.next()?, 16).ok()?);
        let mut sum = || words.next()?.parse().ok();
        match kind {
            "priced" => {
                self.priced
                    .insert(address, Sampled { executions: sum()?, cycles: sum()?, occupancy: sum()? });
            }
            "unpriced" => self.unpriced.extend([address]),
            "lacked" => self.lacked.extend([address]),
            "untyped" => self.untyped.extend([address]),
            "unsized" => self.unsized_vectors.extend([address]),
            _ => return None,
        }
        Some(())
    }
}

impl Replayer<'_> {
    pub fn replay(&self, execution: &Execution, trace: &Trace, traits: &[String]) -> Result<Replay> {
        let (mut code, mut file) = (String::new(), memory_file()?);
        for (address, site) in &execution.sites {
            write!(code, "{address:x}")?;
            site.bytes.iter().try_for_each(|byte| write!(code, " {byte:x}"))?;
            code.push('\n');
        }
        file.write_all(code.as_bytes())?;
        let tool =
            self.tool.clone().args([path_for_children(&file), trace.path(), trace.warm_up.to_string()]);
        let mut replay = Replay::default();
        for line in tool.args(traits).stdout_text().map_err(without_reproducer)?.lines() {
            replay.add(line).with_context(|| format!("{PROGRAM} printed `{line}`"))?;
        }
        Ok(replay)
    }
}
