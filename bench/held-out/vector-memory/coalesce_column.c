/* Replaces a narrow column's nulls from a second column. AVX2 cannot mask such a load. */
#include "lanes.h"

void kernel(int16_t *restrict out, const int16_t *restrict column, long n,
            const int16_t *restrict fallback) {
  DECLARE_LANE_NUMBERS(lane);
  for (long i = 0; i < n; i += LANES) {
    Shorts value = *(const Shorts *)(column + i);
    *(Shorts *)(out + i) =
        __builtin_masked_gather(AS(Mask, value >= 128), lane + i, fallback, value);
  }
}
