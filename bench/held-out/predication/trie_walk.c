/* Decodes prefix codes bit by bit, and goes to the root of the next context after each leaf. */
#include "../../../studies/predication/choose.h"

void kernel(uint8_t *restrict symbols, const uint8_t *restrict bits, long n,
            const uint8_t (*restrict nodes)[2]) {
  int64_t node = 0, count = 0;
  for (long i = 0; i < n; i++) {
    uint8_t child = nodes[node][bits[i] >> 7];
    symbols[count] = child;
    count += child < 64;
    node = choose(child < 64, count & 63, child);
  }
}
