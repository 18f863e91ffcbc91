/* Scales a codec's coefficients by their steps, with rounding and saturation. */
#include <stdint.h>

void kernel(int16_t *restrict out, const int16_t *restrict levels, long n,
            const int16_t *restrict steps) {
  for (long i = 0; i < n; i++) {
    int32_t value = (levels[i] * steps[i] + 8) >> 4;
    out[i] = (int16_t)(value > 2047 ? 2047 : value);
  }
}
