/* Turns a series into differences with the sign in the lowest bit, ready for packing. */
#include <stdint.h>

void kernel(uint32_t *restrict out, const int32_t *restrict series, long n) {
  for (long i = 1; i < n; i++) {
    int32_t delta = series[i] - series[i - 1];
    out[i] = (uint32_t)delta << 1 ^ (uint32_t)(delta >> 31);
  }
}
