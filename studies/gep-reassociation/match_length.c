#include <stddef.h>
#include <stdint.h>

/* How far a compressor can copy: an affine address, in a loop with an early exit. */
size_t match_length(const uint8_t *text, size_t limit, size_t distance) {
  size_t length = 0;
  for (; length < limit; length++) {
    const uint8_t *candidate = text + length;
    if (candidate[distance] != text[limit + 1 + length])
      break;
  }
  return length;
}
