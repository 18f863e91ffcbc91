#include "keys.h"

size_t position_of_min(const ELEMENT *keys, size_t n);

static ELEMENT *keys;
static int64_t *found;

void payoff_setup(void) {
  keys = make_keys();
  found = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *found += position_of_min(keys + row_start(call), n); }
