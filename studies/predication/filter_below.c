/* The selection of a query engine, or one side of a quicksort partition. */
#include "choose.h"

int64_t filter_below(int32_t *restrict kept, const int32_t *values, long n, int32_t limit) {
  int64_t count = 0;
  for (long i = 0; i < n; i++) {
    kept[count] = values[i];
    count = choose(values[i] < limit, count + 1, count);
  }
  return count;
}
