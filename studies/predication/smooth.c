/* A filter of TAPS coefficients, each in a register, with a masked load for each. */
#include <stdint.h>

void smooth(ELEMENT *restrict out, const ELEMENT *restrict in, const ELEMENT *restrict weights,
            long n) {
  for (long i = 0; i < n; i++) {
    ELEMENT sum = 0;
#pragma clang loop unroll(full)
    for (int tap = 0; tap < TAPS; tap++)
      sum += in[i + tap] * weights[tap];
    out[i] = sum;
  }
}
