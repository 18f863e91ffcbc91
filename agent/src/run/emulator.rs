//! Finds qemu-user for a target, and builds the plugin that counts under it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::target::Target;
use payoff_toolchain::compiler;

const PLUGIN_SOURCES: [(&str, &str); 3] = [
    ("count.c", include_str!("../../qemu-plugin/count.c")),
    ("paths.c", include_str!("../../qemu-plugin/paths.c")),
    ("plugin.h", include_str!("../../qemu-plugin/plugin.h")),
];

pub struct Emulator {
    program: PathBuf,
    version: String,
    major: u32,
    cpu: String,
}

/// The dynamic build only: a static QEMU cannot load a plugin.
pub fn locate(arch: Arch) -> Option<PathBuf> {
    which::which(format!("qemu-{arch}")).ok()
}

impl Emulator {
    pub fn find(target: &Target) -> Result<Self> {
        let program = locate(target.arch).with_context(|| format!("qemu-{} is not on PATH", target.arch))?;
        let banner = Tool::new(&program).arg("-version").stdout_text()?;
        let version = banner.split_whitespace().nth(2).unwrap_or_default().to_owned();
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        let major = major.with_context(|| format!("{} does not give its version", program.display()))?;
        let bits = target.emulated_vector_bits();
        let cpu = match target.arch {
            // The C library picks its routines by these features, and must pick what the model can price.
            Arch::X86_64 if target.method.modelled_core().is_some() => "max,erms=off,fsrm=off".to_owned(),
            Arch::Aarch64 if target.method.modelled_core().is_some() && target.vector_length().is_none() => {
                "max,sve=off".to_owned()
            }
            Arch::X86_64 => "max".to_owned(),
            // Without the second setting, a process starts with at most 512 bits.
            Arch::Aarch64 => format!("max,sve{bits}=on,sve-default-vector-length={}", bits / 8),
            Arch::Riscv64 if major >= 9 => format!("max,vlen={bits}"),
            Arch::Riscv64 => format!("rv64,v=true,vlen={bits},vext_spec=v1.0"),
        };
        Ok(Self { program, version, major, cpu })
    }

    pub fn words(&self) -> Vec<String> {
        vec![self.program.display().to_string(), "-cpu".into(), self.cpu.clone()]
    }

    pub fn describe(&self) -> String {
        format!("QEMU {} -cpu {}", self.version, self.cpu)
    }

    pub fn plugin(&self, cache: &Cache) -> Result<PathBuf> {
        // QEMU 9 stopped loading plugins of version 1.
        let version = format!("-DAPI_VERSION={}", if self.major >= 9 { 2 } else { 1 });
        let entry = cache.entry("qemu-plugins", &cache::key(&(PLUGIN_SOURCES, &version)), |out| {
            PLUGIN_SOURCES.iter().try_for_each(|(name, text)| fs::write(out.join(name), text))?;
            let clang = Tool::new(compiler::locate(None, Path::new("."))?).within(out);
            let clang = clang.args(["-O2", "-fPIC", "-shared", "-Wl,-Bsymbolic", &version]);
            clang.args(["count.c", "paths.c", "-o", "count.so"]).run().map(drop)
        })?;
        Ok(entry.folder.join("count.so"))
    }
}
