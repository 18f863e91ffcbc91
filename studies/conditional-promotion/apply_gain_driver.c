#include "samples.h"

void apply_gain(const int32_t *values, size_t n, int32_t limit, const int32_t *gain, int32_t *out);

static int32_t *gain, *out;

void payoff_setup(void) {
  make_samples();
  gain = payoff_input(sizeof *gain);
  *gain = 3;
  out = payoff_output(PAYOFF_I32, n);
}

void payoff_run(uint64_t call) { apply_gain(samples(call), n, LIMIT, gain, out); }
