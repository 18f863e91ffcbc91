//! Tries each thing that a sweep may need, for real.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use payoff_agent::command::Tool;
use payoff_agent::home;
use payoff_agent::machine::{self, Core};
use payoff_agent::run::mca::Mca;
use payoff_agent::run::{disassembly, emulator, perf};
use payoff_agent::survey;
use payoff_agent::toolchain::{self, Toolchain};
use payoff_model::machine::Machine;
use payoff_model::sweep::Arch;

use crate::args::Format;
use crate::local::keeper;
use crate::render::document::{Block, Document, Table};

/// The newest LLVM that Debian packages, for a machine that has none.
const SUGGESTED_LLVM: u32 = 22;

struct Check {
    subject: String,
    /// What was found, or else what is wrong.
    finding: Result<String, String>,
    mend: String,
    /// No sweep at all runs without it.
    essential: bool,
}

impl Check {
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

fn database() -> Check {
    let finding = match home::setting("DATABASE_URL") {
        Some(_) => Ok("DATABASE_URL is set".to_owned()),
        None => located(keeper::binaries(None)),
    };
    Check::new("Postgres", finding, install("postgresql")).essential(true)
}

fn linking(toolchain: &Toolchain, arch: Arch, host: Arch, cpp: bool) -> Check {
    let finding = match survey::link_a_program(toolchain, arch, cpp) {
        Ok(_) => Ok("links".to_owned()),
        Err(_) if toolchain.linker().is_err() => Err("needs lld".to_owned()),
        Err(_) => Err("its headers or static libraries are missing".to_owned()),
    };
    let debian = match arch {
        _ if arch == host => "",
        Arch::X86_64 => "-amd64-cross",
        Arch::Aarch64 => "-arm64-cross",
        Arch::Riscv64 => "-riscv64-cross",
    };
    let packages = if cpp {
        format!("libstdc++-12-dev{debian}")
    } else {
        format!("libc6-dev{debian} libgcc-12-dev{debian}")
    };
    let subject = format!("{} for {arch}", if cpp { "C++" } else { "C" });
    Check::new(subject, finding, install(&packages)).essential(arch == host && !cpp)
}

fn profile_runtime(toolchain: &Toolchain) -> Option<String> {
    let link = toolchain.clang().args(["-fprofile-instr-generate", "-x", "c", "/dev/null"]);
    let words = toolchain::planned_command(&link).ok()?.1;
    words.into_iter().find(|word| word.contains("libclang_rt.profile") && Path::new(word).exists())
}

fn compilers(host: Arch) -> Result<Vec<Check>> {
    let toolchain = match Toolchain::resolve(None, Path::new("."), &home::cache()?) {
        Ok(toolchain) => toolchain,
        Err(error) => {
            let packages = format!("clang-{SUGGESTED_LLVM} lld-{SUGGESTED_LLVM} llvm-{SUGGESTED_LLVM}-dev");
            let why = if toolchain::installed("clang").is_empty() {
                "not found".to_owned()
            } else {
                error.to_string()
            };
            return Ok(vec![Check::new("clang", Err(why), install(&packages)).essential(true)]);
        }
    };
    let major = toolchain.major;
    let clangs: Vec<_> = toolchain::installed("clang")
        .iter()
        .filter_map(|clang| Some(clang.file_name()?.display().to_string()))
        .collect();
    let headers = payoff_agent::build::plugin::headers(&toolchain).ok();
    let mut checks = vec![
        Check::new("clang", Ok(format!("{}; the default is {major}", clangs.join(", "))), ""),
        Check::new("lld", located(toolchain.linker().ok()), install(&format!("lld-{major}"))).essential(true),
        Check::new(
            "opt, for `passes`",
            located(toolchain.companion("opt").ok()),
            install(&format!("llvm-{major}")),
        ),
        Check::new("LLVM headers, for `transforms`", located(headers), install(&format!("llvm-{major}-dev"))),
        Check::new(
            "profile runtime, for `pgo`",
            located(profile_runtime(&toolchain)),
            install(&format!("libclang-rt-{major}-dev llvm-{major}")),
        ),
    ];
    for &arch in Arch::ALL {
        checks.extend([linking(&toolchain, arch, host, false), linking(&toolchain, arch, host, true)]);
    }
    Ok(checks)
}

fn counting(arch: Arch) -> Check {
    let finding =
        located(emulator::locate(arch)).and_then(|qemu| match Tool::new(&qemu).arg("-h").stdout_text() {
            Ok(help) if help.contains("-plugin") => Ok(qemu),
            _ => Err(format!("{qemu} cannot load plugins")),
        });
    Check::new(format!("counted {arch}"), finding, install("qemu-user"))
}

fn modelling() -> [Check; 2] {
    let mend = install(&format!("llvm-{SUGGESTED_LLVM}"));
    let mca = Mca::find().map(Mca::to_string).map_err(|failure| failure.error);
    [
        Check::new("llvm-mc, for the instruction mix", located(disassembly::locate()), &mend),
        Check::new("llvm-mca, for modelled evidence", mca, mend),
    ]
}

fn measuring(machine: &Machine, core: Core) -> Vec<Check> {
    let hardware = if machine.emulated {
        Err("this machine is emulated".to_owned())
    } else {
        Ok(format!("{}, core {}", machine.core, core.cpu))
    };
    let cycles = perf::try_out("cycles", core).map(|_| "available".to_owned());
    let forbidden = cycles.as_ref().is_err_and(|why| why.contains("perf_event_paranoid"));
    let governor = match machine.governor.as_deref() {
        None => Ok("none; the frequency is not this system's to set".to_owned()),
        Some("performance") => Ok("performance".to_owned()),
        Some(other) => Err(format!("{other}, which makes verdicts take longer")),
    };
    vec![
        Check::new(format!("measured {}", machine.arch), hardware, "run on real hardware"),
        Check::new(
            "hardware counters",
            cycles,
            if forbidden {
                "sudo sysctl kernel.perf_event_paranoid=2"
            } else {
                "pass the PMU through to this machine; time is measured without it"
            },
        ),
        Check::new("frequency governor", governor, "sudo cpupower frequency-set -g performance"),
    ]
}

/// Exits with 1 if no sweep could run.
pub fn doctor() -> Result<ExitCode> {
    let core = Core::choose(None)?;
    let machine = machine::describe(core)?;
    let mut checks = vec![database()];
    checks.extend(compilers(machine.arch)?);
    checks.extend(Arch::ALL.iter().copied().map(counting));
    checks.extend(modelling());
    checks.extend(measuring(&machine, core));
    checks.push(Check::new(
        "sandbox, for payoff-agent",
        located(which::which("bwrap").ok()),
        install("bubblewrap"),
    ));

    let mut table = Table::new(&["", "what", "found"], &[]);
    let mut mends = Vec::new();
    for check in &checks {
        let (Ok(found) | Err(found)) = &check.finding;
        table.push([
            if check.finding.is_ok() { "ok" } else { "LACKS" }.into(),
            check.subject.as_str().into(),
            found.as_str().into(),
        ]);
        mends.extend(
            check
                .finding
                .is_err()
                .then(|| Block::Note(format!("To mend {}: {}", check.subject, check.mend).into())),
        );
    }
    crate::print(Document([Block::Table(table)].into_iter().chain(mends).collect()).render(Format::Table)?)?;
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.essential && check.finding.is_err()))))
}
