#include "keys.h"

int index_of_min(const ELEMENT *keys, int n);

static ELEMENT *keys;
static int64_t *found;

void payoff_setup(void) {
  keys = make_keys();
  found = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *found += index_of_min(keys + row_start(call), n); }
