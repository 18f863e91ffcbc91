/* The steepness of a height map under each unit of a game. */
#include <stdint.h>

void kernel(float *restrict slope, const int32_t *restrict cells, long n,
            const float *restrict map) {
  long pitch = 48 + (long)(map[0] * 32);
  const float *middle = map + pitch, *below = map + 2 * pitch;
  for (long i = 0; i < n; i++) {
    long cell = cells[i];
    float east = middle[cell + 2] - middle[cell], south = below[cell + 1] - map[cell + 1];
    slope[i] = east * east + south * south;
  }
}
