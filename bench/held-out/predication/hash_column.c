/* Hashes a batch of keys for a join. */
#include <stdint.h>

void kernel(uint32_t *restrict hashes, const uint32_t *restrict keys, long n) {
  for (long i = 0; i < n; i++) {
    uint32_t hash = (keys[i] ^ keys[i] >> 16) * 0x7feb352d;
    hash = (hash ^ hash >> 15) * 0x846ca68b;
    hashes[i] = hash ^ hash >> 16;
  }
}
