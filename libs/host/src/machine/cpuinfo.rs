//! Reads `/proc/cpuinfo`.

use payoff_model::arch::Arch;
use payoff_model::cores;

/// One processor's paragraph.
pub struct CpuInfo<'a>(pub &'a str);

pub struct Identity {
    pub name: String,
    pub llvm_name: Option<&'static str>,
    pub features: Vec<String>,
}

impl Identity {
    /// Adds what RISC-V's `hwprobe` reports. As in LLVM, the core's name stands in on a kernel that lacks that call.
    pub fn complete(&mut self, probed: Option<Vec<&str>>) {
        let by_name = || Vec::from_iter(self.llvm_name.into_iter().flat_map(cores::unlisted_extensions));
        // Only the kernel can say whether it saves the vector registers.
        let has_vectors = self.features.iter().any(|name| name == "v");
        for name in probed.unwrap_or_else(by_name) {
            if (has_vectors || !name.starts_with("zv")) && !self.features.iter().any(|own| own == name) {
                self.features.push(name.to_owned());
            }
        }
    }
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

    fn hex(&self, name: &str) -> Option<u64> {
        u64::from_str_radix(self.field(name)?.strip_prefix("0x")?, 16).ok()
    }

    /// "rv64imafdcv" stands for one extension with each letter. A vendor's name may follow with no underscore.
    fn riscv_letters(&self) -> Option<&'a str> {
        self.field("isa")?.strip_prefix("rv64")?.split(['_', 'x', 'z']).next()
    }

    fn riscv_features(&self) -> Option<Vec<String>> {
        let letters = self.riscv_letters()?.chars().filter(|&name| name != 'v' || !self.has_draft_vectors());
        let words = self.field("isa")?.split('_').skip(1);
        Some(letters.map(String::from).chain(words.map(str::to_owned)).collect())
    }

    fn riscv_name(&self) -> Option<&'static str> {
        let by_ids =
            || cores::riscv_name([self.hex("mvendorid")?, self.hex("marchid")?, self.hex("mimpid")?]);
        by_ids().or_else(|| cores::riscv_name_by_uarch(self.field("uarch")?))
    }

    /// Arm keeps implementer 0 for software, and RISC-V has given QEMU architecture 42.
    pub fn is_software(&self) -> bool {
        self.hex("CPU implementer") == Some(0)
            || self.hex("marchid") == Some(42)
            || self.field("uarch") == Some("qemu")
    }

    /// Vendor kernels for T-Head's C906 and C910 report V, but the cores have its incompatible draft, 0.7.1.
    /// Those that give no ids still list user mode as an extension, `u`.
    pub fn has_draft_vectors(&self) -> bool {
        self.hex("mvendorid") == Some(0x5b7) && self.hex("marchid") == Some(0)
            || self.field("cpu-vector") == Some("0.7.1")
            || self.riscv_letters().is_some_and(|letters| letters.contains('u'))
    }

    /// None if the text describes another architecture, as it does under a user-mode emulator.
    pub fn identity(&self, arch: Arch) -> Option<Identity> {
        let words = |name| Some(Vec::from_iter(self.field(name)?.split(' ').map(str::to_owned)));
        let (name, llvm_name, features) = match arch {
            Arch::X86_64 => {
                let (family, model) =
                    (self.field("cpu family")?.parse().ok()?, self.field("model")?.parse().ok()?);
                let name = format!("{} (family {family} model {model})", self.field("model name")?);
                (name, cores::x86_name(family, model), words("flags")?)
            }
            Arch::Aarch64 => {
                let (implementer, part) = (self.hex("CPU implementer")?, self.hex("CPU part")?);
                let (ids, known) = (
                    format!("implementer {implementer:#04x} part {part:#05x}"),
                    cores::arm_name(implementer as u32, part as u32),
                );
                (known.map_or(ids.clone(), |known| format!("{known} ({ids})")), known, words("Features")?)
            }
            Arch::Riscv64 => {
                let ids =
                    || Some(format!("vendor {} arch {}", self.field("mvendorid")?, self.field("marchid")?));
                let named = self.field("uarch").or(self.field("model name"));
                let name = named.map(str::to_owned).or_else(ids).unwrap_or_else(|| "unnamed".into());
                (name, self.riscv_name(), self.riscv_features()?)
            }
        };
        Some(Identity { name, llvm_name, features })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completed(isa: &str, probed: Option<Vec<&str>>) -> String {
        let text = format!("isa\t\t: {isa}\nuarch\t\t: spacemit,x60\n");
        let mut identity = CpuInfo::of(&text, 0).identity(Arch::Riscv64).unwrap();
        identity.complete(probed);
        identity.features.join(" ")
    }

    #[test]
    fn hwprobe_adds_extensions_and_outranks_the_cores_name() {
        assert_eq!(completed("rv64icv_zba", Some(vec!["zba", "zbb", "zvbb"])), "i c v zba zbb zvbb");
    }

    #[test]
    fn a_kernel_without_vectors_gets_no_vector_extension() {
        assert_eq!(completed("rv64ic", None), "i c zba zbb zbc zbs zicond zfh zfhmin");
    }

    #[test]
    fn a_vendors_name_is_not_taken_for_letters() {
        assert_eq!(completed("rv64icxventana", Some(Vec::new())), "i c");
    }

    #[test]
    fn another_architectures_text_gives_no_identity() {
        assert!(CpuInfo("isa\t\t: rv64imafdc").identity(Arch::Aarch64).is_none());
    }
}
