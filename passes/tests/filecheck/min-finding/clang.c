// Ordinary C reaches the pass in a form that it rewrites.
// Without load PRE, LLVM 23 leaves these searches to the pass.
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -S -o /dev/null %s \
// RUN:   -mllvm -enable-load-pre=false -mllvm -payoff-transform=min-finding -Rpass=min-finding 2>&1 | FileCheck %s

int int_index(const short *a, int n) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (a[i] < a[best]) // CHECK: .c:[[@LINE]]:{{.*}} carried {{.*}} element type i16
      best = i;
  return best;
}

long backwards_with_offset(const float *a, long n) {
  long best = n;
  for (long i = n; i > 0; i--)
    if (a[i - 1] >= a[best - 1]) // CHECK: .c:[[@LINE]]:{{.*}} carried {{.*}} element type float
      best = i;
  return best;
}
