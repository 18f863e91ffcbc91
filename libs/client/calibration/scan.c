#include "known.h"

/* A tight scalar loop, whose speed turns on where it falls in a cache line. It is one flat
   loop, because the cost of an inner loop's exit would not be in proportion to the work. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint32_t sum = 0, mixed = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (int i = 0; i < WORK * 32; i++) {
    sum += values[i];
    mixed ^= values[i] + i;
  }
  *state = sum + (uint64_t)mixed;
  return values[0];
}
