//! Searches for the best element, over arrays full of ties, NaNs and signed zeros.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::machine::Machine;

#[test]
fn generated_loops_keep_their_outputs() {
    Suite {
        generate,
        extension: "c",
        prelude: "#include <stddef.h>\n#include <stdint.h>\n",
        flags: &["-O2"],
        variants: &["min-finding", "versioned:min-finding"],
        machines: Machine::ALL,
        least_fired: 0.4,
    }
    .run();
}

const ELEMENTS: &[&str] = &["int8_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "float", "double"];
const INDICES: &[&str] = &["uint8_t", "int16_t", "int", "int", "unsigned", "long", "size_t", "size_t"];

/// How index `#` finds its element, and how many elements `n` indices then span.
const LAYOUTS: &[(&str, &str)] = &[
    ("a[#]", "n"),
    ("a[#]", "n"),
    ("a[# + 2]", "n + 2"),
    ("(a + 3)[(long)# - 3]", "n"),
    ("a[(size_t)# * 3 + 1]", "3 * n - 1"),
    ("a[# * stride]", "(n - 1) * stride + 1"),
    ("a[n - 1 - #]", "n"),
];

pub fn comparison(rng: &mut ChaCha8Rng, new: &str, best: &str) -> String {
    let operator = one_of(rng, &["<", "<", "<=", ">", ">", ">=", "!=", "=="]);
    match rng.random_range(0..5) {
        0 => format!("!({new} {operator} {best})"),
        1 => format!("{best} {operator} {new}"),
        2 => format!("__builtin_expect({new} {operator} {best}, 0)"),
        _ => format!("{new} {operator} {best}"),
    }
}

/// The loop's body, and the first value of `best`. Some forms are traps that must be declined.
fn search(rng: &mut ChaCha8Rng, layout: &str) -> (String, &'static str) {
    let at = |index: &str| layout.replace('#', index);
    let better = comparison(rng, &at("i"), &at("best"));
    let other = comparison(rng, &at("i"), &at("second"));
    let body = match rng.random_range(0..14) {
        0 => format!("if ({better}) {{ best = i; out[i] = changes++; }}"),
        1 => format!("if ({better}) best = i; if ({other}) second = i;"),
        2 => format!("if ({better}) {{ second = best; best = i; }} else if ({other}) second = i;"),
        3 => format!("if ({} == 3) break; if ({better}) best = i;", at("i")),
        4 => format!("if ({better}) best = i; if ({} == 3) break;", at("i")),
        5 => format!("if ({better} && i % 3) best = i;"),
        6 => format!("if ({better}) best = i; out[i / 2] = i % 7;"),
        7 => format!("if ({better}) best = i / 2;"),
        8 => return (format!("if (!changes || {better}) {{ best = i; changes++; }}"), "-1"),
        _ => format!("if ({better}) best = i;"),
    };
    (body, one_of(rng, &["0", "n - 1", "start"]))
}

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let (element, index) = (one_of(rng, ELEMENTS), one_of(rng, INDICES));
    // With a wider counter, a narrow best index wraps and no longer names the element just read.
    let counter = if rng.random_bool(0.8) { index } else { "long" };
    let longest = if counter == "uint8_t" { 255 } else { 300 };
    let (layout, span) = one_of(rng, LAYOUTS);
    let (body, first) = search(rng, layout);
    let header = one_of(rng, &["i = 0; i < n; i++", "i = 1; i < n; i++", "i = n; i-- > 0;"]);
    let restrict = rng.random_bool(0.5);
    let qualifier = if restrict { "restrict " } else { "" };
    let signature = format!(
        "uint64_t {name}({element} *{qualifier}a, {counter} n, {index} start, size_t stride, \
         {element} *{qualifier}out)"
    );
    let kernel = format!(
        "{signature} {{
  {index} best = {first}, second = start;
  unsigned changes = 0;
  for ({counter} {header}) {{
    {body}
  }}
  return (uint64_t)best << 32 ^ (uint64_t)second << 16 ^ changes;
}}"
    );

    let value = if ["float", "double"].contains(&element) {
        "random_below(4) ? random_below(range) : \
         (double[]){__builtin_nan(\"\"), -0.0, 0.0, -__builtin_inf()}[random_below(4)]"
    } else {
        "random_below(range) - range / 2"
    };
    let out = if restrict { "scratch" } else { "trial & 1 ? a : scratch" };
    let check = format!(
        "{signature};
for (int trial = 0; trial < 32; trial++) {{
  size_t n = (int[]){{0, 1, 2, 3, 9, 32, 77, {longest}}}[trial / 4], stride = 1 + random_below(3);
  size_t count = n ? {span} : 0, bytes = count * sizeof({element});
  uint64_t range = trial & 2 ? 5 : 1000;
  {element} *a = guarded(bytes, random_below(2)), *scratch = guarded(bytes, 1);
  for (size_t i = 0; i < count; i++) a[i] = {value};
  uint64_t found = {name}(a, n, n ? random_below(n) : 0, stride, {out});
  observe(&found, sizeof found);
  observe(a, bytes);
  observe(scratch, bytes);
  release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
