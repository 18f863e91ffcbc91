//! Finds qemu-user, builds the plugin that counts under it, and tries the two together.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use payoff_host::cache::{self, Cache};
use payoff_host::command::{Tool, memory_file, path_for_children, read_back};
use payoff_host::home;
use payoff_model::arch::Arch;
use payoff_toolchain::compiler;

use super::execution::Execution;

/// A bash script that builds a QEMU in `OWN_BUILD`, unless the machine has one that serves.
pub const INSTALLER: &str = include_str!("../../../scripts/install-qemu");
const OWN_BUILD: &str = "/usr/local/libexec/payoff";

const PLUGIN_SOURCES: [(&str, &str); 7] = [
    ("count.c", include_str!("../../qemu-plugin/count.c")),
    ("loops.c", include_str!("../../qemu-plugin/loops.c")),
    ("mops.c", include_str!("../../qemu-plugin/mops.c")),
    ("plugin.h", include_str!("../../qemu-plugin/plugin.h")),
    ("predictor.c", include_str!("../../qemu-plugin/predictor.c")),
    ("trace.c", include_str!("../../qemu-plugin/trace.c")),
    ("qemu.h", include_str!("../../qemu-plugin/qemu.h")),
];

/// Major, minor and micro.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first that runs all of RVA23.
    pub const RVA23: Self = Self(10, 0, 0);

    fn parse(banner: &str) -> Option<Self> {
        let mut numbers = banner.split_whitespace().nth(2)?.split('.').map(|number| number.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
    }

    /// The oldest version of the plugin API that it loads. QEMU's main branch calls itself x.y.50 after release x.y.
    fn plugin_api(self) -> u32 {
        match self {
            _ if self >= Self(11, 0, 50) => 7,
            _ if self >= Self(8, 2, 90) => 2,
            _ => 1,
        }
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "QEMU {}.{}.{}", self.0, self.1, self.2)
    }
}

#[derive(Clone)]
pub struct Qemu {
    pub program: PathBuf,
    pub version: Version,
    arch: Arch,
}

impl Qemu {
    fn at(program: PathBuf, arch: Arch) -> Result<Self> {
        let banner = Tool::new(&program).arg("-version").stdout_text()?;
        let version = Version::parse(&banner);
        let version = version.with_context(|| format!("{} does not give its version", program.display()))?;
        Ok(Self { program, version, arch })
    }

    fn takes_plugins(&self) -> bool {
        Tool::new(&self.program).arg("-h").stdout_text().is_ok_and(|help| help.contains("-plugin"))
    }

    /// The one in `PAYOFF_QEMU`. Or else the one on PATH, unless payoff has built its own for want of a better.
    pub fn find(arch: Arch) -> Result<Self> {
        let name = format!("qemu-{arch}");
        if let Some(folder) = home::setting("PAYOFF_QEMU") {
            let program = which::which_in_global(&name, Some(&folder))?.next();
            return Self::at(program.with_context(|| format!("PAYOFF_QEMU, {folder}, has no {name}"))?, arch);
        }
        let on_path = which::which(&name).with_context(|| format!("{name} is not on PATH"));
        let own = Path::new(OWN_BUILD).join(name);
        match on_path.and_then(|program| Self::at(program, arch)) {
            found if !own.exists() => found,
            Ok(qemu) if qemu.version >= Version::RVA23 && qemu.takes_plugins() => Ok(qemu),
            _ => Self::at(own, arch),
        }
    }

    pub fn plugin(&self, cache: &Cache) -> Result<PathBuf> {
        let version = format!("-DAPI_VERSION={}", self.version.plugin_api());
        let entry = cache.entry("qemu-plugins", &cache::key(&(PLUGIN_SOURCES, &version)), |out| {
            PLUGIN_SOURCES.iter().try_for_each(|(name, text)| fs::write(out.join(name), text))?;
            let clang = Tool::new(compiler::locate(None, Path::new("."))?).within(out);
            let clang = clang.args(["-O2", "-fPIC", "-shared", "-Wl,-Bsymbolic", &version]);
            clang
                .args(["count.c", "loops.c", "mops.c", "predictor.c", "trace.c", "-o", "count.so"])
                .run()
                .map(drop)
        })?;
        Ok(entry.folder.join("count.so"))
    }

    /// Finds it, and has it count a program of known length.
    pub fn tried(arch: Arch, cache: &Cache) -> Result<Self> {
        let qemu = Self::find(arch)?;
        let counted = qemu.count_the_trial(cache).map_err(|error| {
            if qemu.takes_plugins() {
                error
            } else {
                anyhow!("{} cannot load plugins", qemu.program.display())
            }
        })?;
        ensure!(counted == TRIAL_LENGTH, "{} counts {TRIAL_LENGTH} instructions as {counted}", qemu.version);
        Ok(qemu)
    }

    fn count_the_trial(&self, cache: &Cache) -> Result<u64> {
        let (mut program, counts) = (memory_file()?, memory_file()?);
        program.write_all(&trial_program(self.arch))?;
        program.set_permissions(fs::Permissions::from_mode(0o700))?;
        // QEMU splits its options at commas, which the cache's path may have.
        let plugin = fs::File::open(self.plugin(cache)?)?;
        let plugin =
            format!("file={},whole=on,out={}", path_for_children(&plugin), path_for_children(&counts));
        Tool::new(&self.program).args(["-plugin", &plugin, &path_for_children(&program)]).run()?;
        let execution = Execution::parse(&String::from_utf8(read_back(&counts)?)?, 1, &(0..0))?;
        Ok(execution.sites.values().map(|site| site.count).sum())
    }
}

const TRIAL_LENGTH: u64 = 3;

/// An executable that calls `exit(0)`. It is written out here, since a machine that counts need have no cross compiler.
fn trial_program(arch: Arch) -> Vec<u8> {
    use object::elf;
    const BASE: u64 = 0x40_0000;
    const FILE_HEADER: u16 = 64;
    const SEGMENT_HEADER: u16 = 56;
    let words = |words: [u32; 3]| words.map(u32::to_le_bytes).concat();
    let (machine, code) = match arch {
        Arch::X86_64 => (elf::EM_X86_64, vec![0x31, 0xff, 0xb8, 60, 0, 0, 0, 0x0f, 0x05]),
        Arch::Aarch64 => (elf::EM_AARCH64, words([0xd280_0000, 0xd280_0ba8, 0xd400_0001])),
        Arch::Riscv64 => (elf::EM_RISCV, words([0x0000_0513, 0x05d0_0893, 0x0000_0073])),
    };
    let headers = u64::from(FILE_HEADER + SEGMENT_HEADER);
    let size = headers + code.len() as u64;
    [
        &elf::ELFMAG[..],
        &[elf::ELFCLASS64, elf::ELFDATA2LSB, elf::EV_CURRENT, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        &[elf::ET_EXEC, machine, elf::EV_CURRENT.into(), 0].map(u16::to_le_bytes).concat(),
        &[BASE + headers, FILE_HEADER.into(), 0].map(u64::to_le_bytes).concat(),
        &[0, 0, FILE_HEADER, SEGMENT_HEADER, 1, 0, 0, 0].map(u16::to_le_bytes).concat(),
        &[elf::PT_LOAD, elf::PF_R | elf::PF_X].map(u32::to_le_bytes).concat(),
        &[0, BASE, BASE, size, size, 0x1_0000].map(u64::to_le_bytes).concat(),
        &code,
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_gets_a_plugin_api_that_it_loads() {
        for (release, api) in [
            ("7.2.22 (Debian 1:7.2)", 1),
            ("8.2.2", 1),
            ("9.0.0", 2),
            ("11.0.3", 2),
            ("11.0.90", 7),
            ("11.1.3", 7),
        ] {
            let version = Version::parse(&format!("qemu-riscv64 version {release}\nCopyright")).unwrap();
            assert_eq!(version.plugin_api(), api, "{release}");
        }
    }

    #[test]
    fn the_installer_builds_where_payoff_looks() {
        assert!(INSTALLER.contains(&format!("\ndestination={OWN_BUILD}\n")));
    }
}
