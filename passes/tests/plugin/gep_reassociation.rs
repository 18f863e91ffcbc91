//! Loops that reach a table in several steps. A signed step may go backwards, so that the swapped
//! order passes through an address outside the table.

use rand::Rng;
use rand::seq::SliceRandom;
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
        flags: &["-O2", "-fno-strict-aliasing"],
        // LICM has taken most of the forward pass's chances, and `undo` gives them back.
        variants: &["gep-reassociation<undo>", "gep-reassociation<undo> gep-reassociation"],
        machines: Machine::ALL,
        least_fired: 0.4,
    }
    .run();
}

const ELEMENTS: &[&str] = &["uint8_t", "uint16_t", "uint32_t", "uint64_t"];
const INDICES: &[&str] = &["int8_t", "uint8_t", "int16_t", "int", "unsigned", "long", "size_t"];

/// Moves `p` by `index` units of one, two or three elements, through different source types.
fn step(rng: &mut ChaCha8Rng, element: &str, index: &str) -> (String, usize) {
    match rng.random_range(0..4) {
        0 => (format!("p = (({element} (*)[3])p)[{index}];"), 3),
        1 => (format!("p = &((struct {{ {element} x, y; }} *)p)[{index}].x;"), 2),
        _ => (format!("p += {index};"), 1),
    }
}

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let (element, index, shift) = (one_of(rng, ELEMENTS), one_of(rng, INDICES), one_of(rng, INDICES));
    let varying = one_of(rng, &["indices[i]", "indices[i]", "indices[i] + (sum & 1)", "indices[n - 1 - i]"]);
    let (first, first_unit) = step(rng, element, varying);
    let (second, second_unit) = step(rng, element, "shift");
    let mut steps = vec![first, second];
    if rng.random_bool(0.4) {
        steps.push(one_of(rng, &["p += 2;", "p += round;", "p += i & 1;"]).to_owned());
    }
    // Going backwards is only defined after going forwards.
    let backwards = !shift.starts_with(['u', 's']) && rng.random_bool(0.6);
    if !backwards {
        steps.shuffle(rng);
    }
    let steps = steps.join(" ");
    let access = one_of(
        rng,
        &[
            "sum += *p;",
            "*p += i;",
            "if (indices[i] & 1) *p = sum++;",
            "if (*p % 16 == 0) break; sum ^= *p;",
            "sum = sum * 3 + (p - table);",
            "sum += p < table + 60;",
        ],
    );
    let rounds = one_of(rng, &["1", "rounds"]);
    let signature = format!(
        "uint64_t {name}({element} *table, const {index} *indices, long n, {shift} shift, int rounds)"
    );
    let kernel = format!(
        "{signature} {{
  uint64_t sum = 0;
  for (int round = 0; round < {rounds}; round++)
    for (long i = 0; i < n; i++) {{
      {element} *p = table;
      {steps}
      {access}
    }}
  return sum;
}}"
    );

    let sign = if backwards { "-" } else { "" };
    let check = format!(
        "{signature};
for (int trial = 0; trial < 16; trial++) {{
  long n = (int[]){{0, 1, 2, 5, 8, 17, 64, 99}}[trial / 2];
  size_t count = 64 * {first_unit} + 8 * {second_unit} + 3;
  {element} *table = guarded(count * sizeof *table, trial & 1);
  {index} *indices = guarded(n * sizeof *indices, trial & 1);
  for (size_t i = 0; i < count; i++) table[i] = next_random();
  for (long i = 0; i < n; i++) indices[i] = 24 + random_below(40);
  uint64_t sum = {name}(table, indices, n, {sign}(long)random_below(9), 1 + random_below(3));
  observe(&sum, sizeof sum);
  observe(table, count * sizeof *table);
  release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
