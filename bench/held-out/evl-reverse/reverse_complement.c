/* The other strand of a DNA read. Bit 1 of the letter tells C and G from A and T. */
#include <stdint.h>

void kernel(uint8_t *restrict strand, const uint8_t *restrict bases, long n) {
  for (long i = 0; i < n; i++) {
    uint8_t base = bases[n - 1 - i];
    strand[i] = base ^ (base & 2 ? 'C' ^ 'G' : 'A' ^ 'T');
  }
}
