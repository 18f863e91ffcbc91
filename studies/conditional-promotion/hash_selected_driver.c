#include "samples.h"

void hash_selected(const int32_t *values, size_t n, int32_t limit, uint32_t *hash);

static uint32_t *hash;

void payoff_setup(void) {
  make_samples();
  hash = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) { hash_selected(samples(call), n, LIMIT, hash); }
