#include "samples.h"

void append_matches(const int32_t *values, size_t n, int32_t limit, int32_t *matches,
                    size_t *length);

static int32_t *matches;
static size_t *length;

void payoff_setup(void) {
  make_samples();
  matches = payoff_output(PAYOFF_I32, n);
  length = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) {
  *length = 0;
  append_matches(samples(call), n, LIMIT, matches, length);
}
