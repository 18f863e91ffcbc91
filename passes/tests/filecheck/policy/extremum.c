// A rule for reductions vouches only for those that then vectorize.
// RUN: echo '{"version": 1, "decisions": [{"subject": "conditional-promotion", "features_from": "compiler", \
// RUN:   "arch": "x86_64", "core": "znver3", "evidence": "measured", "measured": {}, "rules": [ \
// RUN:   {"id": "reduction", "action": "conditional-promotion", "when": {"form": {"in": ["reduction"]}}}, \
// RUN:   {"id": "extremum", "action": "conditional-promotion", "when": {"form": {"in": ["extremum"]}}} \
// RUN:   ]}]}' | tr -d '\\' > %t.json
// RUN: %clang --target=x86_64-linux-gnu -march=znver3 -O2 -mllvm -payoff-policy=%t.json -S -o %t.s %s \
// RUN:   -Rpass='conditional|loop-vectorize' -fno-caret-diagnostics 2>&1 | FileCheck %s

#define LOOP(name, type, update)                                                                   \
  void name(const type *restrict a, long n, type limit, type *restrict p) {                        \
    for (long i = 0; i < n; i++)                                                                   \
      if (a[i] < limit) {                                                                          \
        type x = a[i] * 3, old = *p;                                                               \
        *p = update;                                                                               \
      }                                                                                            \
  }

// CHECK: :[[@LINE+2]]:{{.*}}rule reduction
// CHECK: :[[@LINE+1]]:{{.*}}vectorized loop
LOOP(sum, unsigned, old + x)
// CHECK: :[[@LINE+2]]:{{.*}}rule reduction
// CHECK: :[[@LINE+1]]:{{.*}}vectorized loop
LOOP(product, unsigned, (x | 1) * old)
// CHECK: :[[@LINE+2]]:{{.*}}rule reduction
// CHECK: :[[@LINE+1]]:{{.*}}vectorized loop
LOOP(all_bits, unsigned, (x | 1) & old)
// CHECK: :[[@LINE+2]]:{{.*}}rule reduction
// CHECK: :[[@LINE+1]]:{{.*}}vectorized loop
LOOP(any_bits, unsigned, old | x)
// CHECK: :[[@LINE+2]]:{{.*}}rule reduction
// CHECK: :[[@LINE+1]]:{{.*}}vectorized loop
LOOP(parity, unsigned, old ^ x)
// CHECK: :[[@LINE+1]]:{{.*}}rule extremum
LOOP(highest, int, x > old ? x : old)
// CHECK: :[[@LINE+1]]:{{.*}}rule extremum
LOOP(lowest, int, x < old ? x : old)
// CHECK: :[[@LINE+1]]:{{.*}}rule extremum
LOOP(highest_unsigned, unsigned, x > old ? x : old)
// CHECK: :[[@LINE+1]]:{{.*}}rule extremum
LOOP(lowest_unsigned, unsigned, x < old ? x : old)
