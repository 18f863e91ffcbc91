//! Reads a file of LLVM IR. A function that C cannot call, as one of vectors, gets an entry that passes them in memory.

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use payoff_model::language::Language;
use payoff_toolchain::build::as_argument;

use crate::module::text::{call, first_word, instruction, items, name, names, words};
use crate::module::{self, Module};
use crate::reading::{Function, Reading};
use crate::signature::{Access, Extent, Kind, Linkage, Pointer, Prototype, Scalar, Signature, Type};
use crate::subject::Subject;

/// At 2048 bits of SVE, or 1024 of RISC-V.
const MOST_VSCALE: usize = 16;
const MOST_CALLS_FOLLOWED: usize = 4;
/// Those that every target passes as C does.
const PLAIN_TYPES: [&str; 7] = ["i8", "i16", "i32", "i64", "float", "double", "ptr"];

/// A parameter's type with its attributes, and its name.
fn parts(parameter: &str) -> (&str, &str) {
    parameter.rsplit_once(" %").map_or((parameter, ""), |(typed, own)| (typed, name(own).0))
}

/// The number of lanes, at most, and their type.
fn lanes(text: &str) -> Option<(usize, &str)> {
    let inner = text.strip_prefix('<')?.strip_suffix('>')?;
    let (scale, inner) = inner.strip_prefix("vscale x ").map_or((1, inner), |rest| (MOST_VSCALE, rest));
    let (count, lane) = inner.split_once(" x ")?;
    Some((count.parse::<usize>().ok()?.checked_mul(scale)?, lane))
}

/// The type of the first thing that a function indexes, loads or stores through one of its parameters.
fn pointee<'a>(
    module: &Module<'a>,
    function: &module::Function<'a>,
    position: usize,
    depth: usize,
) -> Option<&'a str> {
    let mut derived = HashSet::from([parts(function.parameters.get(position)?).1]);
    // Unoptimized code keeps its parameters in these.
    let mut slots = HashSet::new();
    // A phi may come before the value that it takes.
    for line in function.body.iter().chain(&function.body) {
        let (result, opcode, operands) = instruction(line);
        let list = Vec::from_iter(items(operands));
        let is_among = |set: &HashSet<&str>, text: &str| names(text, '%').any(|value| set.contains(value));
        let type_in =
            |text: &'a str| words(text).find(|word| module.ir_type(word).is_ok() || lanes(word).is_some());
        match (opcode, &list[..]) {
            ("load" | "store", [value, address, ..]) if is_among(&derived, address) => return type_in(value),
            ("store", [value, slot, ..]) if is_among(&derived, value) => slots.extend(names(slot, '%')),
            ("load", [_, slot, ..]) if is_among(&slots, slot) => derived.extend(result),
            ("getelementptr", [indexed, base, ..]) if is_among(&derived, base) => {
                match type_in(indexed).filter(|of| matches!(module.ir_type(of), Ok(Type::Record(_)))) {
                    Some(record) => return Some(record),
                    None => derived.extend(result),
                }
            }
            ("phi" | "select" | "bitcast" | "insertelement" | "shufflevector", _)
                if is_among(&derived, operands) =>
            {
                derived.extend(result);
            }
            ("call", _) => {
                let Some((symbol, arguments)) = call(operands) else { continue };
                let Some(place) = arguments.iter().position(|text| is_among(&derived, text)) else {
                    continue;
                };
                let found = match module.functions.get(symbol).filter(|callee| callee.is_defined()) {
                    Some(callee) => (depth < MOST_CALLS_FOLLOWED)
                        .then(|| pointee(module, callee, place, depth + 1))
                        .flatten(),
                    // An intrinsic that loads or stores a vector.
                    None => (words(operands).chain(arguments.iter().map(|text| first_word(text).0)))
                        .find(|word| lanes(word).is_some_and(|(_, lane)| lane != "i1" && lane != "ptr")),
                };
                if found.is_some() {
                    return found;
                }
            }
            _ => {}
        }
    }
    None
}

/// A value that an entry takes or gives in memory, where each integer has a width that C has.
struct InMemory {
    stored_as: String,
    pointer: Type,
}

impl InMemory {
    fn new(module: &Module<'_>, text: &str, access: Access) -> Result<Self> {
        let (count, lane) = lanes(text).unwrap_or((1, text));
        ensure!(lane != "ptr", "it involves `{text}`");
        let width = lane.strip_prefix('i').and_then(|bits| bits.parse::<u32>().ok());
        let wide = width.map_or(lane.to_owned(), |bits| format!("i{}", bits.next_power_of_two().max(8)));
        let target = module.ir_type(if lane == "i1" { lane } else { &wide })?.into();
        let pointer = Type::Pointer(Pointer { target, extent: Extent::Declared(count.to_string()), access });
        Ok(Self { stored_as: text.replace(lane, &wide), pointer })
    }
}

/// `optimized` is the parameter as the optimizer declares it, which tells whether it is read or written.
fn plain_parameter(
    module: &Module<'_>,
    function: &module::Function<'_>,
    position: usize,
    optimized: &str,
) -> Result<Type> {
    let has = |attribute: &str| words(optimized).any(|word| word == attribute);
    Ok(match module.ir_type(function.parameters[position])? {
        Type::Number(scalar) if has("zeroext") => Type::Number(Scalar { kind: Kind::Unsigned, ..scalar }),
        Type::Pointer(mut pointer) => {
            if let Some(of) = pointee(module, function, position, 0) {
                let of = module.ir_type(lanes(of).map_or(of, |(_, lane)| lane));
                *pointer.target = of.unwrap_or(Type::Number(Scalar::BYTE));
            }
            if has("readonly") || has("readnone") {
                pointer.access = Access::Read;
            } else if has("writeonly") {
                pointer.access = Access::Written;
            }
            Type::Pointer(pointer)
        }
        other => other,
    })
}

/// A name for the driver and for `--param`, which no earlier parameter has.
fn name_in_c(own: &str, position: usize, earlier: &[(String, Type)]) -> String {
    let name = own.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_usable = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && earlier.iter().all(|(taken, _)| *taken != name);
    if is_usable { name } else { format!("arg{}", position + 1) }
}

/// Also adds its entry to `entries`, if it needs one.
fn signature(
    module: &Module<'_>,
    function: &module::Function<'_>,
    optimized: &module::Function<'_>,
    entries: &mut String,
) -> Result<Signature> {
    let (mut parameters, mut declared, mut arguments, mut body) =
        (Vec::new(), Vec::new(), Vec::new(), String::new());
    for (position, parameter) in function.parameters.iter().enumerate() {
        ensure!(*parameter != "...", "it takes a variable number of arguments");
        let ((typed, own), of) = (parts(parameter), first_word(parameter).0);
        let name = name_in_c(own, position, &parameters);
        let unmade = || format!("cannot make up `{name}`");
        let mut value = "a";
        let in_c = if PLAIN_TYPES.contains(&of) {
            declared.push(format!("{of} %a{position}"));
            let optimized = optimized.parameters.get(position).unwrap_or(parameter);
            plain_parameter(module, function, position, optimized).with_context(unmade)?
        } else {
            let InMemory { stored_as, pointer } =
                InMemory::new(module, of, Access::Read).with_context(unmade)?;
            declared.push(format!("ptr %a{position}"));
            writeln!(body, "  %loaded{position} = load {stored_as}, ptr %a{position}, align 1")?;
            value = "loaded";
            if stored_as != of {
                writeln!(body, "  %narrow{position} = trunc {stored_as} %loaded{position} to {of}")?;
                value = "narrow";
            }
            pointer
        };
        arguments.push(format!("{typed} %{value}{position}"));
        parameters.push((name, in_c));
    }
    let (symbol, of) = (function.symbol, function.returns);
    let has_plain_result = of == "void" || PLAIN_TYPES.contains(&of);
    let returns = (has_plain_result && of != "void").then(|| module.ir_type(of)).transpose()?;
    let convention = function.head.split(" @").next().and_then(|head| {
        head.split(' ')
            .find(|word| !word.starts_with('%') && (word.ends_with("cc") || word.ends_with("_pcs")))
    });
    let is_hidden =
        |text: &&str| ["byval(", "sret(", " inreg", " swift"].iter().any(|word| text.contains(word));
    let is_direct = body.is_empty()
        && has_plain_result
        && convention.is_none()
        && function.is_visible()
        && !function.parameters.iter().any(is_hidden);
    let done = |symbol: String, parameters| Signature {
        name: function.symbol.into(),
        symbol,
        linkage: Linkage::Direct,
        prototype: Prototype { parameters, returns },
    };
    if is_direct {
        return Ok(done(symbol.into(), parameters));
    }

    // The optimizer cannot see through the pointer, so the function is compiled as it would be alone.
    let number = module.functions.get_index_of(symbol).unwrap_or_default();
    writeln!(body, "  %function = load volatile ptr, ptr @payoff_address_{number}")?;
    let called = format!("call {} {of} %function({})", convention.unwrap_or_default(), arguments.join(", "));
    match of {
        "void" => writeln!(body, "  {called}\n  ret void")?,
        _ if has_plain_result => writeln!(body, "  %value = {called}\n  ret {of} %value")?,
        _ => {
            let InMemory { stored_as, pointer } =
                InMemory::new(module, of, Access::Written).context("cannot check its result")?;
            let widening = if stored_as == of {
                format!("freeze {of} %value")
            } else {
                format!("zext {of} %value to {stored_as}")
            };
            writeln!(body, "  %value = {called}\n  %wide = {widening}")?;
            writeln!(body, "  store {stored_as} %wide, ptr %result, align 1\n  ret void")?;
            declared.push("ptr %result".into());
            parameters.push((name_in_c("result", parameters.len(), &parameters), pointer));
        }
    }
    let group = module.attributes(function).trim_matches(['{', '}']);
    let for_the_core =
        words(group).filter(|word| word.starts_with("\"target-") || word.starts_with("vscale_range"));
    let (attributes, declared) = (Vec::from_iter(for_the_core).join(" "), declared.join(", "));
    let (entry, of) = (format!("payoff_entry_{number}"), if has_plain_result { of } else { "void" });
    writeln!(entries, "\n@payoff_address_{number} = constant ptr @\"{symbol}\"")?;
    writeln!(entries, "define {of} @{entry}({declared}) {attributes} {{\n{body}}}")?;
    Ok(done(entry, parameters))
}

pub fn read(subject: &Subject<'_>) -> Result<Reading> {
    let printing =
        ["-w", "-fno-lto", "-Qunused-arguments", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-"];
    let clang = subject.reader(Language::Ir)?.args(printing);
    // Printed again, hand-written and older IR is in one form.
    let as_it_is = |path: &Path| {
        clang.clone().args(["-Xclang", "-disable-llvm-passes"]).arg(as_argument(path)).stdout_text()
    };
    let ir = as_it_is(subject.file)?;
    let optimized = clang.clone().arg("-O1").arg(as_argument(subject.file)).stdout_text()?;
    let (module, optimized) = (Module::new(&ir), Module::new(&optimized));

    let mut defined =
        Vec::from_iter(module.functions.values().filter(|each| each.is_defined() && each.symbol != "main"));
    if defined.iter().any(|each| each.is_visible()) {
        defined.retain(|each| each.is_visible() || subject.function == Some(each.symbol));
    }
    let (mut entries, mut functions, mut assumptions) = (String::new(), Vec::new(), Vec::new());
    for function in defined {
        let optimized =
            optimized.functions.get(function.symbol).filter(|_| function.is_visible()).unwrap_or(function);
        functions.push(Function {
            name: function.symbol.into(),
            signature: signature(&module, function, optimized, &mut entries),
        });
        // The trials find what other instructions leave undefined.
        let is_open = |line: &&str| {
            line.contains("@llvm.vp.")
                || line.contains("vscale") && [" undef", " poison"].iter().any(|word| line.contains(word))
        };
        if assumptions.is_empty() && lanes(function.returns).is_some() && function.body.iter().any(is_open) {
            assumptions.push(
                "every lane of a result is compared, so one that is undef or poison can pass for wrong"
                    .into(),
            );
        }
    }
    if entries.is_empty() {
        return Ok(Reading { source: None, ir, functions, flags: Vec::new(), assumptions });
    }
    let Ok(text) = fs::read_to_string(subject.file) else {
        bail!("{} needs an entry added to it; turn it into text with llvm-dis", subject.file.display());
    };
    let (source, scratch) = (format!("{text}\n{entries}"), tempfile::tempdir()?);
    let path = scratch.path().join("entries.ll");
    fs::write(&path, &source)?;
    Ok(Reading { source: Some(source), ir: as_it_is(&path)?, functions, flags: Vec::new(), assumptions })
}
