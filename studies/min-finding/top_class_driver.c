#include "keys.h"

size_t top_class(const float *scores, size_t n);

static float *scores;
static int64_t *found;

void payoff_setup(void) {
  scores = make_keys();
  found = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *found += top_class(scores + row_start(call), n); }
