//! The functions and variables that a source uses and nothing defines. The driver stands in for them.

use std::fs;

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use crate::module::text::{call, instruction};
use crate::module::uses::{Origin, Origins};
use crate::module::{Function, Module};
use crate::signature::{Prototype, Type};
use crate::subject::Subject;

/// A function of the driver's, which notes what it is passed and returns at once.
#[derive(Clone)]
pub struct Stub {
    pub name: String,
    /// None if only its address is passed around.
    pub symbol: Option<String>,
    pub prototype: Prototype,
    /// For each parameter, the local variable that it may point at.
    pub locals: Vec<Option<Local>>,
    pub never_returns: bool,
}

#[derive(Clone)]
pub struct Local {
    pub of: Type,
    pub treatment: Treatment,
}

/// It depends on whether the variable has been given a value by the time of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Compared,
    FilledIn,
    LeftAlone,
}

/// The linker knows best what the libraries define.
pub fn undefined<'a>(subject: &Subject<'_>, module: &Module<'a>) -> Result<IndexSet<&'a str>> {
    let functions = module.functions.values().filter(|each| !each.is_defined()).map(|each| each.symbol);
    let variables =
        module.variables.values().filter(|each| each.initializer.is_none()).map(|each| each.symbol);
    let is_builtin = |symbol: &&str| ["llvm.", "_Fortran"].iter().any(|start| symbol.starts_with(start));
    let mut declared: IndexSet<_> = functions.chain(variables).filter(|symbol| !is_builtin(symbol)).collect();
    if declared.is_empty() {
        return Ok(declared);
    }
    let scratch = tempfile::tempdir()?;
    let [source, executable] = ["pasted.ll", "pasted"].map(|name| scratch.path().join(name));
    fs::write(&source, module.ir)?;
    let linker = subject.linker(module.ir)?.arg("-Wl,--no-demangle,--warn-unresolved-symbols");
    let log =
        linker.arg(source).arg("-o").arg(executable).run().map(|output| output.stderr).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let missing =
        IndexSet::<_>::from_iter(log.lines().filter_map(|line| Some(line.split_once(" symbol: ")?.1)));
    declared.retain(|symbol| missing.contains(symbol));
    Ok(declared)
}

/// The least of the local variables that the calls pass in one position. None if a call may pass a smaller one.
fn local(module: &Module<'_>, callers: &[&Function<'_>], callee: &str, position: usize) -> Option<Local> {
    let mut types = Vec::new();
    for caller in callers {
        let origins = Origins::of(caller);
        let calls = caller.body.iter().filter_map(|line| call(instruction(line).2));
        for (_, arguments) in calls.filter(|(symbol, _)| *symbol == callee) {
            match origins.origin(arguments.get(position)?) {
                Origin::Local { name, is_at_start: true } => {
                    let declared = module.local_variable(caller, name).map(|node| module.declared_type(node));
                    let mut instructions = caller.body.iter().map(|line| instruction(line));
                    let alloca = instructions.find(|(result, ..)| *result == Some(name))?.2;
                    types.push(declared.unwrap_or_else(|| module.ir_type(alloca)).ok()?);
                }
                Origin::Global(_) => {}
                Origin::Local { .. } | Origin::Unknown => return None,
            }
        }
    }
    types.into_iter().min_by_key(Type::bytes).map(|of| Local { of, treatment: Treatment::Compared })
}

impl Stub {
    /// For a function that is called from among `reached`.
    pub fn of(module: &Module<'_>, function: &Function<'_>, reached: &IndexSet<&str>) -> Result<Self> {
        let name = payoff_inventory::readable_name(function.symbol);
        let callers = Vec::from_iter(module.bodies(reached));
        let (mut parameters, mut locals) = (Vec::new(), Vec::new());
        for (position, text) in function.parameters.iter().enumerate().filter(|(_, text)| **text != "...") {
            ensure!(
                !text.contains(" sret("),
                "cannot stub `{name}`, which returns a large struct; define it"
            );
            let passed =
                text.split_once(" byval").map_or(*text, |(_, of)| crate::module::text::parenthesized(of));
            let of = module.ir_type(passed).with_context(|| format!("cannot stub `{name}`"))?;
            let is_pointer = matches!(of, Type::Pointer(_));
            locals.push(is_pointer.then(|| local(module, &callers, function.symbol, position)).flatten());
            parameters.push((format!("arg{position}"), of));
        }
        let returns = (function.returns != "void").then(|| module.ir_type(function.returns)).transpose();
        let prototype =
            Prototype { parameters, returns: returns.with_context(|| format!("cannot stub `{name}`"))? };
        let never_returns = module.attributes(function).contains("noreturn");
        Ok(Self { name, symbol: Some(function.symbol.into()), prototype, locals, never_returns })
    }

    pub fn callback(name: &str, prototype: &Prototype) -> Self {
        let locals = vec![None; prototype.parameters.len()];
        Self { name: name.into(), symbol: None, prototype: prototype.clone(), locals, never_returns: false }
    }
}
