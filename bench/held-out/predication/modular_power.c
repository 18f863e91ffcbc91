/* Square and multiply, modulo a Mersenne prime, with one byte for each bit of the exponent. */
#include "../../../studies/predication/choose.h"

enum { PRIME = 0x7fffffff };

void kernel(uint32_t *restrict result, const uint8_t *restrict exponent, long n) {
  uint64_t power = 3;
  for (long i = 0; i < n; i++) {
    uint64_t square = power * power % PRIME;
    power = choose(exponent[i] >= 128, (int64_t)(square * 48271 % PRIME), (int64_t)square);
  }
  *result = (uint32_t)power;
}
