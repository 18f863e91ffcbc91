// Ordinary C reaches the pass in a form that it promotes, and the reductions then vectorize.
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -S -emit-llvm -o - %s \
// RUN:   -mllvm -payoff-transform=conditional-promotion | FileCheck %s
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -S -emit-llvm -o - %s \
// RUN:   | not grep vector.reduce.add

// CHECK-LABEL: @through_pointer(
// CHECK: @llvm.vector.reduce.add
void through_pointer(const int *restrict values, long n, int limit, int *restrict total) {
  for (long i = 0; i < n; i++)
    if (values[i] < limit)
      *total += values[i];
}

long total;

// CHECK-LABEL: @into_global(
// CHECK: @llvm.vector.reduce.add
void into_global(const int *values, long n, int limit) {
  for (long i = 0; i < n; i++)
    if (values[i] < limit)
      total += values[i];
}

// CHECK-LABEL: @two_addresses(
// CHECK-DAG: @llvm.vector.reduce.add
// CHECK-DAG: @llvm.vector.reduce.xor
void two_addresses(const int *restrict values, long n, int limit, int *restrict results) {
  for (long i = 0; i < n; i++)
    if (values[i] < limit) {
      results[0]++;
      results[1] ^= values[i];
    }
}
