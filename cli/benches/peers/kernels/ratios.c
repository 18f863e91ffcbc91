#include "known.h"

/* Scalar division of floats, bound by the divider's throughput. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  double sum = 0;
#pragma clang loop unroll(disable)
  for (int i = 0; i < WORK * 24; i++)
    sum += values[i] / (values[i + 1] + 1.0);
  *state = (uint64_t)sum;
  return values[0];
}
