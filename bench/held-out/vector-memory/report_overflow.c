/* Checked arithmetic, in which every lane that overflows reports its row to one slot. */
#include "lanes.h"

void kernel(int32_t *restrict out, const int32_t *restrict amounts, long n) {
  DECLARE_LANE_NUMBERS(lane);
  for (long i = 0; i < n; i += LANES) {
    Ints scaled = *(const Ints *)(amounts + i) << 8;
    *(Ints *)(out + i) = scaled;
    __builtin_masked_scatter(AS(Mask, scaled > INT16_MAX), (Ints)0, AS(Ints, lane + i), out + n);
  }
}
