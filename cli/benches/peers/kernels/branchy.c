#include "known.h"

/* A branch on a random bit that never repeats, so half of the steps are mispredicted. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint64_t random = *state;
#pragma clang loop unroll(disable)
  for (int step = 0; step < WORK * 4; step++) {
    random = random * 6364136223846793005u + 1442695040888963407u;
    if (random >> 63)
      __asm__ volatile("nop");
  }
  *state = random;
  return values[0];
}
