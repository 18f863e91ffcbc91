//! `conditional-promotion` and `min-finding` on what C seldom gives them: unusual types and
//! alignments, and callees that let another thread use the loop's memory.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::choose::one_of;
use crate::differential::{GeneratedLoop, Suite};
use crate::machine::Machine;

/// Unoptimized, because LLVM's own passes also move loads past a callee that synchronizes.
#[test]
fn written_loops() {
    Suite {
        generate,
        extension: "ll",
        prelude: PRELUDE,
        flags: &["-O0"],
        variants: &[
            "conditional-promotion<branch>",
            "conditional-promotion<masked>",
            "conditional-promotion<select>",
            "versioned:conditional-promotion<select>",
            "min-finding",
        ],
        machines: Machine::ALL,
        least_fired: 0.25,
    }
    .run();
}

/// The other thread runs `meddle`, which notes what the cell holds, then changes it and the table.
const PRELUDE: &str = "
@cell = global [128 x i8] zeroinitializer, align 1048576
@table = global [1536 x i8] zeroinitializer, align 128
@copies = global [3072 x i8] zeroinitializer, align 128
@keys = global [12 x i8] zeroinitializer
@trips = global i64 0
@noted = global i64 0

declare void @on_another_thread(ptr) nounwind willreturn memory(inaccessiblemem: readwrite)

define void @note(i8 %byte) nounwind willreturn {
  %old = load i64, ptr @noted
  %scaled = mul i64 %old, 257
  %wide = zext i8 %byte to i64
  %new = add i64 %scaled, %wide
  store i64 %new, ptr @noted
  ret void
}

define void @flip(ptr %p) nounwind willreturn memory(argmem: readwrite) {
  %old = load i8, ptr %p
  %new = xor i8 %old, 1
  store i8 %new, ptr %p
  ret void
}

define void @meddle() {
entry:
  %held = load i8, ptr @cell
  call void @note(i8 %held)
  call void @flip(ptr @cell)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %byte = getelementptr i8, ptr @table, i64 %i
  call void @flip(ptr %byte)
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 1536
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
";

/// The first line is what every lowering takes.
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "i8", "i16", "i32", "i64", "half", "float", "double", "ptr",
    "i24", "i128", "i256", "bfloat", "fp128", "<3 x i8>", "<4 x float>", "<32 x i32>", "[3 x i32]",
];

const CALLS: &[&str] =
    &["", "", "call void @flip(ptr @noted) nosync", "call void @on_another_thread(ptr @meddle)"];

fn generate(rng: &mut ChaCha8Rng, name: &str) -> GeneratedLoop {
    let (element, call) = (one_of(rng, TYPES), one_of(rng, CALLS));
    let cell = format!("ptr @cell{}", one_of(rng, &["", "", ", align 1", ", align 1048576"]));
    let read = format!("%held = load {element}, {cell}\n  store {element} %held, ptr %second");
    let write = format!("%again = load {element}, ptr %at.new\n  store {element} %again, {cell}");
    let access = match rng.random_range(0..3) {
        0 => read,
        1 => write,
        _ => format!("{read}\n  {write}"),
    };
    let limit = one_of(rng, &[20, 128, 230]);
    let kernel = format!(
        "define void @{name}() {{
entry:
  %n = load i64, ptr @trips
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %latch ]
  %at.key = getelementptr i8, ptr @keys, i64 %i
  %key = load i8, ptr %at.key
  %at.new = getelementptr {element}, ptr @table, i64 %i
  %new = load {element}, ptr %at.new
  %at.old = getelementptr {element}, ptr @table, i64 %best
  %old = load {element}, ptr %at.old
  %first = getelementptr [2 x {element}], ptr @copies, i64 %i
  %second = getelementptr {element}, ptr %first, i64 1
  store {element} %old, ptr %first
  %better = trunc i8 %key to i1
  %best.next = select i1 %better, i64 %i, i64 %best
  %taken = icmp ult i8 %key, {limit}
  br i1 %taken, label %access, label %after
access:
  {access}
  br label %after
after:
  %turn = and i8 %key, 6
  %calls = icmp eq i8 %turn, 0
  br i1 %calls, label %call, label %latch
call:
  {call}
  br label %latch
latch:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}}"
    );
    // These bytes make no NaN in any type. The kernel's own thread has a small stack.
    let check = format!(
        "void {name}(void);
extern uint8_t cell[128], table[1536], copies[3072], keys[12];
extern uint64_t trips, noted;
memset(copies, 0, sizeof copies);
noted = 0;
for (int trial = 0; trial < 4; trial++) {{
  trips = (int[]){{1, 3, 8, 12}}[trial];
  for (size_t i = 0; i < sizeof cell; i++) cell[i] = 16 + random_below(32);
  for (size_t i = 0; i < sizeof table; i++) table[i] = 16 + random_below(32);
  for (size_t i = 0; i < sizeof keys; i++) keys[i] = next_random();
  on_another_thread({name});
  observe(cell, sizeof cell);
  observe(copies, sizeof copies);
  observe(&noted, sizeof noted);
}}"
    );
    GeneratedLoop { kernel, check }
}
