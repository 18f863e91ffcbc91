//! What a function works on besides its arguments: global variables, and functions that nothing defines.

use anyhow::{Context, Result};
use indexmap::IndexSet;

use crate::externals::Stub;
use crate::module::text::{call, first_word, instruction, items};
use crate::module::uses::{Origin, Origins, Uses};
use crate::module::{Function, Module, Variable};
use crate::signature::{Access, Linkage, Type};

/// For an `extern int table[]`.
const ELEMENTS_OF_AN_OPEN_ARRAY: usize = 1 << 14;
/// Globals that the function does not mention are checked too, up to these bounds, since it may stray into them.
const MOST_UNUSED_BYTES: usize = 1 << 14;
const MOST_UNUSED: usize = 16;
const CLOCKS: [&str; 9] = [
    "clock",
    "clock_gettime",
    "gettimeofday",
    "time",
    "getrusage",
    "omp_get_wtime",
    "llvm.readcyclecounter",
    "llvm.x86.rdtsc",
    "llvm.x86.rdtscp",
];
const ALLOCATORS: [&str; 7] =
    ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "strdup", "strndup"];
const PRINTERS: [&str; 10] = [
    "printf",
    "vprintf",
    "puts",
    "putchar",
    "stdout",
    "write",
    "__printf_chk",
    "_ZSt4cout",
    "_ZN3std2io",
    "_ZSt5print",
];

pub struct Global {
    pub name: String,
    pub symbol: String,
    pub linkage: Linkage,
    /// From its symbol.
    pub offset: usize,
    pub of: Type,
    pub access: Access,
    /// The source gives it none, so the driver makes one up.
    pub needs_a_value: bool,
}

#[derive(Default)]
pub struct Surroundings {
    pub globals: Vec<Global>,
    /// Variables that the function may write and the driver cannot read, each with the reason.
    pub unchecked: Vec<String>,
    pub stubs: Vec<Stub>,
    /// Undefined functions that it never calls.
    pub unused_functions: Vec<String>,
    /// Undefined variables, with their sizes.
    pub undefined_variables: Vec<(String, usize)>,
    pub habits: IndexSet<Habit>,
}

/// Something that a function or its callees may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Habit {
    Prints,
    ReadsTheClock,
    /// So it may resize a vector or a string, or leave its caller a pointer to the heap.
    Allocates,
    /// In a variable that the driver cannot see, so what it allocates may still be in use.
    KeepsPointers,
    /// So untyped memory may come to hold addresses or padding, which differ between right builds.
    StoresMoreThanNumbers,
    AssumesAlignment,
    /// Its floats may be fused or reassociated, whatever the flags.
    Rounds,
    UsesFloats,
}

fn habits(module: &Module<'_>, reached: &IndexSet<&str>) -> IndexSet<Habit> {
    let mut habits = IndexSet::new();
    for symbol in
        reached.iter().filter(|symbol| !module.functions.get(**symbol).is_some_and(Function::is_defined))
    {
        let starts = |starts: &[&str]| starts.iter().any(|start| symbol.starts_with(start));
        let is_clock =
            CLOCKS.contains(symbol) || symbol.contains("_clock3now") || symbol.contains("Instant3now");
        habits.extend(
            (is_clock || starts(&["_FortranACpuTime", "_FortranASystemClock"]))
                .then_some(Habit::ReadsTheClock),
        );
        habits.extend(starts(&PRINTERS).then_some(Habit::Prints));
        let is_cpps = starts(&["_Znw", "_Zna", "_Zdl", "_ZNSt7__cxx1112basic_string"]);
        habits.extend((is_cpps || ALLOCATORS.contains(symbol)).then_some(Habit::Allocates));
        habits.extend(starts(&["llvm.fmuladd."]).then_some(Habit::Rounds));
    }
    let is_wide = |text: &str| {
        text.split("align ")
            .skip(1)
            .any(|rest| first_word(rest).0.parse().is_ok_and(|bytes: u64| bytes >= 16))
    };
    for function in module.bodies(reached) {
        let origins = Origins::of(function);
        let has_aligned_parameter = function.parameters.iter().any(|text| is_wide(text));
        habits.extend(has_aligned_parameter.then_some(Habit::AssumesAlignment));
        for line in &function.body {
            let (_, opcode, operands) = instruction(line);
            let is_through_a_pointer = ["load", "store"].contains(&opcode)
                && items(operands).nth(1).is_some_and(|address| origins.origin(address) == Origin::Unknown);
            if is_through_a_pointer && is_wide(operands) || line.contains("\"align\"(") {
                habits.insert(Habit::AssumesAlignment);
            }
            let is_local = |operand| matches!(origins.origin(operand), Origin::Local { .. });
            let stores_an_address = opcode == "store"
                && items(operands).next().is_some_and(|value| value.contains("ptr "))
                && !items(operands).nth(1).is_some_and(is_local);
            let copies_a_variable = call(operands).is_some_and(|(callee, arguments)| {
                callee.starts_with("llvm.memcpy")
                    && arguments.get(1).is_some_and(|&source| origins.origin(source) != Origin::Unknown)
            });
            habits.extend((stores_an_address || copies_a_variable).then_some(Habit::StoresMoreThanNumbers));
            let is_loose = |word: &str| ["fast", "reassoc", "contract", "arcp", "afn", "nsz"].contains(&word);
            habits.extend(operands.split(' ').any(is_loose).then_some(Habit::Rounds));
            habits.extend(["fadd", "fsub", "fmul", "fdiv"].contains(&opcode).then_some(Habit::UsesFloats));
        }
    }
    habits
}

/// Each variable of the source that a symbol holds: its name, offset and type.
fn parts(module: &Module<'_>, variable: &Variable<'_>) -> Vec<(String, usize, Result<Type>)> {
    let declared = module.declared(variable);
    if !declared.is_empty() {
        let part = |each: &crate::module::debug::Declared<'_>| {
            (
                each.node.name().unwrap_or(variable.symbol).to_owned(),
                each.offset,
                module.declared_type(each.node),
            )
        };
        return declared.iter().map(part).collect();
    }
    let export = module.export_of(variable.symbol).and_then(|export| module.declared(export).pop());
    let mut of =
        match (module.ir_type(variable.type_text), export.map(|export| module.declared_type(export.node))) {
            // The export points at an array's elements, and the IR has their number.
            (Ok(own), Some(Ok(Type::Pointer(pointer)))) if own.bytes() != pointer.target.bytes() => {
                Ok(Type::Array {
                    count: own.bytes() / pointer.target.bytes().max(1),
                    element: pointer.target,
                })
            }
            (_, Some(Ok(Type::Pointer(pointer)))) => Ok(*pointer.target),
            (own, _) => own,
        };
    if let Ok(Type::Array { count: count @ 0, .. }) = &mut of {
        *count = ELEMENTS_OF_AN_OPEN_ARRAY;
    }
    vec![(payoff_inventory::readable_name(variable.symbol), 0, of)]
}

fn is_zero(initializer: &str) -> bool {
    ["zeroinitializer", "0", "null", "false", "0.000000e+00", "undef"].contains(&initializer)
}

impl Surroundings {
    /// For a function whose globals are the compiler's own business, as in Rust.
    pub fn bare(module: &Module<'_>, symbol: &str) -> Self {
        Self { habits: habits(module, &module.reached_from(symbol)), ..Self::default() }
    }

    pub fn of(module: &Module<'_>, symbol: &str, undefined: &IndexSet<&str>) -> Result<Self> {
        let reached = module.reached_from(symbol);
        let mut all = Self { habits: habits(module, &reached), ..Self::default() };
        for function in undefined.iter().filter_map(|symbol| module.functions.get(*symbol)) {
            if reached.contains(function.symbol) {
                all.stubs.push(Stub::of(module, function, &reached)?);
            } else {
                all.unused_functions.push(function.symbol.into());
            }
        }
        if reached.iter().any(|symbol| symbol.starts_with("_FortranAioBeginExternal")) {
            all.unchecked
                .push("what it prints is not checked, since each Fortran library has its own formats".into());
        }
        let mut uses = Uses::with_stubs(module.bodies(&reached), undefined);
        let values = reached.iter().filter_map(|symbol| module.variables.get(*symbol)?.initializer);
        for pointed_at in values.flat_map(|value| crate::module::text::names(value, '@')) {
            uses.read.insert(pointed_at);
            uses.written.insert(pointed_at);
        }
        let constructors =
            module.functions.values().filter(|each| each.symbol.starts_with("__cxx_global_var_init"));
        let constructed = Uses::of(constructors).written;
        let mut unused = 0;
        for variable in module.variables.values() {
            let is_undefined = undefined.contains(variable.symbol);
            let is_compilers = variable.export_symbol().is_some()
                || ["llvm.", "_ZGV", "_ZStL8__ioinit"].iter().any(|start| variable.symbol.starts_with(start));
            if !is_undefined && (is_compilers || variable.is("constant") || variable.initializer.is_none()) {
                continue;
            }
            let [is_read, is_written] =
                [&uses.read, &uses.written].map(|used| used.contains(variable.symbol));
            let is_written = is_written && !variable.is("constant");
            let linkage = match module.export_of(variable.symbol) {
                _ if variable.is("thread_local") => {
                    (variable.is_visible() && !is_undefined).then_some(Linkage::ThreadLocal)
                }
                _ if variable.is_visible() => Some(Linkage::Direct),
                export => export.and_then(Variable::export_symbol).map(Linkage::Through),
            };
            for (name, offset, of) in parts(module, variable) {
                if is_undefined {
                    all.undefined_variables
                        .push((variable.symbol.into(), of.as_ref().map_or(4096, Type::bytes)));
                }
                let may_point = of.as_ref().map_or(true, Type::has_addresses);
                let usable = linkage
                    .clone()
                    .context("no other file can name it")
                    .and_then(|linkage| Ok((linkage, of?)));
                let (linkage, of) = match usable {
                    Ok(usable) => usable,
                    Err(error) => {
                        all.unchecked
                            .extend(is_written.then(|| format!("`{name}` is not checked: {error:#}")));
                        all.habits.extend((is_written && may_point).then_some(Habit::KeepsPointers));
                        continue;
                    }
                };
                // Benchmarks pass a stub all their arrays, and making up megabytes that nothing reads takes long.
                let is_shown = uses.shown.contains(variable.symbol) && of.bytes() <= MOST_UNUSED_BYTES;
                let is_used = is_read || is_written || is_shown;
                unused += usize::from(!is_used);
                if !is_used && (unused > MOST_UNUSED || of.bytes() > MOST_UNUSED_BYTES) {
                    continue;
                }
                let access = match (is_read, is_written) {
                    (true, true) => Access::Updated,
                    (true, false) => Access::Read,
                    (false, _) => Access::Written,
                };
                // `main` is a whole program, and sets up its own, as a function does its own `static` variables.
                let is_set_up = symbol == "main"
                    || module.declared(variable).iter().any(|each| module.is_local(each.node));
                let is_blank = variable.initializer.is_none_or(|value| is_zero(value) && !is_set_up);
                let needs_a_value = is_used && is_blank && !constructed.contains(variable.symbol);
                all.globals.push(Global {
                    name,
                    symbol: variable.symbol.into(),
                    linkage,
                    offset,
                    of,
                    access,
                    needs_a_value,
                });
            }
        }
        Ok(all)
    }
}
