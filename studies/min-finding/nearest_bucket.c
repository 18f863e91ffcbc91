#include <stddef.h>
#include <stdint.h>

/* A distributed hash table: the node whose id is nearest by exclusive or. */
size_t closest(const uint64_t *ids, size_t n, uint64_t key) {
  size_t best = 0;
  for (size_t i = 1; i < n; i++)
    if ((ids[i] ^ key) < (ids[best] ^ key))
      best = i;
  return best;
}
