// Up to 22, clang infers that both callees touch only their argument.
// Only one of them is safe to pass.
// RUN: %clang -O2 -S -o /dev/null %s -mllvm -payoff-transform=conditional-promotion \
// RUN:   -Rpass=conditional-promotion -Rpass-missed=conditional-promotion 2>&1 | FileCheck %s

long latest;
int events;

__attribute__((noinline)) void count(int *counter) { ++*counter; }

__attribute__((noinline)) void announce(int *counter) {
  __atomic_fetch_add(counter, 1, __ATOMIC_RELEASE);
}

void counted(const short *restrict samples, long n) {
  for (long i = 0; i < n; i++)
    if (samples[i] < 0) {
      latest = i; // CHECK: .c:[[@LINE]]:{{.*}} kept the value in a register
      count(&events);
    }
}

void announced(const short *restrict samples, long n) {
  for (long i = 0; i < n; i++)
    if (samples[i] < 0) {
      latest = i; // CHECK: .c:[[@LINE]]:{{.* (may synchronize|may access the address)}}
      announce(&events);
    }
}
