/* A register allocator's lowest cost per conflict, compared without a division. */
#include <stdint.h>

struct range {
  int32_t cost, conflicts;
};

void kernel(int32_t *restrict victim, const struct range *restrict ranges, long n) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (ranges[i].cost * ranges[best].conflicts < ranges[best].cost * ranges[i].conflicts)
      best = i;
  *victim = (int32_t)best;
}
