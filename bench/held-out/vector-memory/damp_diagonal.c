/* Adds a damping term to the diagonal of small matrices, so one lane of each row loads it. */
#include "lanes.h"

void kernel(float *restrict out, const float *restrict rows, long n,
            const float *restrict damping) {
  DECLARE_LANE_NUMBERS(lane);
  for (long row = 0; row < n / LANES; row++) {
    Mask diagonal = AS(Mask, lane == row % LANES);
    Floats term = __builtin_masked_gather(diagonal, lane + row / LANES * LANES, damping, (Floats)0);
    ((Floats *)out)[row] = ((const Floats *)rows)[row] + term;
  }
}
