//! Turns the project's own command for a source into flags for any clang, in the sweep's folder.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use payoff_model::arch::Arch;
use payoff_model::language::Language;
use payoff_model::target::Target;
use payoff_toolchain::build::flags::triple;
use payoff_toolchain::compiler::Toolchain;

use super::database::Compilation;
use super::places::Places;

/// Each is followed by a path, in the same word or in the next.
const NAME_A_PATH: [&str; 9] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "--sysroot=",
    "--sysroot",
];
const TAKE_A_VALUE: [&str; 21] = [
    "-D",
    "-U",
    "-L",
    "-l",
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-mllvm",
    "-target",
    "-include-pch",
    "-dumpdir",
    "-dumpbase",
    "--param",
    "--serialize-diagnostics",
];
/// The starts of flags that are about outputs, messages, the linker or the project's own compiler.
const IRRELEVANT: [&str; 23] = [
    "-o",
    "-M",
    "-Wp,-M",
    "-g",
    "-L",
    "-l",
    "-Xlinker",
    "-target",
    "--target",
    "-pedantic",
    "-pipe",
    "-dump",
    "-save-",
    "--save-",
    "--serialize-",
    "-include-pch",
    "-fpch-",
    "-fdiagnostics-",
    "-fcolor-",
    "-fmessage-",
    "-ftime-",
    "-fdeps-",
    "-fuse-ld",
];
/// The starts of flags that need a runtime library, or a file that only the project's own compiler reads.
const INSTRUMENT: [&str; 7] =
    ["-fsanitize", "-fprofile-", "-fcoverage-", "-ftest-coverage", "--coverage", "-pg", "-fplugin"];
const CHOOSE_A_CORE: [&str; 3] = ["-march=", "-mcpu=", "-mtune="];

/// A flag with its value.
type Flag = Vec<String>;

fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}

/// Leaves out the bare words: a launcher such as ccache, the compiler, and the source.
fn flags_among(words: &[String]) -> Vec<Flag> {
    let (mut flags, mut words) = (Vec::<Flag>::new(), words.iter().cloned());
    while let Some(word) = words.next() {
        let has_value = TAKE_A_VALUE.contains(&word.as_str()) || NAME_A_PATH.contains(&word.as_str());
        let value = if has_value { words.next() } else { None };
        // In `-Xclang -include -Xclang FILE`, the second pair is the first one's value.
        let continues = word == "-Xclang" && value.as_ref().is_some_and(|value| !value.starts_with('-'));
        match flags.last_mut() {
            Some(last) if continues && last[0] == "-Xclang" => last.extend([word].into_iter().chain(value)),
            _ if word.starts_with('-') && word != "--" => {
                flags.push([word].into_iter().chain(value).collect());
            }
            _ => {}
        }
    }
    let unwrapped = |flag: Flag| match &flag[..] {
        [wrapper, name, _, file] if wrapper == "-Xclang" && name.starts_with("-include") => {
            vec![name.clone(), file.clone()]
        }
        _ => flag,
    };
    flags.into_iter().map(unwrapped).collect()
}

fn is_irrelevant(flag: &Flag, language: Language) -> bool {
    let word = flag[0].as_str();
    let is_warning = word.starts_with("-W") && !starts_with_any(word, &["-Wp,", "-Wa,"]);
    let repeats_the_language =
        matches!((flag.concat().as_str(), language), ("-xc", Language::C) | ("-xc++", Language::Cpp));
    is_warning
        || repeats_the_language
        || ["-c", "-S", "-w", "-v"].contains(&word)
        || starts_with_any(word, &IRRELEVANT)
}

/// The flag's name, and the path that it gives.
fn path_in(flag: &Flag) -> Option<(&'static str, &Path)> {
    let name = NAME_A_PATH.into_iter().find(|name| flag[0].starts_with(name))?;
    Some((name, Path::new(flag.get(1).map_or(&flag[0][name.len()..], String::as_str))))
}

/// A source's flags.
#[derive(Clone, Default)]
pub struct Translated {
    pub flags: Vec<String>,
    /// Those that the user would miss.
    pub left_out: Vec<String>,
}

pub struct Translator<'a> {
    toolchain: &'a Toolchain,
    places: &'a Places<'a>,
    arches: BTreeSet<String>,
    /// A unit's flags follow its target's, so the project's choice of core would win over the target's.
    targets_choose_the_core: bool,
    /// For the options of a source and its language, those that clang refuses.
    refused: HashMap<(Vec<Flag>, &'static str), Vec<Flag>>,
}

impl<'a> Translator<'a> {
    pub fn new(toolchain: &'a Toolchain, places: &'a Places<'a>, targets: &[Target], host: Arch) -> Self {
        let chooses = |target: &Target| {
            target.arch != host || target.flags.iter().any(|flag| starts_with_any(flag, &CHOOSE_A_CORE))
        };
        Self {
            toolchain,
            places,
            arches: targets.iter().map(|target| triple(target.arch)).collect(),
            targets_choose_the_core: targets.iter().any(chooses),
            refused: HashMap::new(),
        }
    }

    /// Clang itself is asked, since what it shares with GCC changes with each release.
    fn refused_among(&mut self, options: Vec<Flag>, language: &'static str) -> &[Flag] {
        let accepts = |flags: &[Flag]| {
            let clang =
                self.toolchain.clang().args(flags.concat()).args(["-w", "-fsyntax-only", "-x", language]);
            flags.is_empty()
                || self.arches.iter().all(|arch| clang.clone().args([arch, "/dev/null"]).run().is_ok())
        };
        self.refused.entry((options, language)).or_insert_with_key(|(options, _)| {
            let (mut kept, mut refused) = (Vec::new(), Vec::new());
            if !accepts(options) {
                for option in options {
                    kept.push(option.clone());
                    if !accepts(&kept) {
                        refused.extend(kept.pop());
                    }
                }
            }
            refused
        })
    }

    fn placed(&self, flag: &Flag, directory: &Path) -> Flag {
        let Some((name, path)) = path_in(flag) else { return flag.clone() };
        let placed = self.places.name(directory, path).display().to_string();
        match name {
            // These are also looked for among the headers.
            "-include" | "-imacros" if !directory.join(path).is_file() => flag.clone(),
            "-I" | "--sysroot=" => vec![format!("{name}{placed}")],
            _ => vec![name.to_owned(), placed],
        }
    }

    pub fn translate(&mut self, compilation: &Compilation) -> Result<Translated> {
        let (words, language) = (compilation.expanded_words()?, compilation.language);
        let mut flags = flags_among(&words);
        flags.retain(|flag| !is_irrelevant(flag, language));
        let mut left_out = Vec::from_iter(flags.extract_if(.., |flag| {
            starts_with_any(&flag[0], &INSTRUMENT)
                || self.targets_choose_the_core && starts_with_any(&flag[0], &CHOOSE_A_CORE)
        }));
        let mut drivers = words.iter().take_while(|word| !word.starts_with('-'));
        let is_cpp_driver =
            drivers.any(|word| word.rsplit('/').next().is_some_and(|name| name.contains("++")));
        if language == Language::C && is_cpp_driver && !words.iter().any(|word| word.starts_with("-x")) {
            flags.push(vec!["-xc++".into()]);
        }
        let is_cpp = language == Language::Cpp || flags.iter().any(|flag| flag.concat() == "-xc++");
        if language != Language::Fortran {
            let options = flags
                .iter()
                .filter(|flag| path_in(flag).is_none() && !starts_with_any(&flag[0], &["-D", "-U"]));
            let refused = self.refused_among(options.cloned().collect(), if is_cpp { "c++" } else { "c" });
            left_out.extend(flags.extract_if(.., |flag| refused.contains(flag)));
            // Unlike `-w`, this also lets through what GCC warns of and clang takes for an error.
            flags.push(vec!["-Wno-everything".into()]);
        }
        Ok(Translated {
            flags: flags.iter().flat_map(|flag| self.placed(flag, &compilation.directory)).collect(),
            left_out: left_out.iter().map(|flag| flag.join(" ")).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relevant(command: &str) -> String {
        let mut flags = flags_among(&shlex::split(command).unwrap());
        flags.retain(|flag| !is_irrelevant(flag, Language::C));
        flags.concat().join(" ")
    }

    #[test]
    fn only_what_shapes_the_code_is_kept() {
        for (command, kept) in [
            ("ccache /usr/bin/gcc -D A=1 -I inc -O2 -g3 -Wall -Werror -c -o a.o a.c", "-D A=1 -I inc -O2"),
            ("cc -MD -MT a.o -MF a.o.d -Wp,-MMD,a.d -Wp,-DB -MQ a.o -x c -c -- a.c", "-Wp,-DB"),
            ("cc -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h -c a.c", "-include p.h"),
            ("cc -mllvm -opt --param max=3 a.c -lm", "-mllvm -opt --param max=3"),
        ] {
            assert_eq!(relevant(command), kept);
        }
    }
}
