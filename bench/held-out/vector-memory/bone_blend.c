/* A vertex has eight slots for bones, some empty, and a distant model uses only the first three. */
#include "lanes.h"

void kernel(float *restrict height, const int32_t *restrict bones, long n,
            const float *restrict poses) {
  for (long vertex = 0; vertex < n / LANES; vertex++) {
    Index bone = AS(Index, ((const Ints *)bones)[vertex]);
    Floats pose = __builtin_masked_gather(AS(Mask, bone < 128), bone, poses, (Floats)0);
    height[vertex] = 0.5f * pose[0] + 0.3f * pose[1] + 0.2f * pose[2];
  }
}
