#include <stdint.h>

struct timer {
  uint32_t id, period;
  int64_t deadline;
};

/* The key is a field, at a constant offset. */
unsigned next_timer(const struct timer *timers, unsigned n) {
  unsigned best = 0;
  for (unsigned i = 1; i < n; i++)
    if (timers[i].deadline < timers[best].deadline)
      best = i;
  return best;
}
