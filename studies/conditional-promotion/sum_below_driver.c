#include "samples.h"

void sum_below(const ELEMENT *values, size_t n, ELEMENT limit, ELEMENT *total);

static ELEMENT *total;

void payoff_setup(void) {
  make_samples();
  total = payoff_output(PAYOFF_I8, sizeof *total);
}

void payoff_run(uint64_t call) { sum_below(samples(call), n, LIMIT, total); }
