/* Each lit pixel loops over the same four lights, so its gathers have one address. */
#include "lanes.h"

void kernel(float *restrict shade, const float *restrict facing, long n,
            const float *restrict lights) {
  for (long i = 0; i < n; i += LANES) {
    Floats cosine = *(const Floats *)(facing + i), sum = 0;
    Mask lit = AS(Mask, cosine > 0.5f);
    for (long light = 0; light < 4; light++)
      sum += (cosine - 0.125f * (float)light) *
             __builtin_masked_gather(lit, (Index)light, lights, (Floats)0);
    *(Floats *)(shade + i) = sum;
  }
}
