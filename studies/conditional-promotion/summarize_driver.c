#include "samples.h"

struct summary {
  uint32_t count, sum, seen;
};

void summarize(const int32_t *values, size_t n, int32_t limit, struct summary *summary);

static struct summary *summary;

void payoff_setup(void) {
  make_samples();
  summary = payoff_output(PAYOFF_I32, 3);
}

void payoff_run(uint64_t call) { summarize(samples(call), n, LIMIT, summary); }
