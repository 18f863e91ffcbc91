// LICM hoists the invariant step, and nothing after `undo` hoists it again.
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -fno-unroll-loops -S -emit-llvm \
// RUN:   -o - %s | FileCheck %s --check-prefix=STOCK
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -fno-unroll-loops -S -emit-llvm \
// RUN:   -o - %s -mllvm '-payoff-transform=gep-reassociation<undo>' \
// RUN:   | FileCheck %s --check-prefix=UNDO

// STOCK: getelementptr
// STOCK: phi i64
// STOCK: getelementptr
// STOCK-NOT: getelementptr

// UNDO-NOT: getelementptr
// UNDO: phi i64
// UNDO-COUNT-2: getelementptr
long follow(const long *arena, long node, long link) {
  do {
    const long *fields = arena + node;
    node = fields[link];
  } while (node > 0);
  return node;
}
