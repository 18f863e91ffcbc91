/* A scatter to one address. Finding the last active lane may cost more than it saves. */
#include <stdint.h>

void last_match(ELEMENT *restrict last, const ELEMENT *restrict values, const ELEMENT *restrict ids,
                long n) {
#pragma clang loop vectorize(enable)
  for (long i = 0; i < n; i++)
    if (values[i] > 0)
      *last = ids[i];
}
