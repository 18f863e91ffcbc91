/* Adds work to the end of whatever program it is linked into: PERCENT of the CPU time that it has
   used, which holds however the machine's speed drifts, and STEPS steps of arithmetic. */
#include <stdint.h>
#include <time.h>

#ifndef PERCENT
#define PERCENT 0
#endif
#ifndef STEPS
#define STEPS 0
#endif

static volatile uint64_t percent = PERCENT, steps = STEPS, result;

static void compute(uint64_t count) {
  uint64_t link = result;
  while (count--)
    link = link * link + 1;
  result = link;
}

static uint64_t used_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

__attribute__((destructor)) static void work(void) {
  for (uint64_t end = used_ns() * (100 + percent) / 100; used_ns() < end;)
    compute(10000);
  compute(steps);
}
