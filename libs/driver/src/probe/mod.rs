//! Runs the function on trial inputs before the sweep, to choose inputs that suit it.
//!
//! The probe is the function's unoptimized IR, instrumented, with `c/probe.c` around it.

mod coverage;
mod data;
mod instrument;
mod lengths;
mod others;
mod sizes;
mod undefined;
mod unset;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexSet;
use payoff_host::command::Tool;
use payoff_model::language::Language;
use payoff_model::param::{Point, Value};
use tempfile::TempDir;

use self::coverage::Code;
use self::instrument::{Instrumented, instrument};
use crate::emit::{self, Call};
use crate::externals::{Local, Treatment};
use crate::formula::evaluate;
use crate::inputs::{Data, Home, Inputs, Length};
use crate::module::Module;
use crate::signature::Type;
use crate::subject::Subject;

/// A step is a visit to a basic block.
const STEPS_OF_A_TRIAL: u64 = 2_000_000;
const MOST_BYTES: usize = 32 << 20;
/// Where an array of unknown length starts from.
const FIRST_LENGTH: f64 = 1024.0;
const TIME_LIMIT: Duration = Duration::from_mins(1);
/// A function may end the probe's process, and the rest of its trials then go to another.
const MOST_RESTARTS: usize = 64;

/// A file's instrumented code, ready to link with the probe of each of its functions.
pub struct Laboratory<'a> {
    module: &'a Module<'a>,
    instrumented: Instrumented<'a>,
    file_name: String,
    language: Language,
    linker: Tool,
    launcher: &'a [String],
    folder: TempDir,
}

struct Probe<'a> {
    laboratory: &'a Laboratory<'a>,
    executable: PathBuf,
    code: Code<'a>,
}

#[derive(Clone)]
struct Trial {
    point: Point,
    /// For the blocks whose data is not the usual.
    data: Vec<(usize, Data)>,
    most_steps: u64,
    /// That an array may grow to.
    most_bytes: usize,
    /// The blocks whose least lengths are wanted.
    measured: Vec<usize>,
}

/// These mirror `enum ending` in `c/probe.c`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Ending {
    Finished,
    #[default]
    Crashed,
    Strayed,
    TooLong,
}

/// What is amiss in a call that finished.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Flaw {
    Undefined,
    NotFinite,
    /// Its results differed between two runs.
    Unsteady,
    LosesAPointer,
}

#[derive(Clone, Default)]
struct Outcome {
    ending: Ending,
    steps: u64,
    flaws: IndexSet<Flaw>,
    /// For each basic block: 0, 1, or 2 for more.
    visits: Vec<u8>,
    /// For each parameter of each stub.
    treatments: Vec<Treatment>,
    /// For each block: 1 if the call left indeterminate values there.
    indeterminate: Vec<u8>,
    /// Each block's length and lead.
    lengths: Vec<[usize; 2]>,
}

/// What trying the inputs has shown.
#[derive(Default)]
pub struct Findings<'a> {
    /// No input was found on which the function runs to its end.
    pub never_finishes: bool,
    /// Why the cost of a call would mislead.
    pub withheld: Option<String>,
    /// The functions that ran.
    pub ran: IndexSet<&'a str>,
    /// For the user, a line each.
    pub remarks: Vec<String>,
}

impl Trial {
    fn at(point: Point) -> Self {
        Self {
            point,
            data: Vec::new(),
            most_steps: STEPS_OF_A_TRIAL,
            most_bytes: MOST_BYTES,
            measured: Vec::new(),
        }
    }

    /// The length and the lead that a block starts with.
    fn lengths(&self, inputs: &Inputs, place: usize) -> [usize; 2] {
        let block = &inputs.blocks[place];
        let first = if block.parent.is_some_and(|parent| inputs.blocks[parent].length.formula() != Some("1"))
        {
            1.0
        } else {
            FIRST_LENGTH
        };
        let length = block.length.formula().map_or(Some(first), |formula| evaluate(formula, &self.point));
        [length, evaluate(&block.lead, &self.point)].map(|value| value.unwrap_or(0.0) as usize)
    }

    fn line(&self, inputs: &Inputs) -> String {
        let mut line = format!("{} {}", self.most_steps, self.most_bytes);
        for name in inputs.passed_params() {
            let _ = match self.point[name] {
                Value::Int(whole) => write!(line, " {}", whole.cast_unsigned()),
                ref other => write!(line, " {}", other.number().unwrap_or(0.0).to_bits()),
            };
        }
        for (place, block) in inputs.blocks.iter().enumerate() {
            let [length, lead] = self.lengths(inputs, place);
            let growth = u8::from(!matches!(block.length, Length::Fixed(_)))
                + u8::from(self.measured.contains(&place));
            let may_lead =
                u8::from(block.home == Home::Array && block.parent.is_none() && block.slots.is_empty());
            let _ = write!(line, " {length} {lead} {growth} {may_lead}");
            let own = self.data.iter().rfind(|(own, _)| *own == place).map(|(_, data)| data);
            let _ = match own.or(block.data.as_ref()) {
                Some(Data { low, high, distribution, seed, is_terminated, .. }) => {
                    let [low, high] =
                        [low, high].map(|formula| evaluate(formula, &self.point).unwrap_or(0.0));
                    write!(
                        line,
                        " {low:e} {high:e} {} {seed} {}",
                        *distribution as u8,
                        u8::from(*is_terminated)
                    )
                }
                None => write!(line, " 0 0 0 0 0"),
            };
        }
        line + "\n"
    }
}

impl Outcome {
    fn parse(line: &str) -> Option<Self> {
        let [ending, steps, undefined, finite, steady, lost, visits, locals, indeterminate, lengths @ ..] =
            &Vec::from_iter(line.split(' '))[..]
        else {
            return None;
        };
        let digits = |word: &str| Vec::from_iter(word.bytes().skip(1).map(|digit| digit.wrapping_sub(b'0')));
        let flaws = [
            (Flaw::Undefined, *undefined != "0"),
            (Flaw::NotFinite, *finite == "0"),
            (Flaw::Unsteady, *steady == "0"),
            (Flaw::LosesAPointer, *lost != "0"),
        ];
        let treatment = |digit: u8| {
            [Treatment::Compared, Treatment::FilledIn, Treatment::LeftAlone].get(usize::from(digit)).copied()
        };
        let pair = |pair: &[&str]| Some([pair.first()?.parse().ok()?, pair.get(1)?.parse().ok()?]);
        Some(Self {
            ending: *[Ending::Finished, Ending::Crashed, Ending::Strayed, Ending::TooLong]
                .get(ending.parse::<usize>().ok()?.checked_sub(1)?)?,
            steps: steps.parse().ok()?,
            flaws: flaws.into_iter().filter(|(_, holds)| *holds).map(|(flaw, _)| flaw).collect(),
            visits: digits(visits),
            indeterminate: digits(indeterminate),
            treatments: digits(locals).into_iter().map(treatment).collect::<Option<_>>()?,
            lengths: lengths.chunks(2).map(pair).collect::<Option<_>>()?,
        })
    }

    fn has_finished(&self) -> bool {
        self.ending == Ending::Finished
    }

    fn is_clean(&self) -> bool {
        self.has_finished() && !self.flaws.contains(&Flaw::Undefined)
    }
}

impl<'a> Laboratory<'a> {
    pub fn new(subject: &Subject<'a>, module: &'a Module<'a>, language: Language) -> Result<Self> {
        let launcher = subject.trials.launcher()?;
        let (instrumented, folder) = (instrument(module, language), tempfile::tempdir()?);
        let [source, object] = ["pasted.ll", "pasted.o"].map(|name| folder.path().join(name));
        fs::write(&source, &instrumented.ir)?;
        subject
            .plain_clang(subject.sides()[0])?
            .args(["-O0", "-c"])
            .arg(source)
            .arg("-o")
            .arg(&object)
            .run()?;
        // What is still undefined is a library's, and a call of it only rules an input out.
        let linker = subject.linker(module.ir)?.arg("-Wl,--wrap=main,--unresolved-symbols=ignore-all");
        let headers = payoff_host::home::cache()?.unpack(&payoff_toolchain::build::support::HARNESS)?;
        let linker = linker.arg("-I").arg(headers).arg(object);
        let file_name = subject.file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { module, instrumented, file_name, language, linker, launcher, folder })
    }

    /// Changes `inputs` to what suits the function. `is_exact` says that floats have no tolerance.
    pub fn fit(&'a self, call: &Call<'_>, is_exact: bool) -> Result<(Inputs, Findings<'a>)> {
        let [source, executable] = ["probe.c", "probe"].map(|name| self.folder.path().join(name));
        fs::write(&source, emit::probe(call, self.instrumented.blocks.len())?)?;
        self.linker
            .clone()
            .args(["-O1", "-fno-strict-aliasing", "-fno-optimize-sibling-calls"])
            .args(call.link_flags())
            .arg(source)
            .arg("-o")
            .arg(&executable)
            .run()?;
        let probe = Probe { laboratory: self, executable, code: Code::of(self, &call.signature.symbol) };
        let (usual, mut inputs) = (call.inputs, call.inputs.clone());

        let best = data::choose(&probe, &mut inputs)?;
        let least = probe.run(&inputs, &[Trial::at(inputs.point(1))])?.remove(0);
        let mut findings = probe.code.findings(&inputs, &best, &least);
        if findings.never_finishes {
            lengths::take_reached(&mut inputs, best.last());
            return Ok((inputs, findings));
        }
        findings.remarks.extend(sizes::keep_legal(&probe, &mut inputs, &best)?);
        let outcomes = lengths::fit(&probe, &mut inputs, &best)?;
        note_treatments(&mut inputs, &outcomes);
        for (place, block) in inputs.blocks.iter_mut().enumerate() {
            let mut finished = outcomes.iter().filter(|outcome| outcome.has_finished());
            block.is_indeterminate = finished.any(|outcome| outcome.indeterminate.get(place) == Some(&1));
            let why = "is not checked: it depends on an address, or on a variable, a lane or a result that is never set";
            findings.remarks.extend(block.is_indeterminate.then(|| format!("`{}` {why}", block.name)));
        }
        findings.ran.extend(outcomes.iter().flat_map(|outcome| probe.code.ran(outcome)));
        inputs.others = others::choose(&probe, &inputs, usual, is_exact)?;
        Ok((inputs, findings))
    }
}

fn note_treatments(inputs: &mut Inputs, outcomes: &[Outcome]) {
    for (place, local) in inputs.stubs.iter_mut().flat_map(|stub| &mut stub.locals).enumerate() {
        let seen = outcomes.iter().filter_map(|outcome| outcome.treatments.get(place).copied());
        if let Some(treatment) =
            seen.max_by_key(|&treatment| treatment as u8).filter(|&seen| seen != Treatment::Compared)
        {
            let of = local.take().map_or(Type::Link, |local| local.of);
            *local = Some(Local { of, treatment });
        }
    }
}

impl Probe<'_> {
    fn run_once(&self, trials: &Path, outcomes: &Path) -> Vec<Outcome> {
        let (words, folder) = (self.laboratory.launcher, self.laboratory.folder.path());
        let tool = match words.split_first() {
            Some((program, rest)) => Tool::new(program).args(rest).arg(&self.executable),
            None => Tool::new(&self.executable),
        };
        // However it ends, the lines that it has written stand.
        let _ = tool
            .arg(trials)
            .arg(outcomes)
            .within(folder)
            .without_stdout()
            .ending_descendants()
            .limited_to(TIME_LIMIT)
            .run();
        let text = fs::read_to_string(outcomes).unwrap_or_default();
        text.split_inclusive('\n').map_while(|line| Outcome::parse(line.strip_suffix('\n')?)).collect()
    }

    /// Gives an outcome for each trial.
    fn run(&self, inputs: &Inputs, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let [asked, answered] = ["trials", "outcomes"].map(|name| self.laboratory.folder.path().join(name));
        let (mut outcomes, started) = (Vec::new(), std::time::Instant::now());
        for _ in 0..MOST_RESTARTS {
            if outcomes.len() >= trials.len() || started.elapsed() > TIME_LIMIT {
                break;
            }
            fs::write(
                &asked,
                String::from_iter(trials[outcomes.len()..].iter().map(|trial| trial.line(inputs))),
            )?;
            fs::write(&answered, "")?;
            outcomes.extend(self.run_once(&asked, &answered));
            outcomes.push(Outcome::default());
        }
        outcomes.resize(trials.len(), Outcome::default());
        Ok(outcomes)
    }
}
