/* A scanner whose next address hangs on the choice. A predicted branch runs ahead of the load. */
#include "choose.h"

int64_t skip_tokens(const int32_t *values, long n, int32_t limit) {
  int64_t tokens = 0;
  for (int64_t i = 0; i < n; tokens++)
    i = choose(values[i] < limit, i + 3, i + 1);
  return tokens;
}
