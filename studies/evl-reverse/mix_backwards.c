/* Mixes STREAMS rows, each with its own reverse and its own register. */
#include <stdint.h>

void mix_backwards(ELEMENT *restrict out, const ELEMENT *restrict rows,
                   const ELEMENT *restrict gains, long n) {
  for (long i = n - 1; i >= 0; i--) {
    ELEMENT sum = 0;
#pragma clang loop unroll(full)
    for (long row = 0; row < STREAMS; row++)
      sum += rows[row * n + i] * gains[row];
    out[i] = sum;
  }
}
