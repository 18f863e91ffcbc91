//! `evl-reverse` on the loops that the vectorizer makes from C.

use std::fmt::Write;

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::llvm::Llvm;
use crate::machine::Machine;

pub const FORMS: &[&str] = &["evl-reverse<strided>", "evl-reverse<splice>", "evl-reverse<cancel>"];

pub const VECTOR_LENGTHS: &[Machine] = &[Machine::Riscv64(128), Machine::Riscv64(1024)];

const SUITE: Suite = Suite {
    generate,
    extension: "c",
    prelude: "#include <stdint.h>\n",
    flags: &["-O2", "-fwrapv", "-ffp-contract=off"],
    variants: FORMS,
    machines: VECTOR_LENGTHS,
    least_fired: 0.25,
};

#[test]
fn vectorized_loops() {
    // An older clang makes no EVL loops, so there every function must keep its machine code.
    Suite { least_fired: if Llvm::chosen().0 < 22 { 0.0 } else { SUITE.least_fired }, ..SUITE }.run();
}

/// These targets have no EVL loops, so every function must keep its machine code.
#[test]
fn other_targets() {
    Suite {
        variants: &FORMS[..1],
        machines: &[Machine::X86_64, Machine::Aarch64(256)],
        least_fired: 0.0,
        ..SUITE
    }
    .run();
}

/// No floats: QEMU 7.2 aborts on the vector conversion from float to integer.
const INPUTS: &[&str] = &["int8_t", "uint8_t", "int16_t", "int32_t", "uint32_t", "int64_t"];
const OUTPUTS: &[&str] = &["int8_t", "int16_t", "int32_t", "int64_t", "float", "double"];

/// The element that the loop is at, or now and then its mirror image.
fn element_of(rng: &mut ChaCha8Rng, array: &str) -> String {
    let index = one_of(rng, &["i", "i", "i", "i", "i", "n - 1 - i"]);
    format!("{array}[{index}]")
}

fn expression(rng: &mut ChaCha8Rng, integer: &str, arrays: &[&str], depth: u32) -> String {
    if depth == 0 {
        let array = one_of(rng, arrays);
        let leaf = match rng.random_range(0..10) {
            0 => "i".to_owned(),
            1 => "k".to_owned(),
            _ => element_of(rng, array),
        };
        return format!("({integer}){leaf}");
    }
    let left = expression(rng, integer, arrays, depth - 1);
    let right_depth = rng.random_range(0..depth);
    let right = expression(rng, integer, arrays, right_depth);
    match rng.random_range(0..8) {
        0 => format!("({left} > {right} ? {left} : {right})"),
        1 => format!("({left} > k ? {right} : 7)"),
        2 => format!("({right} > 0 ? {left} / {right} : {left})"),
        3 => format!("({integer})table[({left} + {right}) & 15]"),
        _ => format!("({left} {} {right})", one_of(rng, &["+", "-", "*", "^"])),
    }
}

fn statement(rng: &mut ChaCha8Rng, integer: &str, output: &str) -> String {
    let depth = rng.random_range(1..3);
    let value = expression(rng, integer, &["a", "b"], depth);
    let target = element_of(rng, output);
    match rng.random_range(0..8) {
        0 => format!("sum += {value};"),
        1 | 2 => format!("if ({} > k) {target} = {value};", element_of(rng, "a")),
        3 | 4 => format!("if (enabled[i]) partial[i] += ({integer})sparse[i] + {value};"),
        5 => format!("{target} = {target} * 3 + {value};"),
        _ => format!("{target} = {value};"),
    }
}

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let (a, b, out) = (one_of(rng, INPUTS), one_of(rng, INPUTS), one_of(rng, OUTPUTS));
    let integer = one_of(rng, &["int16_t", "int32_t", "int32_t", "int64_t"]);
    let counter = one_of(rng, &["int", "long"]);
    let signature = format!(
        "{integer} {name}({out} *restrict out, {out} *restrict other, {integer} *restrict partial, \
         const {a} *restrict a, const {b} *restrict b, const {a} *restrict sparse, \
         const uint8_t *restrict enabled, const int32_t *restrict table, {counter} n, int k)"
    );
    let mut body = statement(rng, integer, "out");
    if rng.random_bool(0.4) {
        write!(body, "\n    {}", statement(rng, integer, "other")).unwrap();
    }
    // Without line numbers, whose directives differ with the function that came before.
    let kernel = format!(
        "__attribute__((nodebug)) {signature} {{
  {integer} sum = 0;
#pragma clang loop vectorize(enable)
  for ({counter} i = n - 1; i >= 0; i--) {{
    {body}
  }}
  return sum;
}}"
    );
    // `sparse` and `partial` end where `enabled` is last true, so a wrong mask meets a guard page.
    let check = format!(
        "{signature};
for (int round = 0; round < 12; round++) {{
  long n = round < 2 ? round : random_below(round < 8 ? 40 : 700), m = random_below(n + 1);
  int end = round % 2;
  {out} *out = guarded(n * sizeof *out, end), *other = guarded(n * sizeof *other, end);
  {integer} *partial = guarded(m * sizeof *partial, end);
  {a} *a = guarded(n * sizeof *a, end), *sparse = guarded(m * sizeof *sparse, end);
  {b} *b = guarded(n * sizeof *b, end);
  uint8_t *enabled = guarded(n, end);
  int32_t *table = guarded(16 * sizeof *table, end);
  for (long i = 0; i < n; i++)
    a[i] = (int)random_below(120) - 20, b[i] = (int)random_below(120) - 20;
  for (long i = 0; i < m; i++)
    sparse[i] = random_below(100), enabled[i] = random_below(3);
  for (int i = 0; i < 16; i++)
    table[i] = random_below(1000);
  {integer} sum = {name}(out, other, partial, a, b, sparse, enabled, table, n, random_below(80));
  observe(&sum, sizeof sum);
  observe(out, n * sizeof *out);
  observe(other, n * sizeof *other);
  observe(partial, m * sizeof *partial);
  release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
