// A loop of plain stores says what kind of value it stores.
// RUN: echo '{"version": 1, "decisions": [{"subject": "conditional-promotion", "features_from": "compiler", \
// RUN:   "arch": "x86_64", "core": "znver3", "evidence": "measured", "measured": {}, "rules": [ \
// RUN:   {"id": "data", "action": "conditional-promotion", "when": {"stored": {"in": ["data"]}}}, \
// RUN:   {"id": "constant", "action": "conditional-promotion", "when": {"stored": {"in": ["constant"]}}}, \
// RUN:   {"id": "counter", "action": "conditional-promotion", "when": {"stored": {"in": ["counter"]}}} \
// RUN:   ]}]}' | tr -d '\\' > %t.json
// RUN: %clang --target=x86_64-linux-gnu -march=znver3 -O2 -mllvm -payoff-policy=%t.json -S -o %t.s %s \
// RUN:   -Rpass=conditional -Rpass-missed=conditional -fno-caret-diagnostics 2>&1 | FileCheck %s

#define LOOP(name, body)                                                                           \
  void name(const int *restrict a, int n, int k, int *restrict p, float *restrict f) {             \
    for (int i = 0; i < n; i++)                                                                    \
      if (a[i] > 0) {                                                                              \
        body;                                                                                      \
      }                                                                                            \
  }

// CHECK: :[[@LINE+1]]:{{.*}}rule counter
LOOP(position, *p = 2 * i + k)
// CHECK: :[[@LINE+1]]:{{.*}}rule constant
LOOP(constant, *f = 1.5f)
// CHECK: :[[@LINE+1]]:{{.*}}rule data
LOOP(element, *p = a[i] + i)
// CHECK: :[[@LINE+1]]:{{.*}}rule data
LOOP(converted, *f = a[i])
// CHECK: :[[@LINE+1]]:{{.*}}rule data
LOOP(both, p[0] = i; p[1] = a[i])
// CHECK: :[[@LINE+1]]:{{.*}}no rule of the policy applies
LOOP(mixed, p[0] = i; p[1] += a[i])
