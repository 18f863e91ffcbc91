use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use payoff_driver::settings::{Distribution, InputSettings};
use payoff_sweep_file::syntax::{ProgramOutputs, ProgramSection};

use super::common::setting;
use super::farm::SendingArgs;
use super::running::{JudgingArgs, RunningArgs};
use super::sides::SidesArgs;

const NOT_A_FUNCTION: [&str; 2] = ["corpus", "project"];
const NOT_A_PROJECT: [&str; 2] = ["file", "corpus"];

#[derive(Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pub sides: SidesArgs,
    /// Build both sides with a profile of the run
    #[arg(long)]
    pub pgo: bool,
    /// Also write the sweep, and a function's driver, into this folder to edit
    #[arg(long)]
    pub save: bool,
    /// Run on the farm, and wait for the results
    #[arg(long, conflicts_with_all = ["dry_run", "cpu"])]
    pub submit: bool,
    // The command that repeats one comparison names its variant, as it does for `run`.
    #[arg(long, hide = true)]
    pub variant: Option<String>,
    #[command(flatten)]
    pub judging: JudgingArgs,
    #[command(flatten)]
    pub running: RunningArgs,
    #[command(flatten)]
    pub subject: SubjectArgs,
    #[command(flatten)]
    pub sending: SendingArgs,
}

/// What the two compilers are compared on.
pub enum Subject {
    Function(Function),
    /// The programs that these patterns match.
    Corpus(Vec<String>),
    Project(Box<ProgramSection>),
}

pub struct Function {
    pub file: PathBuf,
    pub name: Option<String>,
    pub tolerance: Option<f64>,
    pub inputs: InputSettings,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "What to compare on")]
#[command(group(ArgGroup::new("subject").required(true).args(["file", "corpus", "project"])))]
pub struct SubjectArgs {
    /// A file of C, C++, Fortran, Rust or LLVM IR that defines a function
    #[arg(help_heading = None)]
    pub file: Option<PathBuf>,
    /// The one function to call, or main [default: those whose code differs, and main]
    #[arg(long, value_name = "NAME", conflicts_with_all = NOT_A_FUNCTION)]
    function: Option<String>,
    /// The real programs that ship with payoff
    #[arg(long)]
    corpus: bool,
    /// Only this program of the corpus, or those that this pattern matches (repeatable)
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Your own project's compile_commands.json, or its folder
    #[arg(long, value_name = "PATH", requires = "run")]
    #[allow(clippy::doc_markdown, reason = "this is help text")]
    project: Option<PathBuf>,
    /// The command that runs one of the project's executables, such as 'build/app input.txt'
    #[arg(long, value_name = "COMMAND", conflicts_with_all = NOT_A_PROJECT)]
    run: Option<String>,
    /// A file or folder that the command reads without naming it (repeatable)
    #[arg(long, value_name = "PATH", conflicts_with_all = NOT_A_PROJECT)]
    reads: Vec<PathBuf>,
    /// A file that the command writes, which both sides must agree on (repeatable)
    #[arg(long, value_name = "FILE", conflicts_with_all = NOT_A_PROJECT)]
    writes: Vec<PathBuf>,
    /// Do not check what the command prints
    #[arg(long, conflicts_with_all = NOT_A_PROJECT)]
    ignore_stdout: bool,
    /// The relative difference allowed in floats [default: 0, or for a function 1e-4 where the compiler may fuse or reassociate]
    #[arg(long, conflicts_with = "corpus")]
    tolerance: Option<f64>,
    #[command(flatten)]
    inputs: InputArgs,
}

impl SubjectArgs {
    pub fn subject(self) -> Result<Subject> {
        if let Some(file) = self.file {
            // The command that repeats one comparison names its kernel, which is the function.
            let (name, inputs) = (self.function.or(self.kernels.into_iter().next()), self.inputs.into());
            return Ok(Subject::Function(Function { file, name, tolerance: self.tolerance, inputs }));
        }
        if self.corpus {
            return Ok(Subject::Corpus(if self.kernels.is_empty() {
                vec!["*".into()]
            } else {
                self.kernels
            }));
        }
        let (database, run) = self.project.zip(self.run).context("give a file, --corpus or --project")?;
        let program = ProgramSection {
            inputs: self.reads,
            outputs: ProgramOutputs::Files(self.writes),
            ignore_stdout: self.ignore_stdout,
            tolerance: self.tolerance.unwrap_or_default(),
            ..ProgramSection::of_project(database, run)
        };
        let name = &program.name;
        ensure!(self.kernels.iter().all(|kernel| kernel == name), "the project's one kernel is `{name}`");
        Ok(Subject::Project(Box::new(program)))
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "A function's inputs (each repeatable)")]
#[group(conflicts_with_all = NOT_A_FUNCTION)]
pub struct InputArgs {
    /// A scalar's values, as n=8,64, or a range to search, as n=1..512
    #[arg(long = "param", value_name = "SCALAR=VALUES", value_parser = setting)]
    pub params: Vec<(String, String)>,
    /// An array's elements, as 'a=2*n+1'
    #[arg(long = "length", value_name = "ARRAY=FORMULA", value_parser = setting)]
    pub lengths: Vec<(String, String)>,
    /// An array's least and greatest value, as index=0..n-1
    #[arg(long = "range", value_name = "ARRAY=LOW..HIGH", value_parser = setting)]
    pub ranges: Vec<(String, String)>,
    /// uniform, ascending, descending, sparse (15 in 16 are the least value), or extremes
    #[arg(long = "distribution", value_name = "ARRAY=KIND", value_parser = distribution)]
    pub distributions: Vec<(String, Distribution)>,
    /// Draw new data before every call, so that no branch predictor learns it
    #[arg(long)]
    pub fresh: bool,
}

fn distribution(text: &str) -> Result<(String, Distribution), String> {
    let (array, kind) = setting(text)?;
    Ok((array, kind.parse()?))
}

impl From<InputArgs> for InputSettings {
    fn from(InputArgs { params, lengths, ranges, distributions, fresh }: InputArgs) -> Self {
        Self { params, lengths, ranges, distributions, fresh, tolerance: None }
    }
}
