//! Finds out what this machine can build, by trying.

use std::fs;
use std::path::Path;

use anyhow::Result;
use payoff_host::cache::{self, Cache};
use payoff_model::arch::Arch;
use payoff_model::artifact;
use payoff_model::fleet::{Compiler, Tools};

use crate::build::{plugin, support};
use crate::compiler::{self, Toolchain};

/// Links a small static program, as every sweep must, and returns its hash.
pub fn link_a_program(toolchain: &Toolchain, arch: Arch, cpp: bool) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    let (source, header) = if cpp { ("probe.cpp", "string") } else { ("probe.c", "stdio.h") };
    fs::write(scratch.path().join(source), format!("#include <{header}>\nint main(void) {{ return 0; }}\n"))?;
    let linker = format!("--ld-path={}", toolchain.linker()?.display());
    let clang = toolchain.for_arch(arch).args(cpp.then_some("--driver-mode=g++")).within(scratch.path());
    clang.args(["-static", "-fuse-ld=lld", &linker, source, "-o", "probe"]).run()?;
    Ok(artifact::hash(&fs::read(scratch.path().join("probe"))?))
}

/// The compilers on PATH, and what they can link.
pub fn building(cache: &Cache) -> Tools {
    let here = Path::new(".");
    let default = compiler::locate(None, here).ok();
    let mut clangs = compiler::installed("clang");
    clangs.sort_by_key(|clang| Some(clang) != default.as_ref());
    let resolve = |clang: &std::path::PathBuf| {
        let name = clang.file_name()?.to_str()?;
        Some((name.to_owned(), Toolchain::resolve(Some(name), here, cache).ok()?))
    };
    let found: Vec<_> = clangs.iter().filter_map(resolve).collect();
    let link = |&arch: &Arch| Some((arch, link_a_program(&found.first()?.1, arch, false).ok()?));
    let programs: Vec<_> = Arch::ALL.iter().filter_map(link).collect();
    let describe = |(name, toolchain): &(String, Toolchain)| Compiler {
        name: name.clone(),
        version: toolchain.identity.version.clone(),
        fingerprint: toolchain.identity.fingerprint.clone(),
        takes_plugins: plugin::headers(toolchain).is_ok(),
    };
    let toolchains: Vec<_> = found.iter().map(describe).collect();
    // Builders of two releases may link other harnesses and load other plugins.
    let embedded = [&support::HARNESS, &payoff_passes::SOURCES].map(cache::key_of_files);
    Tools {
        build_kind: cache::key(&(&toolchains, &programs, embedded)),
        toolchains,
        links: programs.iter().map(|(arch, _)| *arch).collect(),
        ..Tools::default()
    }
}
