// GVN rewrites a plain search before the pass sees it, and the remark says so.
// REQUIRES: llvm-23
// RUN: %clang --target=x86_64-linux-gnu -O2 -S -o /dev/null %s -mllvm -payoff-transform=min-finding \
// RUN:   -Rpass=min-finding -Rpass-missed=min-finding -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark

long reloads(const float *a, long n) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (a[i] < a[best]) // CHECK: .c:[[@LINE]]:{{.*}} remark: LLVM already carries the best element
      best = i;
  return best;
}

long carries_it_in_the_source(const int *a, long n) {
  long best = 0;
  int least = a[0];
  for (long i = 1; i < n; i++)
    if (a[i] < least)
      best = i, least = a[i];
  return best;
}
