//! Writes the functions and variables that the source leaves undefined.

use std::fmt::{Result, Write};

use super::types::{Definitions, quoted};
use super::{Call, isa_attribute};
use crate::externals::{Local, Stub, Treatment};
use crate::layout::{Elements, Layout};
use crate::signature::{Kind, Type};

/// A pointer that a stub returns leads to this many zeros.
const SCRATCH_BYTES: usize = 1 << 16;

/// One for each parameter of each stub, in order.
pub fn local_count(stubs: &[Stub]) -> usize {
    stubs.iter().map(|stub| stub.locals.len()).sum()
}

/// It varies from call to call and is sometimes zero, so that a loop that waits for either ends.
fn returned(of: &Type, name: &str) -> String {
    match of {
        Type::Number(scalar) if scalar.kind == Kind::Float => "1.5 + ++stub_calls % 16".into(),
        Type::Number(_) => "++stub_calls % 16".into(),
        Type::Pointer(_) => "stub_scratch".into(),
        _ => format!("({name}){{0}}"),
    }
}

fn stub(c: &mut String, definitions: &mut Definitions, call: &Call<'_>, place: usize) -> Result {
    let (stub, isa) = (&call.inputs.stubs[place], isa_attribute(call));
    let (first_local, log) = (local_count(&call.inputs.stubs[..place]), format!("&logs[{place}]"));
    let (mut parameters, mut names, mut seeing, mut filling) =
        (Vec::new(), Vec::new(), String::new(), String::new());
    for (position, (_, of)) in stub.prototype.parameters.iter().enumerate() {
        let (name, local) = (format!("a{position}"), format!("&locals[{}]", first_local + position));
        if matches!(of, Type::Pointer(_)) {
            writeln!(seeing, "  see_pointer({log}, {name}, {local});")?;
        } else if let Ok(layout) = Layout::of(of, Elements::InArrays) {
            writeln!(seeing, "  see_values({log}, {}, &{name}, 1);", definitions.layout(&layout))?;
        }
        if let Some(Local { treatment: Treatment::FilledIn, .. }) = stub.locals[position] {
            writeln!(filling, "  fill_in({local}, {name});")?;
        }
        parameters.push(format!("{} {name}", definitions.name(of)));
        names.push(name);
    }
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let returns = stub.prototype.returns.as_ref().map_or("void".into(), |of| definitions.name(of));
    writeln!(c, "\n{isa}HELPER void watch_{place}({parameters}) {{\n  see_call({log});\n{seeing}}}")?;
    let head = format!("{isa}{returns} payoff_stub_{place}({parameters})");
    if let Some(symbol) = &stub.symbol {
        writeln!(c, "{head} __asm__({});", quoted(symbol))?;
    }
    write!(c, "{head} {{\n  if (is_watching)\n    watch_{place}({});\n{filling}", names.join(", "))?;
    match &stub.prototype.returns {
        _ if stub.never_returns => writeln!(c, "  __builtin_trap();\n}}"),
        Some(of) => writeln!(c, "  return {};\n}}", returned(of, &returns)),
        None => writeln!(c, "}}"),
    }
}

pub fn write(c: &mut String, definitions: &mut Definitions, call: &Call<'_>) -> Result {
    let stubs = &call.inputs.stubs;
    let logs = String::from_iter(
        stubs.iter().map(|stub| format!("{{{}}}, ", quoted(&format!("the calls of {}", stub.name)))),
    );
    writeln!(c, "static struct log logs[STUB_COUNT + 1] = {{{logs}{{\"stdout\"}}}};")?;
    let mut locals = String::new();
    for local in stubs.iter().flat_map(|stub| &stub.locals) {
        let known = local
            .as_ref()
            .and_then(|local| Some((Layout::of(&local.of, Elements::InArrays).ok()?, local.treatment)));
        match known {
            Some((layout, treatment)) => {
                write!(locals, "{{{}, {}}}, ", definitions.layout(&layout), treatment as u8)?;
            }
            None => locals.push_str("{0, IS_PROBE ? COMPARED : LEFT_ALONE}, "),
        }
    }
    writeln!(c, "static struct local locals[LOCAL_COUNT + 1] = {{{locals}{{0}}}};")?;
    if !stubs.is_empty() {
        writeln!(c, "static unsigned stub_calls;\nstatic _Alignas(64) char stub_scratch[{SCRATCH_BYTES}];")?;
    }
    (0..stubs.len()).try_for_each(|place| stub(c, definitions, call, place))?;
    for (place, symbol) in call.surroundings.unused_functions.iter().enumerate() {
        writeln!(c, "long payoff_unused_{place}(void) __asm__({});", quoted(symbol))?;
        writeln!(c, "long payoff_unused_{place}(void) {{ return 0; }}")?;
    }
    Ok(())
}
