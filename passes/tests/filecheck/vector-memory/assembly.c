// The rules must reach what the vectorizer makes, and survive the backend.
// REQUIRES: llvm-22
// RUN: build() { %clang --target=riscv64-linux-gnu -march=rv64gcv -O2 -S -o - %s "$@"; }
// RUN: build | FileCheck %s --check-prefixes=CHECK,STOCK
// RUN: build -mllvm -payoff-transform=vector-memory \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SIMPLER --implicit-check-not=xei
// RUN: build --target=x86_64-linux-gnu -march=skylake | FileCheck %s --check-prefix=STOCK-AVX2
// RUN: build --target=x86_64-linux-gnu -march=skylake -mllvm -payoff-transform=vector-memory \
// RUN:   | FileCheck %s --check-prefix=SIMPLER-AVX2 --implicit-check-not=vpgather

// CHECK-LABEL: last_positive:
// STOCK: vsse32.v {{.*}}, zero, v0.t
// SIMPLER: vredmaxu
void last_positive(const int *restrict values, int *restrict last, long n) {
  for (long i = 0; i < n; i++)
    if (values[i] > 0)
      *last = values[i];
}

typedef int Data __attribute__((ext_vector_type(4)));
typedef long Index __attribute__((ext_vector_type(4)));
typedef _Bool Mask __attribute__((ext_vector_type(4)));

// STOCK-AVX2: load_window:
// STOCK-AVX2: vpgather
// SIMPLER-AVX2: load_window:
// SIMPLER-AVX2: vpmaskmovd
Data load_window(Mask live, const int *values, long first) {
  return __builtin_masked_gather(live, (Index){0, 1, 2, 3} + first, values);
}

// CHECK-LABEL: store_one:
// STOCK: vsoxei
// SIMPLER: vse32.v {{.*}}, v0.t
void store_one(Data slots, Data values, int *out, long lane) {
  Mask only = __builtin_convertvector((Index){0, 1, 2, 3} == lane, Mask);
  __builtin_masked_scatter(only, slots, values, out);
}
