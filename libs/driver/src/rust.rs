//! Reads a file of Rust, and gives each of its functions an entry that C can call.
//!
//! The signatures come from rustc's MIR, where aliases and constants are spelled out.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use payoff_host::home;
use payoff_toolchain::build::{as_argument, front_end};
use regex::Regex;

use crate::module::text::items;
use crate::reading::{Function, Reading};
use crate::rust_types::{self, DEFINITIONS};
use crate::signature::{Linkage, Prototype, Signature};
use crate::subject::Subject;

/// A function as MIR has it.
struct Header<'a> {
    /// Each one's name and type.
    parameters: Vec<(String, &'a str)>,
    returns: &'a str,
}

fn headers(mir: &str) -> IndexMap<&str, Header<'_>> {
    let mut all = IndexMap::new();
    for function in mir.split("\nfn ").skip(1) {
        let (head, body) = function.split_once(" {\n").unwrap_or_default();
        let Some((name, (list, returns))) =
            head.split_once('(').and_then(|(name, rest)| Some((name, rest.rsplit_once(") -> ")?)))
        else {
            continue;
        };
        let names = Vec::from_iter(
            body.lines().map_while(|line| line.trim().strip_prefix("debug ")?.split_once(" => ")),
        );
        let parameter = |(place, item)| {
            let (local, of) = str::split_once(item, ": ")?;
            let name =
                names.iter().find(|(_, own)| own.trim_end_matches(';') == local).map(|(name, _)| *name);
            let name = name.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
            Some((name.map_or_else(|| format!("arg{}", place + 1), str::to_owned), of))
        };
        let parameters = items(list).enumerate().filter_map(parameter).collect();
        all.entry(name).or_insert(Header { parameters, returns });
    }
    all
}

/// A function that stands at the top of the file, outside any module, `impl` or other function.
struct Declaration<'a> {
    name: &'a str,
    is_public: bool,
    is_generic: bool,
}

fn declarations(text: &str) -> Vec<Declaration<'_>> {
    let pattern = r#"(?m)^([ \t]*)(?:#\[.*\]\s*)*(pub(?:\(.*?\))?\s+)?(?:(?:const|unsafe|extern(?:\s+"\S+")?)\s+)*fn\s+(\w+)\s*(<[^(]*)?"#;
    let found = Vec::from_iter(Regex::new(pattern).expect("a valid pattern").captures_iter(text));
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let top = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let at_the_top = found.iter().filter(|found| found[1].len() == top);
    let declared = at_the_top.filter_map(|found| {
        let mut generics = found.get(4).into_iter().flat_map(|list| list.as_str()[1..].split(','));
        Some(Declaration {
            name: found.get(3)?.as_str(),
            is_public: found.get(2).is_some(),
            is_generic: generics.any(|each| !each.trim_start().starts_with(['\'', '>'])),
        })
    });
    declared.collect()
}

/// Writes the entry. It calls through a pointer that the optimizer cannot see through, so the function is compiled as
/// it would be alone.
fn entry(out: &mut String, name: &str, header: &Header<'_>, export: &str) -> Result<Signature> {
    let (mut parameters, mut declared, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (place, (name, of)) in header.parameters.iter().enumerate() {
        let crossing = rust_types::argument(of, &format!("a{place}"))
            .with_context(|| format!("cannot make up `{name}`"))?;
        declared.push(format!("a{place}: {}", crossing.spelled));
        arguments.push(crossing.converted);
        parameters.push((name.clone(), crossing.in_c));
    }
    let result = (header.returns != "()").then(|| rust_types::result(header.returns, "result"));
    let result = result.transpose().context("cannot check its result")?;
    let (returns, converted) =
        result.as_ref().map_or(("()", "result"), |result| (&result.spelled, &result.converted));
    let (symbol, blanks) = (format!("payoff_entry_{name}"), vec!["_"; arguments.len()].join(", "));
    let (declared, arguments) = (declared.join(", "), arguments.join(", "));
    writeln!(out, "{export} pub unsafe extern \"C\" fn {symbol}({declared}) -> {returns} {{ unsafe {{")?;
    writeln!(out, "    let function: unsafe fn({blanks}) -> _ = super::{name};")?;
    writeln!(out, "    let result = ::core::ptr::read_volatile(&function)({arguments});")?;
    writeln!(out, "    {converted}\n}} }}")?;
    let prototype = Prototype { parameters, returns: result.map(|result| result.in_c) };
    Ok(Signature { name: name.into(), symbol, linkage: Linkage::Direct, prototype })
}

pub fn read(subject: &Subject<'_>) -> Result<Reading> {
    let (cache, scratch) = (home::cache()?, tempfile::tempdir()?);
    let text = fs::read_to_string(subject.file)
        .with_context(|| format!("cannot read {}", subject.file.display()))?;
    let text = text.trim_start_matches('\u{feff}');
    let mut declarations = declarations(text);
    let has_main = declarations.iter().any(|each| each.name == "main");
    let flags =
        Vec::from_iter(subject.flags.iter().cloned().chain(has_main.then(|| "--crate-type=bin".into())));
    let rustc = front_end::compiler(subject.toolchain, &flags, subject.file, subject.target, &cache)?;
    let mir = rustc
        .clone()
        .args(["-Awarnings", "--emit=mir", "-o", "-"])
        .arg(as_argument(subject.file))
        .stdout_text()?;

    let headers = headers(&mir);
    declarations.retain(|each| headers.contains_key(each.name) && each.name != "main");
    if declarations.iter().any(|each| each.is_public) {
        declarations.retain(|each| each.is_public || subject.function == Some(each.name));
    }
    let is_2024 = subject.flags.iter().any(|flag| flag == "--edition=2024");
    let export = if is_2024 { "#[unsafe(no_mangle)]" } else { "#[no_mangle]" };
    let mut entries = String::new();
    let mut signature = |each: &Declaration<'_>| {
        ensure!(!each.is_generic, "it is generic");
        entry(&mut entries, each.name, &headers[each.name], export)
    };
    let functions = Vec::from_iter(
        declarations.iter().map(|each| Function { name: each.name.into(), signature: signature(each) }),
    );
    let source = format!(
        "{text}\n\n#[allow(warnings, unsafe_code)]\npub mod payoff_entries {{\n{DEFINITIONS}{entries}}}\n"
    );

    let path = scratch.path().join("entries.rs");
    fs::write(&path, &source)?;
    // Below level 2, rustc would leave generic code to the standard library's own copies.
    let unoptimized = ["-Copt-level=2", "-Cno-prepopulate-passes", "-Awarnings", "--emit=llvm-ir", "-o", "-"];
    let ir = rustc.args(unoptimized).arg(path).stdout_text()?;
    Ok(Reading { source: Some(source), ir, functions, flags: Vec::new(), assumptions: Vec::new() })
}
