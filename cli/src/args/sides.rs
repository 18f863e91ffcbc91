//! The two commands that `compare` is given, and what they run on.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use payoff_host::machine::host_arch;
use payoff_model::language::Language;
use payoff_model::param::Axis;
use payoff_model::target::Target;
use payoff_sweep_file::syntax::VariantSection;
use payoff_toolchain::compiler::CompilerKind;
use payoff_toolchain::spelled::{self, Command};

use super::common::setting;

#[derive(Args)]
pub struct SidesArgs {
    /// The baseline's compiler and flags, such as 'clang-19 -O2'; also gcc, gfortran, flang, rustc, opt or llc
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    pub base: String,
    /// The same for the side under test
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    pub head: String,
    /// Fill {NAME} in --head with each of these values and rank them, as t=100,300, or search a range, as t=50..800 (repeatable)
    #[arg(long, value_name = "NAME=VALUES", value_parser = setting)]
    pub vary: Vec<(String, String)>,
    /// native to measure time; neon, sve-BITS, rvv-BITS, rv64gc or x86-64 to count instructions; a core, such as spacemit-x60, to model it (repeatable) [default: what the commands compile for]
    #[arg(long = "target", value_name = "NAME", value_delimiter = ',')]
    pub targets: Vec<String>,
}

pub struct Sides {
    pub variants: Vec<VariantSection>,
    pub targets: Vec<Target>,
}

impl SidesArgs {
    /// `file` is the source, where there is just one.
    pub fn read(&self, file: Option<&Path>) -> Result<Sides> {
        let language = file.and_then(Language::of);
        let parse =
            |name: &str, line: &str| Command::parse(line, language).with_context(|| format!("--{name}"));
        let mut commands = [parse("base", &self.base)?, parse("head", &self.head)?];
        // Whatever reads the source next says what is wrong with it.
        let text = file.and_then(|file| fs::read(file).ok()).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let source = language.map(|language| (&*text, language));
        let targets = spelled::targets(&self.targets, &mut commands, source, host_arch()?, &|line| {
            eprintln!("{line}");
        })?;
        if commands.iter().any(|command| command.kind == CompilerKind::Gcc) {
            eprintln!(
                "GCC gives assembly and an instruction mix; IR, remarks, transforms and a bisection of passes need LLVM"
            );
        }
        let variant = |(name, Command { toolchain, flags, .. }): (&str, Command)| VariantSection {
            name: name.into(),
            toolchain,
            flags,
            ..VariantSection::default()
        };
        let mut variants = Vec::from_iter(["base", "head"].into_iter().zip(commands).map(variant));
        variants[1].params =
            self.vary.iter().map(|(name, values)| (name.clone(), Axis::parse(values))).collect();
        Ok(Sides { variants, targets })
    }

    /// Drops a modelled target that nobody asked for by name, since it would run each program twice more under QEMU.
    pub fn for_a_program(&self, targets: &mut Vec<Target>) {
        targets.retain(|target| !self.targets.is_empty() || target.method.modelled_core().is_none());
    }
}
