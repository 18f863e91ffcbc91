#include "../../studies/conditional-promotion/samples.h"

void kernel(const int32_t *values, size_t n, int32_t limit, uint32_t *state, int32_t *out);

static uint32_t *state;
static int32_t *out;

void payoff_setup(void) {
  make_samples();
  state = payoff_output(PAYOFF_I32, 2);
  out = payoff_output(PAYOFF_I32, 16);
}

void payoff_run(uint64_t call) { kernel(samples(call), n, LIMIT, state, out); }
