#include "keys.h"

struct timer {
  uint32_t id, period;
  int64_t deadline;
};

unsigned next_timer(const struct timer *timers, unsigned n);

static struct timer *timers;
static int64_t *found;

void payoff_setup(void) {
  read_shape();
  timers = payoff_input(rows * n * sizeof *timers);
  for (size_t i = 0; i < rows * n; i++)
    timers[i].deadline = key_at(i, 30000);
  found = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *found += next_timer(timers + row_start(call), n); }
