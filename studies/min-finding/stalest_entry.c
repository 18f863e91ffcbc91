#include <stddef.h>
#include <stdint.h>

/* A cache's victim: an entry is passed over only if it was used later. */
size_t position_of_min(const uint64_t *last_used, size_t n) {
  size_t victim = 0;
  for (size_t i = 1; i < n; i++)
    victim = last_used[i] > last_used[victim] ? victim : i;
  return victim;
}
