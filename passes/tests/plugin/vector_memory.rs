//! `vector-memory`: each rule alone on generated IR, and all of them on vectorized C.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::evl_reverse::VECTOR_LENGTHS;
use crate::machine::Machine;
use crate::vector_ir::PRELUDE;
use crate::vector_memory_ir::{self, Vectors};

/// Unoptimized, or LLVM would take most of the chances before a rule got to them.
const EACH_RULE: Suite = Suite {
    generate: |rng, name| vector_memory_ir::generate(rng, name, Vectors::Fixed),
    extension: "ll",
    prelude: PRELUDE,
    flags: &["-O0"],
    variants: &[
        "vector-memory<uniform>",
        "vector-memory<one-lane>",
        "vector-memory<consecutive>",
        "vector-memory<splat-gep>",
        "vector-memory<extract>",
        "vector-memory<demanded>",
        "vector-memory",
    ],
    machines: &[Machine::X86_64],
    least_fired: 0.2,
};

/// Each rule runs on the first of the machines, and the optimized build on all of them.
fn check_each_rule_and_then_optimized(suite: &Suite) {
    Suite { machines: &suite.machines[..1], ..*suite }.run();
    let flags = [suite.flags, &["-O2"]].concat();
    Suite { flags: &flags, variants: &["vector-memory"], least_fired: 0.5, ..*suite }.run();
}

#[test]
fn avx2() {
    check_each_rule_and_then_optimized(&EACH_RULE);
}

#[test]
fn neon() {
    check_each_rule_and_then_optimized(&Suite {
        flags: &["-O0", "-march=armv8-a"],
        machines: &[Machine::Aarch64(128)],
        ..EACH_RULE
    });
}

#[test]
fn sve() {
    check_each_rule_and_then_optimized(&Suite {
        generate: |rng, name| vector_memory_ir::generate(rng, name, Vectors::Scalable),
        machines: &[Machine::Aarch64(256), Machine::Aarch64(512)],
        ..EACH_RULE
    });
}

#[test]
fn rvv() {
    check_each_rule_and_then_optimized(&Suite {
        generate: |rng, name| vector_memory_ir::generate(rng, name, Vectors::Predicated),
        machines: &[Machine::Riscv64(256), Machine::Riscv64(512)],
        ..EACH_RULE
    });
}

/// At 128 bits, SVE has no lanes beyond those that every length has.
#[test]
fn scalable_lanes_at_two_lengths() {
    let sve = Suite {
        generate: |rng, name| vector_memory_ir::generate_scalable(rng, name, Vectors::Scalable),
        variants: &["vector-memory<demanded>", "vector-memory"],
        machines: &[Machine::Aarch64(128), Machine::Aarch64(512)],
        least_fired: 0.5,
        ..EACH_RULE
    };
    sve.run();
    Suite {
        generate: |rng, name| vector_memory_ir::generate_scalable(rng, name, Vectors::Predicated),
        machines: &[Machine::Riscv64(128), Machine::Riscv64(512)],
        ..sve
    }
    .run();
}

/// Only for RISC-V does the vectorizer think gathers cheap enough to leave many of them.
#[test]
fn vectorized_loops() {
    Suite {
        generate: generate_c,
        extension: "c",
        prelude: "#include <stdint.h>\n",
        flags: &["-O2", "-fwrapv"],
        variants: &["vector-memory"],
        machines: VECTOR_LENGTHS,
        least_fired: 0.5,
    }
    .run();
}

fn generate_c(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let element = one_of(rng, &["int8_t", "int16_t", "int32_t", "int64_t", "float"]);
    let counter = one_of(rng, &["int", "long"]);
    let header = if rng.random_bool(0.7) { "i = 0; i < n; i++" } else { "i = n - 1; i >= 0; i--" };
    let statement = one_of(
        rng,
        &[
            "if (keys[i] > limit) out[i] = keys[i] + *cell;",
            "if (keys[i] > limit) *cell = keys[i] + out[i];",
            "if (keys[i] > limit) *cell = 5;",
            "if (keys[i] > limit) out[i] = table[keys[i]] + *cell;",
            "if (i == wanted) out[i] = table[keys[i]];",
            "if (i == wanted && keys[i] > limit) table[keys[i]] = out[i];",
        ],
    );
    let signature = format!(
        "void {name}({element} *restrict out, {element} *restrict table, {element} *restrict cell, \
         const uint8_t *restrict keys, {counter} n, {counter} wanted, int limit)"
    );
    let kernel = format!(
        "{signature} {{
#pragma clang loop vectorize(enable)
  for ({counter} {header})
    {statement}
}}"
    );
    // No key exceeds the highest limit, and then `cell` is null.
    let check = format!(
        "{signature};
for (int round = 0; round < 12; round++) {{
  int n = random_below(round < 8 ? 40 : 400), limit = round % 3 ? random_below(60) : 60;
  {element} *out = guarded(n * sizeof *out, round % 2), *table = guarded(60 * sizeof *table, 1);
  {element} *cell = guarded(sizeof *cell, round % 2);
  uint8_t *keys = guarded(n, round % 2);
  for (int i = 0; i < n; i++)
    keys[i] = random_below(60), out[i] = random_below(60);
  for (int i = 0; i < 60; i++)
    table[i] = random_below(60);
  *cell = 7;
  {name}(out, table, limit < 60 ? cell : 0, keys, n, (int)random_below(n + 4) - 2, limit);
  observe(out, n * sizeof *out);
  observe(table, 60 * sizeof *table);
  observe(cell, sizeof *cell);
  release_buffers();
}}"
    );
    GeneratedLoop { kernel, check }
}
