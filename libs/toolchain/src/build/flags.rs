//! The flags that each stage gets.

use payoff_model::arch::Arch;
use payoff_model::build::PIPELINE_SWITCHES;
use payoff_model::native::is_native;
use payoff_model::target::Target;

pub fn triple(arch: Arch) -> String {
    format!("--target={arch}-linux-gnu")
}

fn is_for_linker(flag: &str) -> bool {
    ["-l", "-L", "-Wl,"].iter().any(|prefix| flag.starts_with(prefix))
}

/// Splits off `-mllvm X` pairs and their like, whose second word may look like anything.
pub(crate) fn with_values(flags: &[String]) -> impl Iterator<Item = &[String]> {
    let mut rest = flags;
    std::iter::from_fn(move || {
        const TAKE_VALUES: [&str; 14] = [
            "-mllvm", "-Xclang", "-Xlinker", "-L", "-l", "-D", "-U", "-I", "-isystem", "-include", "-x",
            "--param", "-iquote", "-imacros",
        ];
        let takes_value = TAKE_VALUES.contains(&rest.first()?.as_str());
        let (flag, after) = rest.split_at(rest.len().min(1 + usize::from(takes_value)));
        rest = after;
        Some(flag)
    })
}

/// As [`for_core`], for a clang of any architecture.
pub fn for_compiling(target: &Target, own: &[String]) -> Vec<String> {
    [vec![triple(target.arch)], for_core(target, own)].concat()
}

/// The target's flags, then `own`, less the linker's.
pub fn for_core(target: &Target, own: &[String]) -> Vec<String> {
    let all = [&target.flags, own].concat();
    let compiling = with_values(&all).filter(|flag| !is_for_linker(&flag[0]) && flag[0] != "-Xlinker");
    let mut flags: Vec<_> = compiling.flatten().cloned().collect();
    // "native" is the core that runs the code, which under emulation is not this machine's.
    let count = flags.len();
    if !target.method.has_real_core() {
        flags.retain(|flag| !is_native(flag));
    }
    let wants_core =
        flags.len() < count || target.vector_bits.is_some() || target.method.modelled_core().is_some();
    if wants_core && !flags.iter().any(|flag| flag.starts_with("-march=") || flag.starts_with("-mcpu=")) {
        flags.insert(0, target.default_isa().flag.to_owned());
    }
    flags
}

/// Libraries, and the flags that choose among the system's own.
pub fn for_linking(target: &Target, own: &[String]) -> Vec<String> {
    let all = [&target.flags, own].concat();
    let shared = ["-Xlinker", "--sysroot", "--gcc-", "-stdlib=", "-rtlib=", "-pthread", "-fopenmp"];
    // These decide whether clang links the code that flushes denormals to zero.
    let sets_float_mode = |flag: &str| {
        flag.starts_with("-ffp-model=")
            || ["fast-math", "unsafe-math-optimizations", "daz-ftz", "-Ofast"]
                .iter()
                .any(|end| flag.ends_with(end))
    };
    let linking = with_values(&all).filter(|flag| {
        is_for_linker(&flag[0])
            || sets_float_mode(&flag[0])
            || shared.iter().any(|prefix| flag[0].starts_with(prefix))
    });
    linking.flatten().cloned().collect()
}

/// Less the options of lld's optimizer. Its work is done, and the lld that links the layouts may not know them.
pub fn without_link_time_options(linking: &[String]) -> Vec<String> {
    const STARTS: [&str; 6] = ["mllvm", "plugin-opt", "lto", "thinlto", "load-pass-plugin", "opt-remarks"];
    let mut is_value = false;
    let mut is_kept = |word: &&str| {
        let name = word.trim_start_matches('-');
        let is_option = word.starts_with('-') && STARTS.iter().any(|start| name.starts_with(start));
        // `-ltomcrypt` is a library.
        let is_option = is_option && (word.starts_with("--") || !name.starts_with("lto"));
        let takes_value =
            is_option && !name.contains('=') && !name.contains("lto") && !name.ends_with("with-hotness");
        !std::mem::replace(&mut is_value, takes_value) && !is_option
    };
    let mut kept = Vec::new();
    for flag in with_values(linking) {
        match (flag, flag[0].strip_prefix("-Wl,")) {
            ([first, word], _) if first == "-Xlinker" && !is_kept(&word.as_str()) => {}
            (_, Some(words)) => {
                let words = Vec::from_iter(words.split(',').filter(&mut is_kept));
                kept.extend((!words.is_empty()).then(|| format!("-Wl,{}", words.join(","))));
            }
            _ => kept.extend_from_slice(flag),
        }
    }
    kept
}

/// What gives lld's optimizer the pass plugins and `-mllvm` options of a clang command. Clang's driver leaves them
/// out of a link, so an option for a later pass would do nothing. Those that `link` has already are not repeated.
pub fn for_link_time(clang: &[String], link: &[String]) -> Vec<String> {
    let mut options: Vec<String> = Vec::new();
    for value in values(clang, "-mllvm") {
        // lld parses each word by itself.
        match options.last_mut().filter(|_| !value.starts_with('-')) {
            Some(option) => option.extend(["=", value]),
            None => options.push(value.to_owned()),
        }
    }
    options.retain(|option| !link.contains(option));
    let plugins = Vec::from_iter(clang.iter().filter_map(|word| word.strip_prefix("-fpass-plugin=")));
    // Only `-load` is early enough for a plugin's own options to be parsed.
    let loads = plugins.iter().map(|plugin| format!("-load={plugin}"));
    let words = loads.chain(options).map(|option| format!("-plugin-opt={option}"));
    let words = words.chain(plugins.iter().map(|plugin| format!("--load-pass-plugin={plugin}")));
    words.filter(|word| !link.contains(word)).collect()
}

/// What makes lld's optimizer obey `-fno-vectorize` and its like among these flags, which it would never hear of.
pub fn switches_for_link_time(flags: &[String]) -> impl Iterator<Item = String> {
    let turned_off = PIPELINE_SWITCHES.iter().filter(|switch| {
        let mut words = flags.iter().map(String::as_str);
        let last = words.rfind(|word| switch.off.contains(word) || switch.on.contains(word));
        last.is_some_and(|word| switch.off.contains(&word))
    });
    turned_off.map(|switch| format!("-plugin-opt={}", switch.option))
}

/// A driver stays machine code, or its kernel could be inlined into it.
pub fn without_lto(mut flags: Vec<String>) -> Vec<String> {
    let starts = ["-flto", "-fwhole-program-vtables", "-fvirtual-function-elimination"];
    flags.retain(|flag| !starts.iter().any(|start| flag.starts_with(start)));
    flags
}

/// Those that decide what a source means and what it links with. Any clang takes them, for any architecture.
pub fn portable(flags: &[String]) -> Vec<String> {
    let starts = [
        "-D", "-U", "-I", "-i", "-std", "-O", "-Wl,", "-Wno-", "-w", "-l", "-L", "-pthread", "-fopenmp",
        "-fms-", "@",
    ];
    let ends = [
        "wrapv",
        "strict-aliasing",
        "signed-char",
        "exceptions",
        "rtti",
        "fast-math",
        "enable-matrix",
        "common",
        "gnu89-inline",
    ];
    let mut is_kept = false;
    let kept = with_values(flags).map(|flag| {
        let word = &flag[0];
        // A bare word is the value of the flag before it.
        if word.starts_with(['-', '@']) {
            is_kept = starts.iter().any(|start| word.starts_with(start))
                || ends.iter().any(|end| word.ends_with(end));
        }
        if is_kept { flag } else { &[] }
    });
    kept.flatten().cloned().collect()
}

pub fn has_optimization_level(flags: &[String]) -> bool {
    flags.iter().any(|flag| flag.starts_with("-O"))
}

/// The values that follow each `name` in a command of clang's front end.
pub fn values<'a>(front_end: &'a [String], name: &'a str) -> impl Iterator<Item = &'a str> {
    front_end.windows(2).filter(move |pair| pair[0] == name).map(|pair| pair[1].as_str())
}

/// Each function names its own features. But ThinLTO adds an empty object, which would have another ABI on RISC-V.
pub fn float_unit(front_end: &[String]) -> Option<String> {
    let unit =
        ["+d", "+f"].into_iter().find(|unit| values(front_end, "-target-feature").any(|has| has == *unit));
    unit.map(|unit| format!("-plugin-opt=-mattr={unit}"))
}

pub fn same_triple(front_end: &[String]) -> Option<String> {
    values(front_end, "-triple").next().map(|triple| format!("--target={triple}"))
}

/// The core and the features of a command of clang's front end, after the two `options` of another tool.
pub fn core_and_features(front_end: &[String], [core, list]: [&str; 2]) -> Vec<String> {
    let mut flags: Vec<_> = values(front_end, "-target-cpu").map(|cpu| format!("{core}{cpu}")).collect();
    let features: Vec<_> =
        values(front_end, "-target-feature").filter(|feature| feature.starts_with('+')).collect();
    if !features.is_empty() {
        flags.push(format!("{list}{}", features.join(",")));
    }
    flags
}

/// What `opt` needs to see the same target and options as clang's own optimizer.
pub fn for_opt(front_end: &[String]) -> Vec<String> {
    let mut flags = core_and_features(front_end, ["-mcpu=", "-mattr="]);
    let plugins = front_end.iter().filter_map(|word| word.strip_prefix("-fpass-plugin="));
    flags.extend(plugins.map(|plugin| format!("-load-pass-plugin={plugin}")));
    flags.extend(values(front_end, "-mllvm").map(str::to_owned));
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn the_layouts_links_get_no_option_of_the_link_time_optimizer() {
        let flags = "-Wl,-mllvm,-a,--gc-sections -Wl,-mllvm -Wl,-b -Xlinker --lto-O3 -Xlinker -s -ltomcrypt \
                     -Wl,-ltomcrypt,-plugin-opt=O1,--thinlto-jobs=2,--mllvm=-c -L /x";
        let kept = "-Wl,--gc-sections -Xlinker -s -ltomcrypt -Wl,-ltomcrypt -L /x";
        assert_eq!(without_link_time_options(&words(flags)), words(kept));
    }

    #[test]
    fn the_link_time_optimizer_gets_each_plugin_and_option_once() {
        let clang = words("-cc1 -mllvm -a -mllvm 5 -fpass-plugin=p.so -mllvm -b -mllvm -c");
        let added = "-plugin-opt=-load=p.so -plugin-opt=-a=5 --load-pass-plugin=p.so";
        assert_eq!(for_link_time(&clang, &words("-mllvm -b -plugin-opt=-c")), words(added));
    }
}
