#include "samples.h"

struct faults {
  uint32_t count, sum, bits;
};

uint32_t monitored_filter(const int32_t *values, size_t n, int32_t limit, struct faults *faults);

static struct faults *faults;
static uint32_t *level;

void payoff_setup(void) {
  make_samples();
  faults = payoff_output(PAYOFF_I32, 3);
  level = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) { *level = monitored_filter(samples(call), n, LIMIT, faults); }
