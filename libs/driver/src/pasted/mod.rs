//! Reads a file of C, C++ or Fortran, and adds what it needs to compile and to be called.

mod exports;
mod headers;
mod repeats;
mod statics;

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use indexmap::IndexSet;
use payoff_host::command::Tool;
use payoff_model::language::Language;
use payoff_model::param::{Point, Value};
use payoff_toolchain::build::as_argument;

pub use self::exports::WHOLE_PROGRAM;
use self::headers::Preamble;
use crate::formula::evaluate;
use crate::module::{self, Module};
use crate::reading::{Function, Reading};
use crate::signature::{Access, Extent, Linkage, Prototype, SequenceForm, Signature, Type};
use crate::subject::Subject;

/// Each costs a compilation if they do not all compile together.
const MOST_EXPORTS_TRIED: usize = 24;
const ROUNDS_OF_COMPLETING: usize = 3;

/// The pasted text, and what has been added to it so far.
struct Source<'a> {
    file: &'a Path,
    language: Language,
    text: String,
    preamble: Preamble,
    /// The lines of the loops that were shortened.
    shortened: Vec<usize>,
    exports: IndexSet<String>,
    flags: Vec<String>,
    reader: Tool,
    scratch: &'a Path,
}

impl Source<'_> {
    fn completed(&self) -> Option<String> {
        let name =
            self.file.display().to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
        let exports = exports::lines(&self.exports, &self.text, self.language);
        let repeats = if self.shortened.is_empty() { String::new() } else { repeats::definition() };
        let statics =
            if self.text.contains(" PAYOFF_EXPORT(") { statics::definition() } else { String::new() };
        let preamble = repeats + &statics + &self.preamble.text;
        (!preamble.is_empty() || !exports.is_empty())
            .then(|| format!("{preamble}#line 1 \"{name}\"\n{}\n{exports}", self.text))
    }

    /// With those by which a copy in another folder finds the user's headers.
    fn all_flags(&self) -> Vec<String> {
        let folder =
            self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let has_own_headers = self.text.lines().any(|line| line.contains("include") && line.contains('"'));
        let search =
            (has_own_headers && self.completed().is_some()).then(|| format!("-iquote{}", folder.display()));
        self.flags.iter().cloned().chain(search).collect()
    }

    fn compile(&self, flags: &[&str]) -> Result<String> {
        let mut path = as_argument(self.file);
        if let Some(text) = self.completed() {
            path = self.scratch.join(self.file.file_name().unwrap_or_default());
            fs::write(&path, text)?;
        }
        self.reader.clone().args(self.all_flags()).args(flags).arg(path).stdout_text()
    }

    fn plain_ir(&self) -> Result<String> {
        self.compile(&["-O0", "-g"])
    }

    /// Compiles it, with headers and a newer standard if it does not compile as it stands.
    fn complete(&mut self, own_flags: &[String]) -> Result<String> {
        let mut complaints = String::new();
        for _ in 0..ROUNDS_OF_COMPLETING {
            let error = match self.plain_ir() {
                Err(error) if self.language != Language::Fortran => error,
                outcome => return outcome,
            };
            complaints += &error.to_string();
            let preamble = Preamble::for_text(&self.text, self.language, &complaints);
            let has_standard = own_flags.iter().chain(&self.flags).any(|flag| flag.contains("-std="));
            if preamble.text != self.preamble.text {
                self.preamble = preamble;
            } else if self.language == Language::Cpp && !has_standard {
                self.flags.push("-std=c++2b".into());
            } else {
                bail!(error);
            }
        }
        self.plain_ir()
    }

    /// Gives the new IR. One that cannot be named at the end of the file, such as an overload, is left out.
    fn export(&mut self, names: IndexSet<String>) -> Result<String> {
        self.exports.clone_from(&names);
        if let Ok(ir) = self.plain_ir() {
            return Ok(ir);
        }
        self.exports.clear();
        for name in names.into_iter().take(MOST_EXPORTS_TRIED) {
            self.exports.insert(name);
            if self.compile(&["-fsyntax-only"]).is_err() {
                self.exports.pop();
            }
        }
        self.plain_ir()
    }

    /// Gives the new IR, if there are such variables and their exports compile.
    fn export_statics(&mut self, ir: &str, file_name: &str) -> Option<String> {
        let exported = statics::exported(&Module::new(ir), &self.text, file_name)?;
        let plain = std::mem::replace(&mut self.text, exported);
        self.plain_ir().inspect_err(|_| self.text = plain).ok()
    }

    /// Adds the bounds that parameters are declared with, as in `int counts[256]`. Debug information drops them.
    fn add_declared_lengths(&self, name: &str, prototype: &mut Prototype) -> Result<()> {
        let has_bound = |(parameter, _): &(String, Type)| {
            let mut heads = self.text.split(name).skip(1).filter_map(|rest| rest.split(['{', ';']).next());
            heads.any(|head| head.contains(&format!("{parameter}[")))
        };
        if self.language == Language::Fortran || !prototype.parameters.iter().any(has_bound) {
            return Ok(());
        }
        let printed =
            self.compile(&["-Xclang", "-ast-print", "-Xclang", &format!("-ast-dump-filter={name}")])?;
        let opening = format!("{name}(");
        let head =
            printed.lines().find(|line| line.contains(&opening) && line.ends_with('{')).unwrap_or_default();
        let numbers = prototype.parameters.iter().filter(|(_, of)| matches!(of, Type::Number(_)));
        let point: Point = numbers.map(|(name, _)| (name.clone(), Value::Int(7))).collect();
        for (parameter, of) in &mut prototype.parameters {
            let within =
                head.split_once(&format!(" {parameter}[")).and_then(|(_, rest)| rest.split_once(']'));
            let words = within.unwrap_or_default().0.split(' ');
            let formula = Vec::from_iter(
                words.filter(|word| !["static", "restrict", "__restrict", "const"].contains(word)),
            );
            if let (Type::Pointer(pointer), formula) = (of, formula.join(" "))
                && pointer.extent == Extent::Open(1)
                && evaluate(&formula, &point).is_some()
            {
                pointer.extent = Extent::Declared(formula);
            }
        }
        Ok(())
    }
}

/// Takes from the optimizer's attributes which arrays are only read, or only written.
fn add_access(prototype: &mut Prototype, optimized: &module::Function<'_>, language: Language) {
    for (position, (name, of)) in prototype.parameters.iter_mut().enumerate() {
        let is_own =
            |text: &&&str| text.ends_with(&format!("%{name}")) || text.ends_with(&format!("%{name}.coerce0"));
        let declared = match language {
            Language::Fortran => optimized.parameters.get(position),
            _ => optimized.parameters.iter().find(is_own),
        };
        let has =
            |attribute: &str| declared.is_some_and(|text| text.split(' ').any(|word| word == attribute));
        let is_split = declared.is_some_and(|text| text.ends_with(".coerce0"));
        let access = match of {
            Type::Pointer(pointer) => &mut pointer.access,
            Type::Sequence(sequence) if sequence.form == SequenceForm::Span && is_split => {
                &mut sequence.access
            }
            _ => continue,
        };
        if has("readonly") || has("readnone") {
            *access = Access::Read;
        } else if has("writeonly") {
            *access = Access::Written;
        }
    }
}

fn functions(source: &Source<'_>, ir: &str, chosen: Option<&str>) -> Result<Vec<Function>> {
    let module = Module::new(ir);
    let with_names = if source.language == Language::Fortran {
        &["-O2"][..]
    } else {
        &["-O2", "-fno-discard-value-names"]
    };
    let (mut optimized, mut functions) = (None, Vec::new());
    for function in module.functions.values().filter(|each| !["main", "_QQmain"].contains(&each.symbol)) {
        let linkage = match module.export_of(function.symbol) {
            _ if function.is_visible() => Linkage::Direct,
            Some(export) => Linkage::Through(export.symbol.into()),
            None => continue,
        };
        let Some(name) = module.node_of(function.head).and_then(module::debug::Node::name) else { continue };
        let mut prototype = module.prototype(function, source.language == Language::Fortran);
        if let Ok(prototype) = &mut prototype
            && chosen.is_none_or(|chosen| chosen.starts_with(name))
            && prototype.parameters.iter().any(|(_, of)| matches!(of, Type::Pointer(_) | Type::Sequence(_)))
        {
            source.add_declared_lengths(name, prototype)?;
            let optimized = match &optimized {
                Some(ir) => ir,
                None => optimized.insert(source.compile(with_names)?),
            };
            let heads = optimized
                .lines()
                .filter(|line| line.starts_with("define ") && line.contains(function.symbol));
            let heads = Vec::from_iter(heads).join("\n}\n");
            if let Some(own) = Module::new(&heads).functions.get(function.symbol) {
                add_access(prototype, own, source.language);
            }
        }
        let signature = prototype.map(|prototype| Signature {
            name: name.into(),
            symbol: function.symbol.into(),
            linkage,
            prototype,
        });
        functions.push(Function { name: name.into(), signature });
    }
    Ok(functions)
}

pub fn read(subject: &Subject<'_>, language: Language) -> Result<Reading> {
    let scratch = tempfile::tempdir()?;
    let reader = subject.reader(language)?.args(["-S", "-emit-llvm", "-o", "-"]);
    let reader = match language {
        Language::Fortran => reader.arg("-module-dir").arg(scratch.path()),
        _ => reader.args(["-fstandalone-debug", "-fno-lto", "-Qunused-arguments"]),
    };
    let text = String::from_utf8_lossy(&fs::read(subject.file)?).trim_start_matches('\u{feff}').to_owned();
    let (text, shortened) =
        if language == Language::Fortran { (text, Vec::new()) } else { repeats::shorten(&text) };
    let mut source = Source {
        file: subject.file,
        language,
        text,
        shortened,
        preamble: Preamble::default(),
        exports: IndexSet::new(),
        flags: Vec::new(),
        reader,
        scratch: scratch.path(),
    };
    let mut ir = source.complete(&[subject.flags, subject.head_flags].concat())?;
    let file_name = subject.file.file_name().unwrap_or_default().to_string_lossy();
    // A function that an export brings in may have variables that need one too.
    for _ in 0..if language == Language::Fortran { 0 } else { 2 } {
        let wanted = exports::wanted(&Module::new(&ir), &source.text, &file_name, subject.function);
        if !wanted.is_subset(&source.exports) {
            ir = source.export(&source.exports | &wanted)?;
        }
    }
    if language != Language::Fortran {
        ir = source.export_statics(&ir, &file_name).unwrap_or(ir);
    }
    let mut assumptions = Vec::new();
    let supplied = [source.preamble.supplied.clone(), source.flags.clone()].concat();
    assumptions.extend((!supplied.is_empty()).then(|| format!("supplied {}", supplied.join(", "))));
    assumptions.extend(source.shortened.iter().map(|line| {
        format!(
            "the loop at line {line} only repeats its work, so in a function it runs {} times",
            repeats::REPEATS
        )
    }));
    let functions = functions(&source, &ir, subject.function)?;
    Ok(Reading { source: source.completed(), ir, functions, flags: source.all_flags(), assumptions })
}
