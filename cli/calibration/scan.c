#include "known.h"

/* A tight scalar loop, whose speed turns on where it falls in a cache line. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint32_t sum = 0;
#pragma clang loop unroll(disable)
  for (int round = 0; round < WORK; round++) {
    sum = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int i = 0; i < VALUES; i++)
      sum += values[i];
    __asm__ volatile("" : "+r"(sum) : : "memory");
  }
  *state = sum;
  return sum;
}
