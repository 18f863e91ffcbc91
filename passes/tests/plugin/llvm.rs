//! The installed LLVM tools, and the plugin built for them.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::{Command, Output};

use payoff_passes::{SOURCES, compile_flags, unity_source};

/// A major version of LLVM, whose tools are on PATH under Debian's names, such as `opt-22`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Llvm(pub u32);

impl Llvm {
    pub const OLDEST: Self = Self(19);

    /// The one that `PAYOFF_TEST_LLVM` names, or else the newest that Debian 12 has.
    pub fn chosen() -> Self {
        Self(
            env::var("PAYOFF_TEST_LLVM")
                .map_or(22, |major| major.parse().expect("PAYOFF_TEST_LLVM is a number")),
        )
    }

    pub fn tool(self, name: &str) -> Command {
        Command::new(format!("{name}-{}", self.0))
    }

    /// The plugin's path. It is built once for each state of its sources, by whichever test
    /// thread or process asks first.
    pub fn plugin(self) -> String {
        let config = run(self.tool("llvm-config").args(["--cxxflags"]));
        let mut hasher = DefaultHasher::new();
        run(self.tool("llvm-config").arg("--version")).hash(&mut hasher);
        (&config, compile_flags()).hash(&mut hasher);
        for file in SOURCES.files() {
            (file.path(), file.contents()).hash(&mut hasher);
        }

        let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let plugin = cache.join(format!("plugin-{}-{:016x}.so", self.0, hasher.finish()));
        let lock = File::create(cache.join(format!("plugin-{}.lock", self.0))).unwrap();
        lock.lock().unwrap();
        if !plugin.exists() {
            let build = tempfile::tempdir_in(cache).unwrap();
            SOURCES.extract(&build).unwrap();
            fs::write(build.path().join("unity.cpp"), unity_source()).unwrap();
            run(self
                .tool("clang++")
                .current_dir(&build)
                .args(config.replace("-I/", "-isystem /").split_whitespace())
                .args(compile_flags())
                .args(["-Wall", "-Wextra", "-Werror"])
                .args(["unity.cpp", "-o", "plugin.so"]));
            fs::rename(build.path().join("plugin.so"), &plugin).unwrap();
        }
        plugin.to_str().unwrap().to_owned()
    }
}

/// Runs a command whatever its exit status. A missing tool fails the test by name.
pub fn attempt(command: &mut Command) -> Output {
    command.output().unwrap_or_else(|error| {
        panic!("cannot run {}: {error}", command.get_program().display());
    })
}

/// Runs a command that must succeed, and returns its standard output.
pub fn run(command: &mut Command) -> String {
    let output = attempt(command);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}
