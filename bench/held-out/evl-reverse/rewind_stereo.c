/* Plays stereo frames backwards, as mono floats. */
#include <stdint.h>

void kernel(float *restrict mono, const int16_t *restrict frames, long n) {
  for (long i = 0, j = n - 1; i < n; i++, j--)
    mono[i] = (float)(frames[2 * j] + frames[2 * j + 1]) / 65536;
}
