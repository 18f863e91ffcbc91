/* The choice is cheap, and only the sum waits for it. */
#include "choose.h"

int64_t sum_below(const int32_t *values, long n, int32_t limit) {
  int64_t sum = 0;
#pragma clang loop vectorize(disable) interleave(disable)
  for (long i = 0; i < n; i++)
    sum = choose(values[i] < limit, sum + values[i], sum);
  return sum;
}
