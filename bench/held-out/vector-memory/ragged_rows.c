/* Sums rows of different lengths, each by one gather whose mask covers a prefix of the lanes. */
#include "lanes.h"

void kernel(float *restrict sums, const int32_t *restrict lengths, long n,
            const float *restrict cells) {
  DECLARE_LANE_NUMBERS(lane);
  long start = 0;
  for (long row = 0; row < n; row++) {
    long length = 1 + lengths[row] / 2;
    Floats v = __builtin_masked_gather(AS(Mask, lane < length), lane + start, cells, (Floats)0);
    sums[row] = ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
    start += length;
  }
}
