#include <stddef.h>
#include <stdint.h>

/* A disk's elevator: the request that the head reaches first, going round. */
size_t closest(const uint32_t *sectors, size_t n, uint32_t head) {
  size_t best = 0;
  for (size_t i = 1; i < n; i++)
    if (sectors[i] - head < sectors[best] - head)
      best = i;
  return best;
}
