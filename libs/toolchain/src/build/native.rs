//! Makes `-march=native` mean the core that will run the code.

use payoff_model::build::BuildJob;
use payoff_model::native;

use super::flags::for_core;
use crate::compiler::Toolchain;

/// The flags for compiling. What this clang is too old to know is left out, as its own `native` would.
pub fn flags(job: &BuildJob, own: &[String], toolchain: &Toolchain) -> Vec<String> {
    let flags = for_core(&job.target, own);
    let Some(machine) = job.runs_on.as_ref().filter(|_| flags.iter().any(|flag| native::is_native(flag)))
    else {
        return flags;
    };
    let accepts = |flags: &[String]| {
        let clang = toolchain.for_arch(machine.arch).args(flags);
        clang.args(["-Werror", "-fsyntax-only", "-x", "c", "/dev/null"]).run().is_ok()
    };
    let mut extensions = machine.extensions();
    if !accepts(&native::isa_flags(machine, &extensions)) {
        extensions.retain(|extension| accepts(&native::isa_flags(machine, &[extension])));
    }
    let tuning = machine.llvm_name.as_ref().map(|core| format!("-mtune={core}"));
    let tuning = tuning.filter(|flag| accepts(std::slice::from_ref(flag)));
    native::spell_out(&flags, native::isa_flags(machine, &extensions), tuning)
}
