/* Reads a big-endian number into limbs, the least significant first. */
#include <stdint.h>

void kernel(uint32_t *restrict limbs, const uint32_t *restrict words, long n) {
  for (long i = 0; i < n; i++)
    limbs[i] = __builtin_bswap32(words[n - 1 - i]);
}
