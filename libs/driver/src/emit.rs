//! Writes the C driver for a function.

use std::fmt::{Result, Write};

use super::inputs::{Access, Array, Inputs};
use super::signature::{Kind, Returns, Scalar, Shape, Signature};
use crate::settings::Distribution;

const PRELUDE: &str = r"#include <payoff.h>
#include <string.h>

/* From 0 up to 1. */
static inline double uniform(void) { return (double)(payoff_random() >> 11) / 0x1p53; }
static inline double real(double share, double low, double high) { return low + share * (high - low); }
static inline int64_t whole(double share, double low, double high) {
  return (int64_t)low + (int64_t)(share * (high - low + 1));
}
static inline size_t whole_lines(size_t bytes) { return (bytes + 63) / 64 * 64; }
";

/// Builds put their data in different places, so no two such addresses can be compared.
const REFUSE_POINTER: &str = r#"
#include <stdio.h>
#include <stdlib.h>

__attribute__((cold, noinline, noreturn)) static void refuse_pointer(void) {
  fputs("it returned a pointer outside its arguments, which cannot be compared between builds; "
        "use --save, and have the driver keep what it points to\n", stderr);
  exit(1);
}
"#;

fn c_type(Scalar { kind, bytes }: Scalar) -> String {
    match (kind, bytes) {
        (Kind::Float, 4) => "float".into(),
        (Kind::Float, _) => "double".into(),
        (Kind::Character, _) => "char".into(),
        (Kind::Flag, 1) => "_Bool".into(),
        (Kind::Unsigned, _) => format!("uint{}_t", bytes * 8),
        (Kind::Signed | Kind::Flag, _) => format!("int{}_t", bytes * 8),
    }
}

fn output_type(scalar: Scalar) -> String {
    format!("PAYOFF_{}{}", if scalar.kind == Kind::Float { 'F' } else { 'I' }, scalar.bytes * 8)
}

/// A formula's names, as the driver's variables.
fn in_c(formula: &str) -> String {
    let characters: Vec<_> = formula.chars().collect();
    let is_word = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let token = |run: &[char]| {
        let prefix = if is_word(&run[0]) && !run[0].is_ascii_digit() { "param_" } else { "" };
        format!("{prefix}{}", String::from_iter(run))
    };
    characters.chunk_by(|a, b| is_word(a) == is_word(b)).map(token).collect()
}

fn fill_function(c: &mut String, name: &str, array: &Array) -> Result {
    let share = match array.distribution {
        Distribution::Uniform => "uniform()".to_owned(),
        Distribution::Ascending => format!("(i + uniform()) / count_{name}"),
        Distribution::Descending => format!("(count_{name} - 1 - i + uniform()) / count_{name}"),
        Distribution::Sparse => "payoff_random() % 16 ? 0 : uniform()".to_owned(),
    };
    writeln!(c, "\nstatic void fill_{name}(char *data) {{")?;
    writeln!(c, "  for (size_t i = 0; i < count_{name}; i++, data += {}) {{", array.element.bytes)?;
    for &(offset, scalar) in &array.element.fields {
        let range = if scalar.kind == Kind::Flag {
            "0, 1".into()
        } else {
            format!("{}, {}", in_c(&array.low), in_c(&array.high))
        };
        let (draw, field) = (if scalar.kind == Kind::Float { "real" } else { "whole" }, c_type(scalar));
        writeln!(
            c,
            "    memcpy(data + {offset}, &({field}){{{draw}({share}, {range})}}, {});",
            scalar.bytes
        )?;
    }
    writeln!(c, "  }}")?;
    if array.is_string {
        writeln!(c, "  if (count_{name})\n    data[-1] = 0;")?;
    }
    writeln!(c, "}}")
}

fn allocation(Array { element, access, .. }: &Array, bytes: &str) -> String {
    let first = element.fields[0].1;
    if *access == Access::Read {
        format!("payoff_input({bytes})")
    } else if element.fields.iter().all(|(_, scalar)| output_type(*scalar) == output_type(first)) {
        format!("payoff_output({}, {bytes} / {})", output_type(first), first.bytes)
    } else {
        format!("payoff_output(PAYOFF_I8, {bytes})")
    }
}

fn bytes(name: &str, array: &Array) -> String {
    format!("count_{name} * {}", array.element.bytes)
}

/// The arrays that each call must find as new. They come in several copies, so that short calls are timed together.
fn consumed(inputs: &Inputs) -> impl Iterator<Item = (&String, &Array)> {
    inputs.arrays.iter().filter(|(_, array)| inputs.is_consumed(array))
}

fn allocations(c: &mut String, inputs: &Inputs) -> Result {
    let strides = Vec::from_iter(consumed(inputs).map(|(name, _)| format!("stride_{name}")));
    for (name, array) in consumed(inputs) {
        writeln!(c, "  stride_{name} = whole_lines({});", bytes(name, array))?;
    }
    if !strides.is_empty() {
        writeln!(c, "  /* As many as stay in the first-level cache. */")?;
        writeln!(c, "  while (copies > 1 && copies * ({}) > 16384)\n    copies /= 2;", strides.join(" + "))?;
        writeln!(c, "  payoff_reset_every(copies);")?;
    }
    for (name, array) in &inputs.arrays {
        if !inputs.is_consumed(array) {
            writeln!(c, "  fill_{name}(arg_{name} = {});", allocation(array, &bytes(name, array)))?;
            continue;
        }
        writeln!(c, "  copies_{name} = {};", allocation(array, &format!("copies * stride_{name}")))?;
        if !inputs.fresh {
            writeln!(c, "  fill_{name}(first_{name} = payoff_input(stride_{name}));")?;
        }
    }
    Ok(())
}

fn reset_function(c: &mut String, inputs: &Inputs) -> Result {
    writeln!(c, "\nvoid payoff_reset(uint64_t call) {{\n  (void)call;")?;
    for (name, _) in consumed(inputs) {
        let copy = format!("copies_{name} + copy * stride_{name}");
        writeln!(c, "  for (size_t copy = 0; copy < copies; copy++)")?;
        if inputs.fresh {
            writeln!(c, "    fill_{name}({copy});")?;
        } else {
            writeln!(c, "    memcpy({copy}, first_{name}, stride_{name});")?;
        }
    }
    writeln!(c, "}}")
}

fn declarations(c: &mut String, signature: &Signature, inputs: &Inputs) -> Result {
    let types = signature.parameters.iter().map(|(_, shape)| match shape {
        Shape::Value(scalar) => c_type(*scalar),
        _ => "void *".to_owned(),
    });
    let types =
        Some(Vec::from_iter(types).join(", ")).filter(|list| !list.is_empty()).unwrap_or("void".into());
    let (returned, kept) = match signature.returns {
        Returns::Nothing => ("void".to_owned(), None),
        Returns::Value(scalar) => (c_type(scalar), Some(c_type(scalar))),
        Returns::Pointer => ("char *".to_owned(), Some("int64_t".to_owned())),
    };
    writeln!(c, "\n{returned} payoff_subject({types}) __asm__({:?});\n", signature.symbol)?;
    for (name, axis) in &inputs.params {
        let is_float = matches!(axis.first_values()[0], payoff_model::param::Value::Float(_));
        writeln!(c, "static {} param_{name};", if is_float { "double" } else { "int64_t" })?;
    }
    for (name, shape) in &signature.parameters {
        match shape {
            Shape::Value(scalar) => writeln!(c, "static {} arg_{name};", c_type(*scalar))?,
            Shape::ByReference(scalar) => writeln!(c, "static {} *arg_{name};", c_type(*scalar))?,
            Shape::Array { .. } if inputs.ends.contains_key(name) => {}
            Shape::Array { .. } => writeln!(c, "static char *arg_{name};\nstatic size_t count_{name};")?,
        }
    }
    kept.map_or(Ok(()), |kept| writeln!(c, "static {kept} *result;"))
}

fn run_function(c: &mut String, signature: &Signature, inputs: &Inputs, call: &str) -> Result {
    writeln!(c, "\nvoid payoff_run(uint64_t call) {{\n  (void)call;")?;
    for (name, _) in consumed(inputs) {
        writeln!(c, "  arg_{name} = copies_{name} + (call & (copies - 1)) * stride_{name};")?;
    }
    // Fortran may overwrite a scalar.
    for (name, _) in signature.parameters.iter().filter(|(_, shape)| matches!(shape, Shape::ByReference(_))) {
        writeln!(c, "  *arg_{name} = param_{name};")?;
    }
    match signature.returns {
        Returns::Nothing => writeln!(c, "  {call};")?,
        Returns::Value(_) => writeln!(c, "  *result = {call};")?,
        Returns::Pointer => {
            writeln!(
                c,
                "  /* Addresses differ between runs, so a pointer is kept as an offset and an array's number. */"
            )?;
            writeln!(c, "  uintptr_t found = (uintptr_t){call};")?;
            writeln!(c, "  if (!found)\n    result[0] = result[1] = -1;")?;
            for (number, (name, array)) in inputs.arrays.iter().enumerate() {
                let offset = format!("found - (uintptr_t)arg_{name}");
                writeln!(c, "  else if ({offset} <= {})", bytes(name, array))?;
                writeln!(c, "    result[0] = {offset}, result[1] = {number};")?;
            }
            writeln!(c, "  else\n    refuse_pointer();")?;
        }
    }
    writeln!(c, "}}")
}

fn setup_function(c: &mut String, signature: &Signature, inputs: &Inputs, call: &str) -> Result {
    writeln!(c, "\nvoid payoff_setup(void) {{")?;
    for (name, axis) in &inputs.params {
        let is_float = matches!(axis.first_values()[0], payoff_model::param::Value::Float(_));
        writeln!(c, "  param_{name} = payoff_{}(\"{name}\");", if is_float { "float" } else { "int" })?;
    }
    match signature.returns {
        Returns::Nothing => {}
        Returns::Value(scalar) => writeln!(c, "  result = payoff_output({}, 1);", output_type(scalar))?,
        Returns::Pointer => writeln!(c, "  result = payoff_output(PAYOFF_I64, 2);")?,
    }
    for (name, shape) in &signature.parameters {
        match shape {
            Shape::Value(_) => writeln!(c, "  arg_{name} = param_{name};")?,
            Shape::ByReference(scalar) => {
                writeln!(c, "  arg_{name} = payoff_output({}, 1);", output_type(*scalar))?;
            }
            Shape::Array { .. } if inputs.ends.contains_key(name) => {}
            Shape::Array { .. } => writeln!(c, "  count_{name} = {};", in_c(&inputs.arrays[name].length))?,
        }
    }
    if !inputs.arrays.is_empty() {
        writeln!(c, "  /* One call beside a guard page at each end shows whether the lengths are right. */")?;
        writeln!(c, "  for (int side = PAYOFF_FENCE_AFTER; side <= PAYOFF_FENCE_BEFORE; side++) {{")?;
        for (name, array) in &inputs.arrays {
            let size = array.element.bytes;
            writeln!(
                c,
                "    fill_{name}(arg_{name} = payoff_fenced(\"{name}\", {size}, count_{name}, side));"
            )?;
        }
        for (name, _) in
            signature.parameters.iter().filter(|(_, shape)| matches!(shape, Shape::ByReference(_)))
        {
            writeln!(c, "    *arg_{name} = param_{name};")?;
        }
        writeln!(c, "    {call};\n  }}")?;
    }
    allocations(c, inputs)?;
    writeln!(c, "}}")
}

pub fn write(c: &mut String, signature: &Signature, inputs: &Inputs) -> Result {
    c.push_str(PRELUDE);
    if signature.returns == Returns::Pointer {
        c.push_str(REFUSE_POINTER);
    }
    declarations(c, signature, inputs)?;
    let has_reset = consumed(inputs).next().is_some();
    if has_reset {
        writeln!(c, "static size_t copies = 64;")?;
    }
    for (name, _) in consumed(inputs) {
        let first = if inputs.fresh { String::new() } else { format!(", *first_{name}") };
        writeln!(c, "static char *copies_{name}{first};\nstatic size_t stride_{name};")?;
    }
    inputs.arrays.iter().try_for_each(|(name, array)| fill_function(c, name, array))?;
    let argument = |name: &String| match inputs.ends.get(name) {
        Some(array) => format!("arg_{array} + count_{array} * {}", inputs.arrays[array].element.bytes),
        None => format!("arg_{name}"),
    };
    let arguments: Vec<_> = signature.parameters.iter().map(|(name, _)| argument(name)).collect();
    let call = format!("payoff_subject({})", arguments.join(", "));
    setup_function(c, signature, inputs, &call)?;
    if has_reset {
        reset_function(c, inputs)?;
    }
    run_function(c, signature, inputs, &call)
}
