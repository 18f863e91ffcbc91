/* Backward loops that no study has. SHAPE chooses one. */
#include <stdint.h>

void kernel(ELEMENT *restrict out, const ELEMENT *restrict a, const ELEMENT *restrict b, long n) {
  for (long i = n - 1; i >= 0; i--) {
#if SHAPE == 1
    out[n - 1 - i] = a[i] - b[i];
#elif SHAPE == 2
    out[i] = a[i] * 3 + b[n - 1 - i];
#elif SHAPE == 3
    out[i] = a[i] > b[i] ? a[i] : b[i];
#elif SHAPE == 4
    out[i] = a[i] + (ELEMENT)i;
#else
    if (a[i] > b[i])
      out[i] = b[i];
#endif
  }
}
