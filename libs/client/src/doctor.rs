//! Tries each thing that a sweep may need, for real.

use std::path::Path;

use anyhow::Result;
use payoff_agent::run::model::mca::Mca;
use payoff_agent::run::qemu::{Qemu, Version};
use payoff_agent::run::{disassembly, perf};
use payoff_host::cache::Cache;
use payoff_host::command::Tool;
use payoff_host::home;
use payoff_host::machine::{self, Core};
use payoff_model::arch::Arch;
use payoff_model::machine::Machine;
use payoff_toolchain::compiler::{self, Toolchain};
use payoff_toolchain::survey;

use crate::local::keeper;

/// The newest LLVM that Debian packages, for a machine that has none.
const SUGGESTED_LLVM: u32 = 22;

pub struct Requirement {
    pub subject: String,
    /// What was found, or else what is wrong.
    pub finding: Result<String, String>,
    pub mend: String,
    /// No sweep at all runs without it.
    pub essential: bool,
}

impl Requirement {
    fn new(subject: impl Into<String>, finding: Result<String, String>, mend: impl Into<String>) -> Self {
        Self { subject: subject.into(), finding, mend: mend.into(), essential: false }
    }

    fn essential(self, essential: bool) -> Self {
        Self { essential, ..self }
    }
}

fn install(packages: &str) -> String {
    format!("sudo apt-get install {packages}")
}

fn located(path: Option<impl AsRef<Path>>) -> Result<String, String> {
    path.map(|path| path.as_ref().display().to_string()).ok_or_else(|| "not found".to_owned())
}

fn database() -> Requirement {
    let finding = match home::setting("DATABASE_URL") {
        Some(_) => Ok("DATABASE_URL is set".to_owned()),
        None => located(keeper::binaries(None)),
    };
    Requirement::new("Postgres", finding, install("postgresql")).essential(true)
}

fn linking(toolchain: &Toolchain, arch: Arch, host: Arch, cpp: bool) -> Requirement {
    let finding = match survey::link_a_program(toolchain, arch, cpp) {
        Ok(_) => Ok("links".to_owned()),
        Err(_) if toolchain.linker().is_err() => Err("needs lld".to_owned()),
        Err(_) => Err("its headers or static libraries are missing".to_owned()),
    };
    // By the names that have no version, since clang uses the newest GCC's libraries.
    let gcc = if cpp { "g++" } else { "gcc" };
    let packages = match arch {
        _ if arch == host => "build-essential".to_owned(),
        Arch::X86_64 => format!("{gcc}-x86-64-linux-gnu libc6-dev-amd64-cross"),
        Arch::Aarch64 => format!("{gcc}-aarch64-linux-gnu libc6-dev-arm64-cross"),
        Arch::Riscv64 => format!("{gcc}-riscv64-linux-gnu libc6-dev-riscv64-cross"),
    };
    let subject = format!("{} for {arch}", if cpp { "C++" } else { "C" });
    Requirement::new(subject, finding, install(&packages)).essential(arch == host && !cpp)
}

fn profile_runtime(toolchain: &Toolchain) -> Option<String> {
    let link = toolchain.clang().args(["-fprofile-instr-generate", "-x", "c", "/dev/null"]);
    let words = compiler::planned_command(&link).ok()?.1;
    words.into_iter().find(|word| word.contains("libclang_rt.profile") && Path::new(word).exists())
}

fn compilers(host: Arch) -> Result<Vec<Requirement>> {
    let toolchain = match Toolchain::resolve(None, Path::new("."), &home::cache()?) {
        Ok(toolchain) => toolchain,
        Err(error) => {
            let packages = format!("clang-{SUGGESTED_LLVM} lld-{SUGGESTED_LLVM} llvm-{SUGGESTED_LLVM}-dev");
            let why = if compiler::installed("clang").is_empty() {
                "not found".to_owned()
            } else {
                error.to_string()
            };
            return Ok(vec![Requirement::new("clang", Err(why), install(&packages)).essential(true)]);
        }
    };
    let major = toolchain.major;
    let clangs: Vec<_> = compiler::installed("clang")
        .iter()
        .filter_map(|clang| Some(clang.file_name()?.display().to_string()))
        .collect();
    let headers = payoff_toolchain::build::plugin::headers(&toolchain).ok();
    let mut requirements = vec![
        Requirement::new("clang", Ok(format!("{}; the default is {major}", clangs.join(", "))), ""),
        Requirement::new("lld", located(toolchain.linker().ok()), install(&format!("lld-{major}")))
            .essential(true),
        Requirement::new(
            "opt, for `passes`",
            located(toolchain.companion("opt").ok()),
            install(&format!("llvm-{major}")),
        ),
        Requirement::new(
            "LLVM headers, for `transforms`",
            located(headers),
            install(&format!("llvm-{major}-dev")),
        ),
        Requirement::new(
            "profile runtime, for `pgo`",
            located(profile_runtime(&toolchain)),
            install(&format!("libclang-rt-{major}-dev llvm-{major}")),
        ),
    ];
    for &arch in Arch::ALL {
        requirements.extend([linking(&toolchain, arch, host, false), linking(&toolchain, arch, host, true)]);
    }
    Ok(requirements)
}

fn counting(arch: Arch, cache: &Cache) -> Requirement {
    let finding = Qemu::tried(arch, cache).map_err(|error| format!("{error:#}")).and_then(|qemu| {
        let found = format!("{}, {}", qemu.version, qemu.program.display());
        let lacks_rva23 = arch == Arch::Riscv64 && qemu.version < Version::RVA23;
        if lacks_rva23 { Err(format!("{found}, counts rv64gcv but not all of RVA23")) } else { Ok(found) }
    });
    let mend = match (compiler::installed("clang").is_empty(), home::setting("PAYOFF_QEMU")) {
        (_, Some(_)) => "unset PAYOFF_QEMU".to_owned(),
        (true, None) => install(&format!("clang-{SUGGESTED_LLVM} && payoff install-qemu")),
        (false, None) => "payoff install-qemu".to_owned(),
    };
    Requirement::new(format!("counted {arch}"), finding, mend)
}

fn modelling() -> [Requirement; 2] {
    let mend = install(&format!("llvm-{SUGGESTED_LLVM}"));
    let mca = Mca::find().map(Mca::to_string).map_err(|failure| failure.message);
    [
        Requirement::new("llvm-mc, for the instruction mix", located(disassembly::locate()), &mend),
        Requirement::new("llvm-mca, for modelled evidence", mca, format!("{mend} llvm-{SUGGESTED_LLVM}-dev")),
    ]
}

fn measuring(machine: &Machine, core: Core) -> Result<Vec<Requirement>> {
    let (hardware, to_measure) = match machine::emulation(core)? {
        Some(sign) => (Err(format!("this machine is emulated: {sign}")), sign.mend()),
        None => (Ok(format!("{}, core {}", machine.core, core.cpu)), String::new()),
    };
    let (cycles, to_count) = match perf::try_out("cycles", core) {
        Ok(_) => (Ok("available".to_owned()), String::new()),
        Err(refusal) => (Err(refusal.to_string()), refusal.mend()),
    };
    let governor = match machine.governor.as_deref() {
        None => Ok("none; the frequency is not this system's to set".to_owned()),
        Some("performance") => Ok("performance".to_owned()),
        Some(other) => Err(format!("{other}, which makes verdicts take longer")),
    };
    Ok(vec![
        Requirement::new(format!("measured {}", machine.arch), hardware, to_measure),
        Requirement::new("hardware counters", cycles, to_count),
        Requirement::new("frequency governor", governor, "sudo cpupower frequency-set -g performance"),
    ])
}

fn sandboxing() -> Requirement {
    // AppArmor may allow the agent what it denies this program.
    let agent_can = || Tool::new("payoff-agent").args(["--describe", "--no-build"]).run().is_ok();
    let (finding, mend) = match payoff_agent::sandbox::try_out() {
        Err(refusal) if !agent_can() => (Err(refusal.why), refusal.mend),
        _ => (Ok("entered".to_owned()), ""),
    };
    Requirement::new("sandbox, for payoff-agent", finding, mend)
}

pub fn examine() -> Result<Vec<Requirement>> {
    let core = Core::choose(None)?;
    let machine = machine::describe(core)?;
    let mut requirements = vec![database()];
    requirements.extend(compilers(machine.arch)?);
    let cache = home::cache()?;
    requirements.extend(Arch::ALL.iter().map(|&arch| counting(arch, &cache)));
    requirements.extend(modelling());
    requirements.extend(measuring(&machine, core)?);
    requirements.push(sandboxing());
    Ok(requirements)
}
