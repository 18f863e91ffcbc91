// A refusal gives its true reason: this loop writes nothing.
// Without load PRE, LLVM 23 leaves these searches to the pass.
// RUN: %clang --target=x86_64-linux-gnu -O2 -S -o /dev/null %s -mllvm -payoff-transform=min-finding \
// RUN:   -mllvm -enable-load-pre=false -Rpass-missed=min-finding 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='may write'

typedef int Row __attribute__((ext_vector_type(64)));

long lightest_row(const Row *rows, long n) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (__builtin_reduce_add(rows[i] - rows[best]) < 0) // CHECK: .c:[[@LINE]]:{{.*}} cannot be kept
      best = i;
  return best;
}
