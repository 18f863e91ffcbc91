#include "known.h"

/* Vector arithmetic on floats, bound by throughput. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  int32_t sum = 0;
#pragma clang loop unroll(disable)
  for (int i = 0; i < WORK * 32; i++) {
    float x = (float)(int32_t)(values[i] % 16);
    sum += (int32_t)(((((x * 0.5f + 1.5f) * x + 2.5f) * x + 3.5f) * x + 4.5f) * x / 64);
  }
  *state = (uint64_t)sum;
  return values[0];
}
