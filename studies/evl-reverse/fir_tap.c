/* One output of a convolution: a forward and a backward stream meet in a sum. */
#include <stdint.h>

void fir_tap(ELEMENT *restrict out, const ELEMENT *restrict taps, const ELEMENT *restrict samples,
             long n) {
  int32_t sum = 0;
  for (long i = 0; i < n; i++)
    sum += taps[i] * samples[n - 1 - i];
  *out = sum >> 8;
}
