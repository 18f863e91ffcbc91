//! Reads `/proc/cpuinfo`.

use payoff_model::arch::Arch;
use payoff_model::cores;

/// One processor's paragraph.
pub struct CpuInfo<'a>(&'a str);

pub struct Identity {
    pub name: String,
    pub llvm_name: Option<&'static str>,
    pub features: Vec<String>,
}

impl<'a> CpuInfo<'a> {
    pub fn of(text: &'a str, cpu: usize) -> Self {
        let is_wanted = |paragraph: &&str| CpuInfo(paragraph).field("processor") == Some(&cpu.to_string());
        Self(text.split("\n\n").find(is_wanted).unwrap_or(text))
    }

    fn field(&self, name: &str) -> Option<&'a str> {
        let mut fields = self.0.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    }

    fn hex(&self, name: &str) -> Option<u32> {
        u32::from_str_radix(self.field(name)?.strip_prefix("0x")?, 16).ok()
    }

    /// Arm keeps implementer 0 for software, and RISC-V has given QEMU architecture 42.
    pub fn is_software(&self) -> bool {
        self.hex("CPU implementer") == Some(0)
            || self.hex("marchid") == Some(42)
            || self.field("uarch") == Some("qemu")
    }

    /// Vendor kernels for T-Head's C906 and C910 report V, but the cores have its incompatible draft, 0.7.1.
    pub fn has_draft_vectors(&self) -> bool {
        self.hex("mvendorid") == Some(0x5b7) && self.hex("marchid") == Some(0)
            || self.field("cpu-vector") == Some("0.7.1")
    }

    /// None if the text describes another architecture, as it does under a user-mode emulator.
    pub fn identity(&self, arch: Arch) -> Option<Identity> {
        let (name, llvm_name, features) = match arch {
            Arch::X86_64 => {
                let (family, model) =
                    (self.field("cpu family")?.parse().ok()?, self.field("model")?.parse().ok()?);
                let name = format!("{} (family {family} model {model})", self.field("model name")?);
                (name, cores::x86_name(family, model), self.field("flags")?)
            }
            Arch::Aarch64 => {
                let (implementer, part) = (self.hex("CPU implementer")?, self.hex("CPU part")?);
                let (ids, known) = (
                    format!("implementer {implementer:#04x} part {part:#05x}"),
                    cores::arm_name(implementer, part),
                );
                (
                    known.map_or(ids.clone(), |known| format!("{known} ({ids})")),
                    known,
                    self.field("Features")?,
                )
            }
            Arch::Riscv64 => {
                let ids =
                    || Some(format!("vendor {} arch {}", self.field("mvendorid")?, self.field("marchid")?));
                let named = self.field("uarch").or(self.field("model name"));
                let name = named.map(str::to_owned).or_else(ids).unwrap_or_else(|| "unnamed".into());
                (name, named.and_then(cores::riscv_name), self.field("isa")?)
            }
        };
        let mut features: Vec<_> =
            features.split([' ', '_'][usize::from(arch == Arch::Riscv64)]).map(str::to_owned).collect();
        // "rv64imafdcv" stands for one extension with each letter.
        if let Some(letters) = features[0].clone().strip_prefix("rv64") {
            features.splice(..1, letters.chars().map(String::from));
        }
        features.retain(|name| name != "v" || !self.has_draft_vectors());
        Some(Identity { name, llvm_name, features })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_riscv_board_names_its_core_and_each_extension() {
        let text = "processor\t: 0\nisa\t\t: rv64imafdcv_zicond_zba\nuarch\t\t: spacemit,x60\nmarchid\t\t: 0x8000000058000001\n";
        let info = CpuInfo::of(text, 0);
        let identity = info.identity(Arch::Riscv64).unwrap();
        assert_eq!(identity.llvm_name, Some("spacemit-x60"));
        assert_eq!(identity.features.join(" "), "i m a f d c v zicond zba");
        assert!(!info.is_software());
        assert!(info.identity(Arch::Aarch64).is_none());
    }

    #[test]
    fn qemus_own_processors_are_software() {
        assert!(CpuInfo("CPU implementer\t: 0x00\nCPU part\t: 0x051").is_software());
        assert!(CpuInfo("mvendorid\t: 0x0\nmarchid\t\t: 0x2a").is_software());
        assert!(CpuInfo("uarch\t\t: qemu").is_software());
    }

    #[test]
    fn the_draft_of_v_is_not_v() {
        let info = CpuInfo("isa\t\t: rv64imafdcv\nmvendorid\t: 0x5b7\nmarchid\t\t: 0x0");
        assert_eq!(info.identity(Arch::Riscv64).unwrap().features.join(" "), "i m a f d c");
    }
}
