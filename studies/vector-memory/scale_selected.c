/* The factor is read only under a condition, so it becomes a gather from one address. */
#include <stdint.h>

void scale_selected(ELEMENT *restrict out, const ELEMENT *restrict values,
                    const ELEMENT *restrict factor, long n) {
#pragma clang loop vectorize(enable)
  for (long i = 0; i < n; i++)
    if (values[i] > 0)
      out[i] = values[i] * *factor;
}
