#include <stddef.h>
#include <stdint.h>

/* A load with no store, in a loop that may vectorize as it stands. */
void apply_gain(const int32_t *restrict values, size_t n, int32_t limit,
                const int32_t *restrict gain, int32_t *restrict out) {
  for (size_t i = 0; i < n; i++)
    out[i] = values[i] < limit ? values[i] * *gain : values[i];
}
