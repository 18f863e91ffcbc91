//! Lets a project's build put its data files and generated sources in place, without compiling its programs.
//!
//! `CMake` starts every compiler and linker through a script of ours. For the tools that the build itself runs, the
//! script runs the command. For everything else it only leaves a file where the output would be.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use payoff_model::text::shell_line;

const SCRIPT: &str = "payoff-launcher.sh";
/// An executable, since a build may ask for its size. If the build runs it, the build fails and does not go on with
/// wrong data.
const STAND_IN: &str = "/bin/false";

pub struct Launcher {
    script: PathBuf,
}

impl Launcher {
    pub fn new(build: &Path) -> Self {
        Self { script: build.join("CMakeFiles").join(SCRIPT) }
    }

    pub fn cmake_options(&self) -> impl Iterator<Item = String> {
        ["C_COMPILER", "CXX_COMPILER", "C_LINKER", "CXX_LINKER"]
            .into_iter()
            .map(|tool| format!("-DCMAKE_{tool}_LAUNCHER=/bin/sh;{}", self.script.display()))
    }

    fn write(&self, text: &str) -> Result<()> {
        fs::create_dir_all(self.script.parent().unwrap_or(&self.script))?;
        Ok(fs::write(&self.script, text)?)
    }

    pub fn build_everything(&self) -> Result<()> {
        self.write("exec \"$@\"\n")
    }

    /// By the targets' names.
    pub fn build_only<'a>(&self, tools: impl Iterator<Item = &'a str>) -> Result<()> {
        let case = |name| format!("*{}*) exec \"$@\" ;;\n", shell_line([&format!("CMakeFiles/{name}.dir/")]));
        self.write(&format!(
            "case \"$*\" in\n{}esac\n\
             while [ $# -gt 1 ] && [ \"$1\" != -o ]; do shift; done\n\
             exec cp {STAND_IN} \"$2\"\n",
            tools.map(case).collect::<String>()
        ))
    }
}
