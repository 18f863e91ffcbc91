/* Shifts a big number left, from the top limb down. */
#include <stdint.h>

void kernel(uint64_t *restrict out, const uint64_t *restrict limbs, long n,
            const uint64_t *restrict amount) {
  unsigned shift = 40 + *amount % 16;
  for (long i = n - 1; i > 0; i--)
    out[i] = limbs[i] << shift | limbs[i - 1] >> (64 - shift);
  out[0] = limbs[0] << shift;
}
