//! Writes the functions by which payoff's harness drives a call.

use std::fmt::{Result, Write};

use payoff_model::param::Value;

use super::types::quoted;
use super::{Call, isa_attribute, program, statements};
use crate::inputs::{Data, Inputs, OtherInputs};
use crate::signature::Kind;

/// A formula's names, as the driver's variables.
fn in_c(formula: &str) -> String {
    let characters: Vec<_> = formula.chars().collect();
    let is_word = |c: &char| c.is_ascii_alphanumeric() || "_.".contains(*c);
    let token = |run: &[char]| {
        let prefix = if run[0].is_ascii_alphabetic() || run[0] == '_' { "param_" } else { "" };
        format!("{prefix}{}", String::from_iter(run))
    };
    characters.chunk_by(|a, b| is_word(a) == is_word(b)).map(token).collect()
}

fn data(
    c: &mut String,
    place: usize,
    Data { low, high, distribution, seed, is_terminated, .. }: &Data,
) -> Result {
    let (low, high, distribution) = (in_c(low), in_c(high), distribution.name().to_uppercase());
    writeln!(
        c,
        "  blocks[{place}].data = (struct data){{{low}, {high}, {distribution}, {seed}, {}}};",
        u8::from(*is_terminated)
    )
}

fn shape_function(c: &mut String, inputs: &Inputs) -> Result {
    writeln!(
        c,
        "\n/* Each block's length and data, given the parameters. */\nHELPER void shape_blocks(void) {{"
    )?;
    for (place, block) in inputs.blocks.iter().enumerate() {
        let length = in_c(block.length.formula().unwrap_or("1"));
        writeln!(c, "  blocks[{place}].count = count_of({length}); /* {} */", block.name)?;
        if block.lead != "0" {
            writeln!(c, "  blocks[{place}].lead = count_of({});", in_c(&block.lead))?;
        }
        block.data.iter().try_for_each(|each| data(c, place, each))?;
    }
    writeln!(c, "}}")
}

fn other_inputs(c: &mut String, inputs: &Inputs, other: &OtherInputs) -> Result {
    for (name, value) in &other.point {
        match value {
            Value::Int(i64::MIN) => writeln!(c, "  param_{name} = INT64_MIN;")?,
            Value::Float(number) => writeln!(c, "  param_{name} = {number:e};")?,
            _ => writeln!(c, "  param_{name} = {value};")?,
        }
    }
    writeln!(c, "  shape_blocks();")?;
    other.data.iter().try_for_each(|(place, each)| data(c, *place, each))?;
    writeln!(
        c,
        "  check_other_inputs({});",
        quoted(&format!(" in an extra call with {}", other.describe(inputs)))
    )
}

fn setup_function(c: &mut String, inputs: &Inputs, withheld: Option<&str>) -> Result {
    writeln!(c, "\nHELPER void check_more(void) {{")?;
    inputs.others.iter().try_for_each(|other| other_inputs(c, inputs, other))?;
    writeln!(c, "}}\n\nvoid payoff_setup(void) {{")?;
    if let Some(reason) = withheld {
        writeln!(c, "  payoff_withhold_verdict({});", quoted(reason))?;
    }
    writeln!(c, "  stack_top = __builtin_frame_address(0);\n  find_globals();\n  check_more();")?;
    for (name, param) in &inputs.params {
        writeln!(
            c,
            "  param_{name} = payoff_{}(\"{name}\");",
            if param.scalar.kind == Kind::Float { "float" } else { "int" }
        )?;
    }
    writeln!(c, "  shape_blocks();\n  prepare_for_calls();\n}}")
}

/// `withheld` is why the cost of a call would mislead, if it would.
pub fn driver(call: &Call<'_>, withheld: Option<&str>) -> anyhow::Result<String> {
    let inputs = call.inputs;
    program(call, &[("IS_PROBE", 0)], include_str!("../../c/driver.c"), |c, definitions| {
        shape_function(c, inputs)?;
        setup_function(c, inputs, withheld)?;
        if call.follows_the_heap() || (0..inputs.blocks.len()).any(|place| inputs.is_restored(place)) {
            writeln!(c, "\nvoid payoff_reset(uint64_t call) {{ restore(call); }}")?;
        }
        let start = |place: usize| {
            let copy = format!(" + (call & (copies - 1)) * blocks[{place}].stride");
            format!("blocks[{place}].copies{}", if inputs.is_restored(place) { &copy } else { "" })
        };
        let (isa, statements) = (isa_attribute(call), statements(definitions, call, &start));
        writeln!(c, "\n{isa}void payoff_run(uint64_t call) {{\n  (void)call;\n{statements}}}")
    })
}
