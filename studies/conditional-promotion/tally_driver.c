#include "samples.h"

void tally(const int32_t *values, size_t n, int32_t limit, uint32_t *totals);

static uint32_t *totals;

void payoff_setup(void) {
  make_samples();
  totals = payoff_output(PAYOFF_I32, 2);
}

void payoff_run(uint64_t call) { tally(samples(call), n, LIMIT, totals); }
