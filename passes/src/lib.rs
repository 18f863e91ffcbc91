//! The source of payoff's LLVM pass plugin, and how to build it and switch its transforms on.

mod transform;

pub use transform::{ParseTransformError, Transform};

use include_dir::{Dir, include_dir};

/// The plugin's C++ sources and headers, in one flat folder.
pub static SOURCES: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/plugin");

/// The C source that a program with [`Probe::Clock`] must be linked with.
pub const CLOCK_RUNTIME: &str = include_str!("../runtime/clock.c");

/// The pass name of the remarks that say which loops got probes.
pub const PROBE_PASS: &str = "payoff-probe";

/// What a loop's probes do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    Clock,
    /// Nothing, but the QEMU plugin sees them.
    Mark,
}

/// One translation unit for the whole plugin, so that LLVM's headers are parsed once.
/// The extracted [`SOURCES`] must be beside it or on the include path.
pub fn unity_source() -> String {
    let mut includes: Vec<String> = SOURCES
        .files()
        .map(include_dir::File::path)
        .filter(|path| path.extension().is_some_and(|extension| extension == "cpp"))
        .map(|path| format!("#include \"{}\"\n", path.display()))
        .collect();
    includes.sort();
    includes.concat()
}

/// What the C++ compiler needs after `llvm-config --cxxflags` to produce the plugin.
pub fn compile_flags() -> &'static [&'static str] {
    // The passes take milliseconds, so optimizing them would only delay the first run. Hidden inline
    // functions bind within the plugin, which makes it load faster.
    &["-O0", "-fPIC", "-shared", "-fvisibility-inlines-hidden"]
}

/// Flags that add `transforms` to clang's standard pipeline.
pub fn clang_flags(plugin: &str, transforms: &[Transform]) -> Vec<String> {
    // Only `-fplugin` loads the library early enough for its option to be parsed.
    let mut flags = vec![format!("-fplugin={plugin}"), format!("-fpass-plugin={plugin}")];
    for transform in transforms {
        flags.extend(["-mllvm".to_owned(), request(transform)]);
    }
    flags
}

/// Flags that add `transforms` to a `default<O2>`-style pipeline of opt, and that let
/// `-passes=` name any transform.
pub fn opt_flags(plugin: &str, transforms: &[Transform]) -> Vec<String> {
    let mut flags = vec![format!("-load-pass-plugin={plugin}")];
    flags.extend(transforms.iter().map(request));
    flags
}

/// The options that make the plugin obey a policy: as they are for opt, and each after `-mllvm` for clang.
pub fn policy_options(policy: &str, core: Option<&str>) -> Vec<String> {
    [format!("-payoff-policy={policy}")]
        .into_iter()
        .chain(core.map(|core| format!("-payoff-core={core}")))
        .collect()
}

/// The option that makes a program append to `file` how well its branches are predicted.
pub fn record_branches_option(file: &str) -> String {
    format!("-payoff-record-branches={file}")
}

/// The option that lets a policy decide by what was so recorded.
pub fn read_branches_option(file: &str) -> String {
    format!("-payoff-branches={file}")
}

/// The options that put probes around the loops with these ids.
pub fn probe_options(ids: &[String], probe: Probe) -> [String; 2] {
    let kind = match probe {
        Probe::Clock => "clock",
        Probe::Mark => "mark",
    };
    [format!("-payoff-probe={kind}"), format!("-payoff-probe-loop={}", ids.join(","))]
}

fn request(transform: &Transform) -> String {
    format!("-payoff-transform={transform}")
}
