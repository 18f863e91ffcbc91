// RUN: echo '{"version": 1, "decisions": [{"subject": "conditional-promotion", \
// RUN:   "features_from": "compiler", "arch": "x86_64", "core": "znver3", "evidence": "measured", \
// RUN:   "measured": {"trip_count": {"min": 1, "max": 5000}, "element_type": {"in": ["i32"]}}, \
// RUN:   "rules": [{"id": "rare", "action": "conditional-promotion<select>", \
// RUN:              "when": {"branch_probability": {"max": 0.1}}}, \
// RUN:             {"id": "long", "action": "conditional-promotion<branch>", \
// RUN:              "when": {"trip_count": {"min": 200}}}]}]}' | tr -d '\\' > %t.json
// RUN: gated() { %clang --target=x86_64-linux-gnu -O2 -fno-unroll-loops -mllvm -payoff-policy=%t.json \
// RUN:   -Rpass=conditional -Rpass-missed=conditional -fno-caret-diagnostics %s "$@" 2>&1; }
// RUN: gated -march=znver3 -S -o %t.s | FileCheck %s
// RUN: gated -march=skylake -S -o %t.s | FileCheck %s --check-prefix=STRANGER --implicit-check-not=register
// RUN: gated -mllvm -payoff-core=znver3 -o %t.exe -fuse-ld=lld && %t.exe
// RUN: gated -march=znver3 -S -emit-llvm -o %t.ll && not grep payoff.held %t.ll && opt -passes=verify -disable-output %t.ll
// RUN: sed -i 's/"version": 1/"version": 99/' %t.json
// RUN: (gated -S -o %t.s || true) | FileCheck %s --check-prefix=VERSION
// STRANGER: the policy has nothing for the core 'skylake'
// VERSION: .json: version 99 is not one that this plugin reads

#define SUM(name, type, count, condition)                                                          \
  __attribute__((noinline)) void name(const type *restrict a, long n, type *restrict sum) {        \
    for (long i = 0; i < (count); i++)                                                             \
      if (condition)                                                                               \
        *sum += a[i];                                                                              \
  }

// CHECK: :[[@LINE+2]]:{{.*}}rule long (measured) chose conditional-promotion<branch> (trip count 300
// CHECK-NEXT: accumulated in a register
SUM(long_enough, int, 300, a[i] > 0)
// CHECK-NEXT: :[[@LINE+1]]:{{.*}}no rule of the policy applies (trip count 199
SUM(too_short, int, 199, a[i] > 0)
// CHECK-NEXT: :[[@LINE+1]]:{{.*}}its trip_count was never measured (trip count 5001
SUM(too_long, int, 5001, a[i] > 0)
// CHECK-NEXT: :[[@LINE+1]]:{{.*}}its element_type was never measured
SUM(other_type, short, 300, a[i] > 0)
// CHECK-NEXT: :[[@LINE+2]]:{{.*}}rule rare (measured) chose conditional-promotion<select> (trip count unknown
// CHECK-NEXT: accumulated in a register
SUM(hinted, int, n, __builtin_expect(a[i] > 0, 0))
// CHECK-NEXT: :[[@LINE+2]]:{{.*}}rule long {{.*}} a copy of the loop that runs at trip counts from 200 to 5000
// CHECK-NEXT: accumulated in a register
SUM(versioned, int, n, a[i] > 0)
// CHECK-NEXT: :[[@LINE+1]]:{{.*}}no rule of the policy applies (trip count unknown
SUM(uncountable, int, (a[i] ? i + 1 : 0), a[i] > 5)

void two_loops(const int *restrict a, int *restrict first, int *restrict second) {
  for (long i = 0; i < 100; i++)
    if (a[i] > 0)
      // CHECK-NEXT: :[[@LINE+1]]:{{.*}}no rule of the policy applies
      *first += a[i];
  for (long i = 0; i < 300; i++)
    if (a[i] > 1)
      // CHECK-NEXT: :[[@LINE+2]]:{{.*}}rule long
      // CHECK-NEXT: :[[@LINE+1]]:{{.*}}accumulated in a register
      *second += a[i];
}
// CHECK-NOT: register

int main(void) {
  static int a[5002];
  for (long n = 0, expected = 0; n < 5002; n++) {
    int sum = 0;
    versioned(a, n, &sum);
    if (sum != expected)
      return 1;
    a[n] = n % 7 - 3;
    expected += a[n] > 0 ? a[n] : 0;
  }
}
