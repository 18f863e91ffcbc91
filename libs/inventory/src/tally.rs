//! Counts a build's remarks and statistics.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use payoff_model::change::TriggerKind;
use serde::{Deserialize, Serialize};

use crate::names::{FileNames, readable_name};
use crate::remarks::{Remark, Remarks};

/// They describe every block or function, so their counts only repeat how much code there is.
const DESCRIBING_PASSES: [&str; 4] = ["asm-printer", "size-info", "stack-frame-layout", "annotation-remarks"];
/// The statistics of these count files, debug information and LLVM's own bookkeeping.
const BOOKKEEPING_PASSES: [&str; 8] = [
    "file-search",
    "source-manager",
    "bitcode-reader",
    "bitcode-writer",
    "ir",
    "dwarfdebug",
    "assembler",
    "mcexpr",
];
/// The arguments that say what a pass chose, and our words for them.
const CHOICES: [(&str, &str); 4] = [
    ("VectorizationFactor", "width"),
    ("InterleaveCount", "interleave"),
    ("UnrollCount", "factor"),
    ("PeelCount", "peeled"),
];

/// A text, by its place in a tally's list.
pub(crate) type Word = u32;

/// What a row's count is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Counted {
    Remarks,
    /// Spills or the like, in a whole function.
    AmountInFunction,
    /// The same in a loop. The rows of its function and of the loops around it count them too.
    AmountInLoop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub pass: Word,
    pub name: Word,
    pub kind: TriggerKind,
    pub counted: Counted,
    pub choice: Option<Word>,
}

/// A subject's place in the tally's list, then the function, file, line, count and turn. See [`Row`].
type PackedRow = (u32, Word, Option<Word>, Option<u32>, u64, u32);

/// A build's remarks by what they say and where, and its statistics summed over its compilations.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tally {
    words: Vec<String>,
    subjects: Vec<Subject>,
    rows: Vec<PackedRow>,
    /// By names such as `licm.NumHoisted`.
    pub(crate) statistics: BTreeMap<String, u64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub pass: &'a str,
    pub name: &'a str,
    pub kind: TriggerKind,
    pub counted: Counted,
    pub choice: Option<&'a str>,
    pub function: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub count: u64,
    /// How many remarks had passed in the function before the last of these.
    pub turn: u32,
}

impl Tally {
    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let word = |word: Word| self.words.get(word as usize).map(String::as_str);
        self.rows.iter().filter_map(move |&(subject, function, file, line, count, turn)| {
            let &Subject { pass, name, kind, counted, choice } = self.subjects.get(subject as usize)?;
            let (pass, name, function) = (word(pass)?, word(name)?, word(function)?);
            let (choice, file) = (choice.and_then(word), file.and_then(word));
            Some(Row { pass, name, kind, counted, choice, function, file, line, count, turn })
        })
    }

    /// A release build of LLVM keeps only the statistics of a plugin that was built with them.
    pub(crate) fn has_llvms_statistics(&self) -> bool {
        self.statistics.contains_key("asm-printer.EmittedInsts")
    }
}

#[derive(Default)]
struct Words(IndexSet<String, RandomState>);

impl Words {
    fn of(&mut self, text: &str) -> Word {
        self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.to_owned()).0) as Word
    }
}

/// A subject, a function, a file and a line.
type RowKey = (u32, Word, Option<Word>, Option<u32>);

pub struct Tallying<'a> {
    file_names: &'a FileNames,
    words: Words,
    subjects: IndexSet<Subject, RandomState>,
    /// Each with its count and its turn.
    rows: IndexMap<RowKey, (u64, u32), RandomState>,
    /// How many remarks have passed in each function.
    turns: HashMap<Word, u32>,
    statistics: BTreeMap<String, u64>,
}

fn choice(remark: &Remark) -> Option<String> {
    let named = remark.arguments.iter().filter_map(|(name, value)| {
        Some(format!("{} {value}", CHOICES.iter().find(|(argument, _)| argument == name)?.1))
    });
    Some(Vec::from_iter(named).join(", ")).filter(|choice| !choice.is_empty())
}

fn counted(remark: &Remark) -> Counted {
    match (&*remark.pass, &*remark.name) {
        ("regalloc", "SpillReloadCopies") | ("prologepilog" | "prolog-epilog", "StackSize") => {
            Counted::AmountInFunction
        }
        ("regalloc", "LoopSpillReloadCopies") => Counted::AmountInLoop,
        _ => Counted::Remarks,
    }
}

/// Gives a text's word, and makes it only the first time.
fn remembered(known: &mut HashMap<String, Word>, text: &str, make: impl FnOnce() -> Word) -> Word {
    known.get(text).copied().unwrap_or_else(|| *known.entry(text.to_owned()).or_insert_with(make))
}

impl<'a> Tallying<'a> {
    pub fn new(file_names: &'a FileNames) -> Self {
        let (words, subjects, rows, turns, statistics) = Default::default();
        Self { file_names, words, subjects, rows, turns, statistics }
    }

    /// Takes the compilations in the order that they ran.
    pub fn add_remarks(&mut self, remarks: &Remarks) -> Result<()> {
        let (mut functions, mut files) = (HashMap::default(), HashMap::default());
        let needs_arguments =
            |remark: &Remark| remark.kind == TriggerKind::Passed || counted(remark) != Counted::Remarks;
        remarks.for_each(needs_arguments, |remark| {
            if DESCRIBING_PASSES.contains(&&*remark.pass) {
                return;
            }
            let function = remembered(&mut functions, &remark.function, || {
                self.words.of(&readable_name(&remark.function))
            });
            let file = remark.file.as_deref().map(|file| {
                remembered(&mut files, file, || self.words.of(&self.file_names.name(Path::new(file))))
            });
            self.add(&remark, function, file);
        })
    }

    fn add(&mut self, remark: &Remark, function: Word, file: Option<Word>) {
        let (has_passed, passed) =
            (remark.kind == TriggerKind::Passed, self.turns.entry(function).or_default());
        let turn = *passed;
        *passed += u32::from(has_passed);
        let counted = counted(remark);
        let choice = has_passed.then(|| choice(remark)).flatten().map(|choice| self.words.of(&choice));
        let pass = self.words.of(&remark.pass);
        let mut count = |name: &str, count: u64| {
            let subject = Subject { pass, name: self.words.of(name), kind: remark.kind, counted, choice };
            let subject = self.subjects.insert_full(subject).0 as u32;
            let row = self.rows.entry((subject, function, file, remark.line)).or_default();
            *row = (row.0 + count, turn);
        };
        if counted == Counted::Remarks {
            return count(&remark.name, 1);
        }
        for (name, value) in remark.arguments.iter().filter(|(name, _)| name.starts_with("Num")) {
            if let Ok(amount @ 1..) = value.parse() {
                count(name, amount);
            }
        }
    }

    pub fn add_statistics(&mut self, statistics: BTreeMap<String, u64>) {
        for (name, count) in statistics {
            if name.split_once('.').is_some_and(|(pass, _)| !BOOKKEEPING_PASSES.contains(&pass)) {
                *self.statistics.entry(name).or_default() += count;
            }
        }
    }

    pub fn finish(self) -> Tally {
        let packed =
            |((subject, function, file, line), (count, turn))| (subject, function, file, line, count, turn);
        Tally {
            words: self.words.0.into_iter().collect(),
            subjects: self.subjects.into_iter().collect(),
            rows: self.rows.into_iter().map(packed).collect(),
            statistics: self.statistics,
        }
    }
}
