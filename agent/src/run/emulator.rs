//! A QEMU with the processor that it emulates, and what a death under it means.

use std::sync::OnceLock;

use payoff_model::arch::Arch;
use payoff_model::failure::{Fault, Side};
use payoff_model::text::diagnostic;

use super::illegal::Illegal;
use super::qemu::{Qemu, Version};

pub struct Emulator {
    pub qemu: Qemu,
    /// The value of `-cpu`.
    pub processor: String,
    /// The first instruction that a side died of here, and that a wider processor may have.
    pub refused: OnceLock<Illegal>,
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
    pub fn new(qemu: Qemu, processor: String) -> Self {
        Self { qemu, processor, refused: OnceLock::new() }
    }

    pub fn words(&self) -> Vec<String> {
        vec![self.qemu.program.display().to_string(), "-cpu".into(), self.processor.clone()]
    }

    pub fn describe(&self) -> String {
        format!("{} -cpu {}", self.qemu.version, self.processor)
    }

    /// Given the stderr of a process that died: a fault of QEMU's own, which says nothing of the code that it ran.
    pub fn breakdown(&self, side: Side, stderr: &[u8]) -> Option<Fault> {
        let stderr = String::from_utf8_lossy(stderr);
        let line = diagnostic(stderr.lines().find(|line| is_a_breakdown(line))?.as_bytes());
        let qemu = self.qemu.version;
        Some(Fault::tool(format!("{qemu} itself crashed on the {side}'s code; try a newer QEMU\n{line}")))
    }

    /// Takes note of a SIGILL, and gives the words that follow the instruction's name.
    pub fn explain(&self, illegal: &Illegal) -> String {
        if let Illegal::Trap(_) = illegal {
            return String::new();
        }
        self.refused.get_or_init(|| illegal.clone());
        let is_old = self.qemu.version < Version::RVA23;
        let advice = if is_old { "; `payoff install-qemu` builds a QEMU with more extensions" } else { "" };
        format!(", which {} does not run{advice}", self.describe())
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
