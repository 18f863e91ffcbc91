/* A binary arithmetic coder's interval and adaptive probability, without the output of bytes. */
#include "../../../studies/predication/choose.h"

void kernel(uint32_t *restrict out, const uint8_t *restrict symbols, long n) {
  uint32_t low = 0, range = 1u << 31;
  int64_t chance = 2048;
  for (long i = 0; i < n; i++) {
    int one = symbols[i] >= 128;
    uint32_t split = (range >> 12) * (uint32_t)chance;
    low += choose(one, split, 0);
    range = choose(one, range - split, split);
    chance = choose(one, chance - (chance >> 5), chance + ((4096 - chance) >> 5));
    int shift = __builtin_clz(range);
    range <<= shift;
    out[i] = low <<= shift;
  }
}
