/* Probes one partition of a hash join, and sums the payloads of the matches. */
#include <stdint.h>

struct bucket {
  uint32_t payload, key;
};

void kernel(uint32_t *restrict total, const uint32_t *restrict keys, long n,
            const struct bucket *restrict buckets) {
  long partition = (buckets->key & 3) * 512L;
  uint32_t sum = 0;
  for (long i = 0; i < n; i++) {
    const struct bucket *home = buckets + (keys[i] * 2654435761u >> 23);
    sum += home[partition].payload * (home[partition].key == keys[i]);
  }
  *total = sum;
}
