// A search says which of equal elements it keeps, however its comparison is spelled.
// Without load PRE, LLVM 23 leaves these searches to the pass.
// RUN: %clang --target=x86_64-linux-gnu -O2 -mllvm -payoff-transform=min-finding -S -o %t.s %s \
// RUN:   -mllvm -enable-load-pre=false -Rpass-analysis=min-finding -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s

#define SEARCH(name, type, choice)                                                                 \
  long name(const type *a, long n) {                                                               \
    long best = 0;                                                                                 \
    for (long i = 1; i < n; i++)                                                                   \
      best = choice;                                                                               \
    return best;                                                                                   \
  }

// CHECK: :[[@LINE+1]]:{{.*}} ties=first
SEARCH(below, int, a[i] < a[best] ? i : best)
// CHECK: :[[@LINE+1]]:{{.*}} ties=last
SEARCH(at_least, unsigned, a[i] >= a[best] ? i : best)
// CHECK: :[[@LINE+1]]:{{.*}} ties=last
SEARCH(unless_above, long, a[i] > a[best] ? best : i)
// CHECK: :[[@LINE+1]]:{{.*}} ties=first
SEARCH(unless_at_least, float, a[i] >= a[best] ? best : i)
// CHECK: :[[@LINE+1]]:{{.*}} ties=last
SEARCH(at_most, float, a[i] <= a[best] ? i : best)
