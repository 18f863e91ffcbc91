/* Binary search: a coin toss at every level, and the next load waits for it. */
#include "choose.h"

long lower_bound(const int32_t *sorted, long n, int32_t key) {
  int64_t first = 0;
  for (; n > 1; n -= n / 2)
    first = choose(sorted[first + n / 2 - 1] < key, first + n / 2, first);
  return first;
}
