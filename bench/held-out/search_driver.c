#include "../../studies/min-finding/keys.h"

size_t kernel(const ELEMENT *keys, size_t n);

static ELEMENT *keys;
static int64_t *sum;

void payoff_setup(void) {
  sum = payoff_output(PAYOFF_I64, 1);
  keys = make_keys();
}

void payoff_run(uint64_t call) { *sum += kernel(keys + row_start(call), n); }
