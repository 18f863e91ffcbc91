// Branches that are all taken half the time differ in how well they are predicted.
// RUN: rm -f %t.branches && %clang -O2 -mllvm -payoff-record-branches=%t.branches %s -o %t.exe && %t.exe
// RUN: features() { %clang -O2 -mllvm -payoff-transform=conditional-promotion -Rpass-analysis=conditional \
// RUN:   -fno-caret-diagnostics -S -o %t.s %s "$@" 2>&1 | sed '/rewritten loop/d'; }
// RUN: features | FileCheck %s --check-prefix=PLAIN --implicit-check-not=guard=
// RUN: cp %t.s %t.plain.s
// RUN: features -mllvm -payoff-branches=%t.branches | FileCheck %s --implicit-check-not=guard=
// The marks steer nothing but a policy.
// RUN: cmp %t.s %t.plain.s

// A second run adds to the file, and an editor's BOM, CRLF and blank rows change nothing.
// RUN: %t.exe && test $(grep -c ':coin#2/2' %t.branches) = 2
// RUN: (printf '\xef\xbb\xbf'; sed 's/$/\r\n \r/' %t.branches) > %t.saved
// RUN: features -mllvm -payoff-branches=%t.saved | FileCheck %s --implicit-check-not=guard=

// A function whose branches have changed takes nothing from the file.
// RUN: features -mllvm -payoff-branches=%t.branches -DEDITED | FileCheck %s --check-prefix=PLAIN --implicit-check-not=guard=

// RUN: printf '1 1 :f#1/1\n5 many :f#1/1\n' > %t.bad
// RUN: (! features -mllvm -payoff-branches=%t.bad) | FileCheck %s --check-prefix=BAD
// BAD: cannot read {{.*}}t.bad: line 2: expected a branch's runs, its misses and its name
// RUN: tr '\n' '\r' < %t.branches > %t.bad
// RUN: (! features -mllvm -payoff-branches=%t.bad) | FileCheck %s --check-prefix=CR
// CR: line 1: a bare CR
// RUN: %clang -O2 -mllvm -payoff-record-branches=%t.absent/file %s -o %t.exe && %t.exe 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: t.absent/file: No such file or directory

#include <stdlib.h>

#ifdef EDITED
#define START if (n == 7) return
#else
#define START
#endif

#define LOOP(name, condition)                                                                      \
  __attribute__((noinline)) void name(const int *restrict a, long n, int *restrict total) {        \
    START;                                                                                         \
    for (long i = 0; i < n; i++)                                                                   \
      if (condition)                                                                               \
        *total += a[i];                                                                            \
  }

// CHECK: :[[@LINE+1]]:{{.*}} guard=unpredictable
LOOP(coin, a[i] > 1)
// CHECK: :[[@LINE+1]]:{{.*}} guard=predictable
LOOP(in_runs, a[i] > 1)
// CHECK: :[[@LINE+1]]:{{.*}} guard=predictable
LOOP(in_turns, a[i] > 1)
// CHECK: :[[@LINE+1]]:{{.*}} form=reduction
LOOP(hardly_run, a[i] > 1)
// CHECK: :[[@LINE+2]]:{{.*}} guard=unpredictable
// PLAIN: :[[@LINE+1]]:{{.*}} guard=unpredictable
LOOP(hinted, __builtin_unpredictable(a[i] > 1))

enum { N = 20000 };
int tosses[N], runs[N], turns[N], total;
volatile long n = N, few = 20;

int main(void) {
  for (int i = 0; i < N; i++) {
    tosses[i] = rand() & 2;
    runs[i] = i / 100 & 2;
    turns[i] = i % 2 * 2;
  }
  coin(tosses, n, &total);
  in_runs(runs, n, &total);
  in_turns(turns, n, &total);
  hardly_run(tosses, few, &total);
}
