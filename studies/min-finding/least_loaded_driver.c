#include "keys.h"

size_t least_loaded(const int32_t *loads, size_t n, size_t *improvements);

static int32_t *loads;
static size_t *results;

void payoff_setup(void) {
  loads = make_keys();
  results = payoff_output(PAYOFF_I64, 2);
}

void payoff_run(uint64_t call) {
  results[0] += least_loaded(loads + row_start(call), n, &results[1]);
}
