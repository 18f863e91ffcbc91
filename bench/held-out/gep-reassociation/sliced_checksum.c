/* A table-driven checksum that takes four bytes a step, with a set of tables for each polynomial.
 */
#include <stdint.h>

void kernel(uint32_t *restrict sum, const uint32_t *restrict words, long n,
            const uint32_t *restrict tables) {
  const uint32_t *slices = tables + (tables[0] & 1) * 1024L;
  uint32_t crc = ~0u;
  for (long i = 0; i < n; i++) {
    crc ^= words[i];
    crc = (slices + (crc & 255))[768] ^ (slices + (crc >> 8 & 255))[512] ^
          (slices + (crc >> 16 & 255))[256] ^ slices[crc >> 24];
  }
  *sum = crc;
}
