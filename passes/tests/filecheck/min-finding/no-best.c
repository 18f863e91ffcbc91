// Searches as programs write them: from no best, past skipped entries, and along lists.
// RUN: %clang --target=x86_64-linux-gnu -O2 -S -o /dev/null %s -mllvm -payoff-transform=min-finding \
// RUN:   -mllvm -enable-load-pre=false -Rpass=min-finding -Rpass-missed=min-finding \
// RUN:   -fno-caret-diagnostics 2>&1 | FileCheck %s --implicit-check-not=remark

int from_minus_one(const int *cost, const char *live, int n) {
  int best = -1;
  for (int i = 0; i < n; i++)
    // CHECK: .c:[[@LINE+1]]:{{.*}} remark: carried {{.*}} once the loop has read it
    if (live[i] && (best < 0 || cost[i] < cost[best]))
      best = i;
  return best;
}

long skips_zeros(const float *a, long n, long best) {
  for (long i = 0; i < n; i++)
    // CHECK: .c:[[@LINE+1]]:{{.*}} remark: carried {{.*}} once the loop has read it
    if (a[i] != 0 && a[i] < a[best])
      best = i;
  return best;
}

struct timer {
  struct timer *next;
  long deadline;
  int visits;
};

struct timer *earliest(struct timer *first) {
  struct timer *best = 0;
  for (struct timer *t = first; t; t = t->next) {
    t->visits++;
    // CHECK: .c:[[@LINE+1]]:{{.*}} remark: carried
    if (!best || t->deadline < best->deadline)
      best = t;
  }
  return best;
}

// The list may come round to the best again.
struct timer *earliest_and_postpone(struct timer *t, int n) {
  struct timer *best = t;
  for (; n > 0; n--, t = t->next) {
    // CHECK: .c:[[@LINE+1]]:{{.*}} remark: the elements are in no known array
    if (t->deadline < best->deadline)
      best = t;
    t->deadline += 10;
  }
  return best;
}
