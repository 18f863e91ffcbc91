// RUN: build() { %clang --target=x86_64-linux-gnu -march=znver3 -O2 -gline-tables-only -S %s "$@" 2>&1; }
// RUN: always() { build -mllvm '-payoff-transform=conditional-promotion<select>' "$@"; }
// RUN: always -Rpass-analysis=conditional -Rpass=conditional -fno-caret-diagnostics -o %t.reported.s | grep -v features: | FileCheck %s
// RUN: always -o %t.s && cmp %t.s %t.reported.s
// RUN: echo '{"version": 1, "decisions": [{"subject": "conditional-promotion", \
// RUN:   "features_from": "compiler", "arch": "x86_64", "core": "znver3", "evidence": "measured", "measured": {}, \
// RUN:   "rules": [{"id": "wide", "action": "conditional-promotion", \
// RUN:              "when": {"vectorizes": {"in": ["afterwards"]}}}]}]}' | tr -d '\\' > %t.json
// RUN: build -mllvm -payoff-policy=%t.json -Rpass=conditional -fno-caret-diagnostics -o %t.s | FileCheck %s --check-prefix=GATED

// The rehearsal makes no remark of its own.
// CHECK: accumulated in a register
// CHECK-NEXT: :[[@LINE+5]]:3: {{.*}}rewritten loop L{{[0-9a-f]+}} {{.*}} vectorizes=afterwards cost_ratio=0.{{[0-9]+}} branches_removed=1
// GATED: :[[@LINE+6]]:{{.*}}rule wide
// GATED-NEXT: accumulated in a register
// GATED-NOT: remark
void sum(const int *restrict a, long n, int *restrict total) {
  for (long i = 0; i < n; i++)
    if (a[i] > 0)
      *total += a[i];
}

// CHECK-NEXT: kept the value in a register
// CHECK-NEXT: vectorizes=never cost_ratio={{[1-9]}}.{{[0-9]+}} branches_removed=1
void hash(const unsigned *restrict a, long n, unsigned *restrict state) {
  for (long i = 0; i < n; i++)
    if (a[i] & 1)
      *state = *state * 33 ^ a[i];
}

// CHECK-NEXT: kept the value in a register
// CHECK-NEXT: vectorizes=never {{.*}} branches_removed=0
// CHECK-NOT: remark
void append(const int *restrict a, long n, int *restrict out, long *restrict count) {
  for (long i = 0; i < n; i++)
    if (a[i] > 0)
      out[(*count)++] = a[i];
}
