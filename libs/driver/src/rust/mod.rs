//! Reads a file of Rust, and gives each of its functions an entry that C can call.
//!
//! The signatures come from rustc's MIR, where aliases and constants are spelled out.

mod crossing;
mod definitions;

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use payoff_host::home;
use payoff_toolchain::build::{as_argument, front_end};
use regex::Regex;

use self::crossing::Types;
use self::definitions::without_lifetimes;
use crate::module::text::items;
use crate::reading::{Function, Reading};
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

/// A function at the top of the file, or a method of a type that stands there.
struct Declaration<'a> {
    name: &'a str,
    /// What an entry calls it.
    path: String,
    header: &'a Header<'a>,
    /// As in `extern "C"`, which its pointer's type must repeat.
    abi: &'a str,
    is_public: bool,
    is_generic: bool,
}

fn declarations<'a>(text: &'a str, headers: &'a IndexMap<&'a str, Header<'a>>) -> Vec<Declaration<'a>> {
    let patterns = [
        r#"(?m)^([ \t]*)(?:#\[.*\]\s*)*(pub(?:\(.*?\))?\s+)?(?:(?:const|unsafe)\s+)*(extern\s+(?:"\S+"\s+)?)?fn\s+(\w+)\s*(<[^(]*)?"#,
        r"^\s*impl(?:<'\w+>)?\s+(?:(\S+)\s+for\s+)?(\w+)(?:<'\w+>)?\s*\{",
    ];
    let [function, block] = patterns.map(|pattern| Regex::new(pattern).expect("a valid pattern"));
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let top = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let declared = function.captures_iter(text).filter_map(|found| {
        let (name, mut is_public) = (found.get(4)?.as_str(), found.get(2).is_some());
        let (path, header) = if found[1].len() == top {
            (format!("super::{name}"), headers.get(name)?)
        } else {
            let earlier = Vec::from_iter(text[..found.get(0)?.start()].lines());
            let place =
                earlier.iter().rposition(|line| !line.trim().is_empty() && indentation(line) == top)?;
            let owner = block.captures(earlier[place])?;
            // MIR names a method by the line of its `impl`.
            let (line, ending) = (format!(".rs:{}:", place + 1), format!(">::{name}"));
            let (_, header) =
                headers.iter().find(|(own, _)| own.contains(&line) && own.ends_with(&ending))?;
            let of_trait = owner.get(1).map(|own| format!(" as {}", own.as_str())).unwrap_or_default();
            is_public |= !of_trait.is_empty();
            (format!("<{}{of_trait}>::{name}", &owner[2]), header)
        };
        let mut generics = found.get(5).into_iter().flat_map(|list| list.as_str()[1..].split(','));
        let is_generic = generics.any(|each| !each.trim_start().starts_with(['\'', '>']));
        let abi = found.get(3).map_or("", |abi| abi.as_str());
        Some(Declaration { name, path, header, abi, is_public, is_generic })
    });
    declared.collect()
}

/// Gives the entry's text too. It calls through a pointer that the optimizer cannot see through, so the function is
/// compiled as it would be alone.
fn entry(declaration: &Declaration<'_>, symbol: String, types: &Types) -> Result<(Signature, String)> {
    let Declaration { name, path, header, abi, .. } = declaration;
    ensure!(!declaration.is_generic, "it is generic");
    let (mut parameters, mut declared, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    let (mut before, mut after, mut out) = (String::new(), String::new(), String::new());
    for (place, (name, of)) in header.parameters.iter().enumerate() {
        let passing = types.parameter(&without_lifetimes(of), &format!("a{place}"));
        let passing = passing.with_context(|| format!("cannot make up `{name}`"))?;
        before += &passing.before;
        after += &passing.after;
        declared.push(format!("a{place}: {}", passing.crossing.spelled));
        arguments.push(passing.crossing.converted);
        parameters.push((name.clone(), passing.crossing.in_c));
    }
    let result = (header.returns != "()").then(|| types.result(&without_lifetimes(header.returns), "result"));
    let result = result.transpose().context("cannot check its result")?;
    let (returns, converted) =
        result.as_ref().map_or(("()", "result"), |result| (&result.spelled, &result.converted));
    let blanks = vec!["_"; arguments.len()].join(", ");
    let (declared, arguments) = (declared.join(", "), arguments.join(", "));
    writeln!(out, "pub unsafe extern \"C\" fn {symbol}({declared}) -> {returns} {{ unsafe {{")?;
    writeln!(out, "    let function: unsafe {abi} fn({blanks}) -> _ = {path}; {before}")?;
    writeln!(out, "    let result = ::core::ptr::read_volatile(&function)({arguments});")?;
    writeln!(out, "    let result = {converted}; {after}\n    result\n}} }}")?;
    let prototype = Prototype { parameters, returns: result.map(|result| result.in_c) };
    Ok((Signature { name: (*name).into(), symbol, linkage: Linkage::Direct, prototype }, out))
}

pub fn read(subject: &Subject<'_>) -> Result<Reading> {
    let (cache, scratch) = (home::cache()?, tempfile::tempdir()?);
    let text = fs::read_to_string(subject.file)
        .with_context(|| format!("cannot read {}", subject.file.display()))?;
    let text = text.trim_start_matches('\u{feff}');
    let has_main = Regex::new(r"(?m)^[^/\n]*\bfn\s+main\s*\(").expect("a valid pattern").is_match(text);
    let flags =
        Vec::from_iter(subject.flags.iter().cloned().chain(has_main.then(|| "--crate-type=bin".into())));
    let rustc = front_end::compiler(subject.toolchain, &flags, subject.file, subject.target, &cache)?;
    let rustc = rustc.args(["-Awarnings", "-o", "-"]);
    let mir = rustc.clone().arg("--emit=mir").arg(as_argument(subject.file)).stdout_text()?;

    let (headers, types) = (headers(&mir), Types(definitions::read(text)));
    let mut declarations = declarations(text, &headers);
    declarations.retain(|each| each.name != "main");
    if declarations.iter().any(|each| each.is_public) {
        declarations.retain(|each| each.is_public || subject.function == Some(each.name));
    }
    let numbered = declarations.iter().enumerate();
    let mut entries = Vec::from_iter(
        numbered.map(|(place, each)| entry(each, format!("payoff_entry_{place}_{}", each.name), &types)),
    );

    let is_2024 = subject.flags.iter().any(|flag| flag == "--edition=2024");
    let export = if is_2024 { "#[unsafe(no_mangle)] " } else { "#[no_mangle] " };
    let compile = |entries: &[Result<(Signature, String)>]| {
        let entries = String::from_iter(entries.iter().flatten().flat_map(|(_, text)| [export, text]));
        let (helpers, path) = (crossing::helpers(), scratch.path().join("entries.rs"));
        let source = format!(
            "{text}\n\n#[allow(warnings, unsafe_code)]\npub mod payoff_entries {{\n{helpers}{entries}}}\n"
        );
        fs::write(&path, &source)?;
        // Below level 2, rustc would leave generic code to the standard library's own copies.
        let unoptimized = ["-Copt-level=2", "-Cno-prepopulate-passes", "--emit=llvm-ir"];
        anyhow::Ok((source, rustc.clone().args(unoptimized).arg(path).stdout_text()?))
    };
    let (source, ir) = compile(&entries).or_else(|_| {
        // Only rustc knows which types can be built and taken apart.
        for each in entries.iter_mut().filter(|each| each.is_ok()) {
            if let Err(error) = compile(std::slice::from_ref(each)) {
                let error = error.to_string();
                let complaint = error.lines().find(|line| line.starts_with("error")).unwrap_or(&error);
                *each = Err(anyhow!("rustc refuses a call of it: {complaint}"));
            }
        }
        compile(&entries)
    })?;
    let function = |(each, entry): (&Declaration<'_>, Result<(Signature, String)>)| Function {
        name: each.name.into(),
        signature: entry.map(|(signature, _)| signature),
    };
    let functions = declarations.iter().zip(entries).map(function).collect();
    Ok(Reading { source: Some(source), ir, functions, flags: Vec::new(), assumptions: Vec::new() })
}
