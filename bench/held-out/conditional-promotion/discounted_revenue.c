/* A query's aggregate over three columns, under a predicate on two of them. */
#include <stdint.h>

void kernel(uint64_t *restrict revenue, const int16_t *restrict columns, long n) {
  const int16_t *day = columns, *discount = columns + n, *price = columns + 2 * n;
  for (long i = 0; i < n; i++)
    if (day[i] >= 128 && discount[i] > 20)
      *revenue += (uint64_t)price[i] * discount[i];
}
