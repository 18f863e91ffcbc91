#include "samples.h"

void last_match(const int32_t *values, int n, int32_t limit, int *position);

static int *position;

void payoff_setup(void) {
  make_samples();
  position = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) { last_match(samples(call), n, LIMIT, position); }
