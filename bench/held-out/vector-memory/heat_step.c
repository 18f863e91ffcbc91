/* A stencil whose neighbours are gathered under masks that guard the two ends. */
#include "lanes.h"

void kernel(double *restrict next, const double *restrict heat, long n) {
  DECLARE_LANE_NUMBERS(lane);
  for (long i = 0; i < n; i += LANES) {
    Index at = lane + i;
    Doubles here = *(const Doubles *)(heat + i);
    Doubles left = __builtin_masked_gather(AS(Mask, at > 0), at - 1, heat, here);
    Doubles right = __builtin_masked_gather(AS(Mask, at < n - 1), at + 1, heat, here);
    *(Doubles *)(next + i) = here + 0.25 * (left + right - 2 * here);
  }
}
