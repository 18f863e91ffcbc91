/* One end point of a compressed texture block, by luma. */
#include <stdint.h>

static int luma(const uint8_t *texel) { return texel[0] + 2 * texel[1] + texel[2]; }

void kernel(int32_t *restrict end, const uint8_t (*restrict texels)[4], long n) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (luma(texels[i]) < luma(texels[best]))
      best = i;
  *end = (int32_t)best;
}
