/* Writes the fragments that pass a depth test, by a scatter to consecutive addresses. */
#include "lanes.h"

void kernel(float *restrict colour, const float *restrict depth, long n) {
  DECLARE_LANE_NUMBERS(lane);
  for (long i = 0; i < n; i += LANES) {
    Floats z = *(const Floats *)(depth + i);
    /* Clang 22 scales a scatter's indices by their own size, so that must be the data's. */
    __builtin_masked_scatter(AS(Mask, z > 0.5f), AS(Ints, lane), 1 - z * z, colour + i);
  }
}
