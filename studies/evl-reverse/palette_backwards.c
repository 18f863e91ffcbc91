/* Expands indices through a palette from the end, as image decoders do. */
#include <stdint.h>

void palette_backwards(ELEMENT *restrict out, const ELEMENT *restrict indices,
                       const ELEMENT *restrict palette, long n) {
  for (long i = n - 1; i >= 0; i--)
    out[i] = palette[indices[i]];
}
