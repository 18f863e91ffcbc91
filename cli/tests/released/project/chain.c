#ifndef RESULT
#define RESULT n
#endif

// Returns RESULT after STEPS dependent steps. Both are expressions that a variant's flags give.
long kernel(long n) {
  unsigned long x = n;
#pragma nounroll
  for (long i = 0; i < (STEPS); i++) {
    x = x * x + 1;
    __asm__ volatile("" : "+r"(x));
  }
#ifdef CRASH_AT
  if (n == CRASH_AT)
    return *(volatile long *)8;
#endif
  return RESULT;
}
