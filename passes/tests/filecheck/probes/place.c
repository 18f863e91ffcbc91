// RUN: build() { %clang --target=x86_64-linux-gnu -march=znver3 -O2 -fno-unroll-loops -S -emit-llvm %s "$@"; }
// RUN: promoted() { build -mllvm -payoff-transform=conditional-promotion "$@"; }
// RUN: ids=($(promoted -Rpass-analysis=conditional -o %t.ll 2>&1 | grep -o 'loop L[0-9a-f]*' | cut -c6-))
// RUN: test ${#ids[@]} = 2
// RUN: promoted -mllvm -payoff-probe-loop=${ids[0]} -o - | FileCheck %s --check-prefixes=CHECK,PROMOTED
// RUN: build -mllvm -payoff-probe-loop=${ids[0]} -o - | FileCheck %s
// RUN: promoted -mllvm -payoff-only-loop=${ids[1]} -Rpass=conditional -fno-caret-diagnostics -o %t.ll 2>&1 | FileCheck %s --check-prefix=ONLY
// RUN: (promoted -mllvm -payoff-only-loop=12 -o %t.ll 2>&1 || true) | FileCheck %s --check-prefix=TYPO
// TYPO: invalid loop '12' in -payoff-only-loop; expected an id such as L0123abcd

// The id is the same without line tables. The loop still vectorizes, and its write-back is timed.
// CHECK: asm sideeffect {{.*}}payoff_loop_enter
// PROMOTED: load <8 x i32>
// PROMOTED: llvm.vector.reduce.add
// PROMOTED: store i32
// CHECK-NOT: payoff_loop_enter
// CHECK: asm sideeffect {{.*}}payoff_loop_leave
// CHECK-NOT: payoff_loop_enter
void sums(const int *restrict a, long n, long m, int *restrict first, int *restrict second) {
  for (long i = 0; i < n; i++)
    if (a[i] > 0)
      *first += a[i];
  for (long i = 0; i < m; i++)
    if (a[i] > 1)
      // ONLY-NOT: remark
      // ONLY: :[[@LINE+2]]:{{.*}}accumulated in a register
      // ONLY-NOT: remark
      *second += a[i];
}
