//! Writes the C driver for a function, and the probe that tries its inputs first.
//!
//! Both are the fixed code in `c/`, followed by tables that describe this function.

mod driver;
mod stubs;
mod types;

use std::fmt::{Result, Write};

pub use self::driver::driver;
use self::types::{Definitions, quoted};
use crate::inputs::{Block, Home, Inputs, Slot, Source};
use crate::layout::Pointee;
use crate::signature::{Access, Kind, Linkage, SequenceForm, Signature, Type};
use crate::surroundings::{Habit, Surroundings};

const SHARED: [&str; 4] = [
    include_str!("../../c/blocks.c"),
    include_str!("../../c/heap.c"),
    include_str!("../../c/outputs.c"),
    include_str!("../../c/watching.c"),
];

/// All that the call of one function depends on.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub signature: &'a Signature,
    pub surroundings: &'a Surroundings,
    pub inputs: &'a Inputs,
    /// The x86 extension whose registers hold its vectors, if SSE's are too short.
    pub vector_extension: Option<&'static str>,
}

impl Call<'_> {
    /// Whether it may leave its caller a pointer to memory that it allocates, and keeps none for itself.
    fn follows_the_heap(&self) -> bool {
        let mut fields = self
            .inputs
            .blocks
            .iter()
            .filter(|block| block.access != Access::Read)
            .flat_map(|block| &block.layout.fields);
        self.surroundings.habits.contains(&Habit::Allocates)
            && !self.surroundings.habits.contains(&Habit::KeepsPointers)
            && fields.any(|field| field.pointee != Pointee::Unknown)
    }

    /// Whether what it puts in untyped memory can be compared byte by byte.
    fn stores_exact_bytes(&self) -> bool {
        let has = |habit| self.surroundings.habits.contains(&habit);
        let has_addresses = |block: &Block| block.home != Home::Result && !block.layout.holds_only_numbers();
        ![Habit::StoresMoreThanNumbers, Habit::UsesFloats, Habit::Rounds].into_iter().any(has)
            && !self.inputs.blocks.iter().any(has_addresses)
    }

    pub fn link_flags(&self) -> Vec<String> {
        let wrapped = ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free"];
        wrapped.iter().filter(|_| self.follows_the_heap()).map(|name| format!("-Wl,--wrap={name}")).collect()
    }
}

fn isa_attribute(call: &Call<'_>) -> String {
    call.vector_extension.map(|name| format!("__attribute__((target(\"{name}\"))) ")).unwrap_or_default()
}

fn block_table(c: &mut String, definitions: &mut Definitions, call: &Call<'_>) -> Result {
    let (inputs, mut finding) = (call.inputs, String::new());
    let mut table = String::new();
    for (place, block) in inputs.blocks.iter().enumerate() {
        let is_plain = block.is_checked() && !block.is_global() && block.layout.plain_scalar().is_some();
        let flags = [
            ("IS_DRAWN", block.data.is_some()),
            ("IS_CHECKED", block.is_checked()),
            ("IS_RESTORED", inputs.is_restored(place)),
            ("IS_RESULT", block.home == Home::Result),
            ("IS_PLAIN", is_plain),
            ("0", true),
        ];
        let flags =
            Vec::from_iter(flags.iter().filter(|(_, holds)| *holds).map(|(flag, _)| *flag)).join(" | ");
        let parent = block.parent.map_or("NULL".into(), |parent| format!("&blocks[{parent}]"));
        let (name, layout) = (quoted(&block.name), definitions.layout(&block.layout));
        writeln!(
            table,
            "    [{place}] = {{{name}, {layout}, {parent}, {}}},",
            flags.trim_end_matches(" | 0")
        )?;
        if let Home::Global { symbol, linkage, offset } = &block.home {
            let variable = global(c, call, symbol, linkage, &format!("payoff_global_{place}"))?;
            writeln!(finding, "  blocks[{place}].global = {variable} + {offset};")?;
        }
    }
    writeln!(c, "static struct block blocks[BLOCK_COUNT + 1] = {{\n{table}    {{0}}}};")?;
    writeln!(c, "\nstatic void find_globals(void) {{\n{finding}}}")
}

/// Declares a global unless the driver defines it, and gives its address.
fn global(
    c: &mut String,
    call: &Call<'_>,
    symbol: &str,
    linkage: &Linkage,
    name: &str,
) -> std::result::Result<String, std::fmt::Error> {
    if let Some(place) = call.surroundings.undefined_variables.iter().position(|(own, _)| own == symbol) {
        return Ok(format!("payoff_variable_{place}"));
    }
    match linkage {
        // gfortran has its own name for a module's variable.
        Linkage::Direct
            if let Some((module, own)) = symbol.strip_prefix("_QM").and_then(|rest| rest.split_once('E')) =>
        {
            for (ending, symbol) in [("flang", symbol), ("gfortran", &format!("__{module}_MOD_{own}"))] {
                writeln!(
                    c,
                    "extern char {name}_{ending}[] __asm__({}) __attribute__((weak));",
                    quoted(symbol)
                )?;
            }
            return Ok(format!("(payoff_gfortran ? {name}_gfortran : {name}_flang)"));
        }
        Linkage::Direct => writeln!(c, "extern char {name}[] __asm__({});", quoted(symbol))?,
        Linkage::ThreadLocal => {
            writeln!(c, "extern _Thread_local char {name}[] __asm__({});", quoted(symbol))?;
        }
        Linkage::Through(export) => writeln!(c, "extern char *{name} __asm__({});", quoted(export))?,
    }
    Ok(name.into())
}

fn slot(inputs: &Inputs, block: usize, Slot { offset, value }: &Slot) -> String {
    let at = format!("element + {offset}");
    match value {
        Source::Param(name) => {
            let scalar = inputs.params[name].scalar;
            let put = if scalar.kind == Kind::Float { "put_real" } else { "put_whole" };
            format!("{put}({at}, {}, param_{name})", scalar.bytes)
        }
        Source::Start(child) | Source::Contents(child) => {
            format!("put_address({at}, row_of(&blocks[{child}], i))")
        }
        Source::End(child) => format!("put_address({at}, row_of(&blocks[{child}], i + 1))"),
        Source::Sequence(SequenceForm::Descriptor { rank, is_allocatable }, child) => {
            format!("put_descriptor({at}, &blocks[{child}], {rank}, {})", u8::from(*is_allocatable))
        }
        Source::Sequence(form, child) => {
            format!("put_sequence({at}, {}, &blocks[{child}], i)", types::form(*form))
        }
        Source::Stub(stub) => format!("put_address({at}, payoff_stub_{stub})"),
        Source::Neighbour { factor, offset } => {
            format!("put_address({at}, neighbour(&blocks[{block}], {factor} * i + {offset}))")
        }
    }
}

fn slots_function(c: &mut String, inputs: &Inputs) -> Result {
    writeln!(c, "\nstatic void fill_slots(struct block *block) {{")?;
    for (place, block) in inputs.blocks.iter().enumerate().filter(|(_, block)| !block.slots.is_empty()) {
        writeln!(c, "  for (size_t i = 0; block == &blocks[{place}] && i < total(block); i++) {{")?;
        writeln!(c, "    char *element = block->start + i * {};", block.layout.bytes)?;
        block.slots.iter().try_for_each(|each| writeln!(c, "    {};", slot(inputs, place, each)))?;
        writeln!(c, "  }}")?;
    }
    writeln!(c, "}}")
}

/// The statements of a call. `start` gives the address of a block's first element.
fn statements(definitions: &mut Definitions, call: &Call<'_>, start: &dyn Fn(usize) -> String) -> String {
    let (inputs, prototype) = (call.inputs, &call.signature.prototype);
    let argument = |(source, (_, of)): (&Source, &(String, Type))| match source {
        Source::Param(name) => format!("arg_{name}"),
        Source::End(block) => {
            format!("{} + blocks[{block}].count * {}", start(*block), inputs.blocks[*block].layout.bytes)
        }
        Source::Contents(block) => format!("*({} *)({})", definitions.name(of), start(*block)),
        Source::Stub(stub) => format!("payoff_stub_{stub}"),
        Source::Start(block) | Source::Sequence(_, block) => start(*block),
        Source::Neighbour { .. } => "NULL".into(),
    };
    let arguments = Vec::from_iter(inputs.arguments.iter().zip(&prototype.parameters).map(argument));
    let expression = format!("payoff_subject({})", arguments.join(", "));
    let counts_calls = inputs.stubs.iter().any(|stub| stub.prototype.returns.is_some());
    let statement = match &prototype.returns {
        None => format!("  {expression};\n"),
        Some(of) if of.is_passed_by_address() => format!(
            "  {} result = {expression};\n  result_origin = (uintptr_t)&result;\n  memcpy({}, &result, {});\n",
            definitions.name(of),
            start(0),
            of.bytes()
        ),
        Some(of) => format!("  *({} *)({}) = {expression};\n", definitions.name(of), start(0)),
    };
    let statement = if call.follows_the_heap() {
        format!("  is_noting = 1;\n{statement}  is_noting = 0;\n")
    } else {
        statement
    };
    if counts_calls { format!("  stub_calls = 0;\n{statement}") } else { statement }
}

fn declare_function(c: &mut String, definitions: &mut Definitions, call: &Call<'_>) -> Result {
    let Signature { symbol, linkage, prototype, .. } = call.signature;
    let mut passed =
        |of: &Type| if of.is_passed_by_address() { "void *".into() } else { definitions.name(of) };
    let types = Vec::from_iter(prototype.parameters.iter().map(|(_, of)| passed(of)));
    let types = if types.is_empty() { "void".into() } else { types.join(", ") };
    let returns = prototype.returns.as_ref().map_or("void".into(), |of| definitions.name(of));
    match linkage {
        // The link gives the name `main` to payoff's own.
        Linkage::Direct if symbol == "main" => {
            writeln!(c, "\n{returns} payoff_subject({types}) __asm__(\"__real_main\");")
        }
        Linkage::Direct | Linkage::ThreadLocal => writeln!(
            c,
            "\n{}{returns} payoff_subject({types}) __asm__({});",
            isa_attribute(call),
            quoted(symbol)
        ),
        Linkage::Through(export) => {
            writeln!(c, "\nextern {returns} (*payoff_subject)({types}) __asm__({});", quoted(export))
        }
    }
}

/// What the driver and the probe share. `own` is the fixed code of either, and `last` writes its end.
fn program(
    call: &Call<'_>,
    constants: &[(&str, usize)],
    own: &str,
    last: impl FnOnce(&mut String, &mut Definitions) -> Result,
) -> anyhow::Result<String> {
    let (inputs, habits) = (call.inputs, &call.surroundings.habits);
    let (mut c, mut definitions) = (String::new(), Definitions::default());
    for (name, param) in &inputs.params {
        let holder = if param.scalar.kind == Kind::Float { "double" } else { "int64_t" };
        writeln!(c, "static {holder} param_{name};")?;
    }
    let mut assignments = String::new();
    for source in &inputs.arguments {
        if let Source::Param(name) = source {
            writeln!(c, "static {} arg_{name};", types::scalar(inputs.params[name].scalar))?;
            writeln!(assignments, "  arg_{name} = param_{name};")?;
        }
    }
    for (place, (symbol, bytes)) in call.surroundings.undefined_variables.iter().enumerate() {
        writeln!(c, "_Alignas(64) char payoff_variable_{place}[{bytes}] __asm__({});", quoted(symbol))?;
    }
    block_table(&mut c, &mut definitions, call)?;
    stubs::write(&mut c, &mut definitions, call)?;
    slots_function(&mut c, inputs)?;
    declare_function(&mut c, &mut definitions, call)?;
    let statements = statements(&mut definitions, call, &|block| format!("blocks[{block}].start"));
    let isa = isa_attribute(call);
    writeln!(
        c,
        "\n{isa}static void call_function(void) {{\n{assignments}#if IS_PROBE\n  before_call();\n#endif\n{statements}}}"
    )?;
    last(&mut c, &mut definitions)?;

    let shared = [
        ("BLOCK_COUNT", inputs.blocks.len()),
        ("STUB_COUNT", inputs.stubs.len()),
        ("LOCAL_COUNT", stubs::local_count(&inputs.stubs)),
        ("ALIGNMENT", if habits.contains(&Habit::AssumesAlignment) { 64 } else { 1 }),
        ("PRINTS", habits.contains(&Habit::Prints).into()),
        ("FOLLOWS_THE_HEAP", call.follows_the_heap().into()),
        ("STORES_EXACT_BYTES", call.stores_exact_bytes().into()),
        ("IS_FRESH", inputs.fresh.into()),
    ];
    let mut text = format!(
        "/* Calls `{}`. What is particular to it is at the end. */\n",
        call.signature.name.replace("*/", "* /")
    );
    shared.iter().chain(constants).try_for_each(|(name, value)| writeln!(text, "#define {name} {value}"))?;
    let tables = format!("/* The rest describes this function. */\n\n{}\n{c}", definitions.text);
    Ok([&[text.as_str()][..], &SHARED, &[own, &tables]].concat().join("\n"))
}

/// `visit_count` is the number of basic blocks that were instrumented.
pub fn probe(call: &Call<'_>, visit_count: usize) -> anyhow::Result<String> {
    let params = String::from_iter(call.inputs.passed_params().map(|name| format!("&param_{name}, ")));
    let constants =
        [("IS_PROBE", 1), ("VISIT_COUNT", visit_count), ("PARAM_COUNT", call.inputs.passed_params().count())];
    program(call, &constants, include_str!("../../c/probe.c"), |c, _| {
        writeln!(c, "static void *const passed_params[PARAM_COUNT + 1] = {{{params}NULL}};")
    })
}
