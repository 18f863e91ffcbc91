/* Flips a row of pixels or samples. One reverse must remain. */
#include <stdint.h>

void mirror_row(ELEMENT *restrict out, const ELEMENT *restrict in, long n) {
  for (long i = 0; i < n; i++)
    out[i] = in[n - 1 - i];
}
