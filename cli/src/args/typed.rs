//! Gives back what the user typed, so that a sweep can say how to run it again.

use clap::parser::ValueSource;
use clap::{Arg, Args, Command};

/// The words for the flags of `Part`, as `--flag=value`. `Whole` is the grammar of the subcommand that is running.
pub fn words<Whole: Args, Part: Args>() -> Vec<String> {
    let matches = Whole::augment_args(Command::new("")).get_matches_from(std::env::args_os().skip(1));
    let spell = |arg: &Arg| -> Vec<String> {
        let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
        match arg.get_long() {
            Some(flag) if !arg.get_action().takes_values() => vec![format!("--{flag}")],
            Some(flag) => values.map(|value| format!("--{flag}={}", value.display())).collect(),
            None => values.map(|value| value.display().to_string()).collect(),
        }
    };
    let is_typed = |arg: &&Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    Part::augment_args(Command::new("")).get_arguments().filter(is_typed).flat_map(spell).collect()
}

/// Whether one of those words only chooses among a sweep's parts and points.
pub fn narrows(word: &str) -> bool {
    ["--kernel=", "--variant=", "--target=", "--param="].iter().any(|flag| word.starts_with(flag))
}
