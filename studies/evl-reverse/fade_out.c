/* Scales samples by their position, so one operand exists only in loop order. */
#include <stdint.h>

void fade_out(ELEMENT *restrict out, const ELEMENT *restrict in, long n) {
  for (int i = n - 1; i >= 0; i--)
    out[i] = in[i] * i >> 8;
}
