//! Finds qemu-user for a target, and builds the plugin that counts under it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use payoff_host::cache::{self, Cache};
use payoff_host::command::Tool;
use payoff_model::arch::Arch;
use payoff_model::failure::{Fault, Side};
use payoff_model::target::Target;
use payoff_model::text::diagnostic;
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

/// Whether QEMU wrote this line as it broke down. "qemu: uncaught target signal" is not such a line: it is how QEMU
/// reports that the code it runs has crashed.
fn is_a_breakdown(line: &str) -> bool {
    let is_libc_assertion = line.contains(": Assertion `");
    let is_in_qemus_source =
        ["/accel/", "/linux-user/", "/target/", "/tcg/"].iter().any(|folder| line.contains(folder));
    let names_qemu = Arch::ALL.iter().any(|arch| line.contains(&format!("qemu-{arch}: ")));
    (names_qemu && (is_libc_assertion || line.contains("QEMU internal SIG")))
        || (line.starts_with("ERROR:") && is_in_qemus_source)
        || line.ends_with(": tcg fatal error")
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

    /// Given the stderr of a process that died: a fault of QEMU's own, which says nothing of the code that it ran.
    pub fn breakdown(&self, side: Side, stderr: &[u8]) -> Option<Fault> {
        let stderr = String::from_utf8_lossy(stderr);
        let line = diagnostic(stderr.lines().find(|line| is_a_breakdown(line))?.as_bytes());
        let version = &self.version;
        Some(Fault::tool(format!(
            "QEMU {version} itself crashed on the {side}'s code; try a newer QEMU\n{line}"
        )))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_qemus_own_complaints_are_breakdowns() {
        for own in [
            "qemu-riscv64: ../../target/riscv/translate.c:213: decode_save_opc: Assertion `x' failed.",
            "half a lineqemu-aarch64: QEMU internal SIGSEGV {code=MAPERR, addr=0x20}",
            "ERROR:../target/arm/translate-sve.c:90:f: code should not be reached",
        ] {
            assert!(is_a_breakdown(own), "{own}");
        }
        for programs in [
            "qemu: uncaught target signal 11 (Segmentation fault) - core dumped",
            "zlib: /src/target/deflate.c:20: int main(): Assertion `x' failed.",
            "ERROR: no input",
        ] {
            assert!(!is_a_breakdown(programs), "{programs}");
        }
    }
}
