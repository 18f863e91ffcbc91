/* A vector search's distances, as sums of one table entry for each byte of a code. */
#include <stdint.h>

void kernel(float *restrict distances, const uint8_t (*restrict codes)[8], long n,
            const float *restrict tables) {
  long pitch = 256 + (long)(tables[0] * 16);
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long part = 0; part < 8; part++)
      sum += (tables + codes[i][part])[part * pitch];
    distances[i] = sum;
  }
}
