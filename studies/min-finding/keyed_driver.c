#include "keys.h"

size_t closest(const ELEMENT *keys, size_t n, ELEMENT origin);

static ELEMENT *keys;
static int64_t *found;

void payoff_setup(void) {
  keys = make_keys();
  found = payoff_output(PAYOFF_I64, 1);
}

/* From zero, so that `order` holds for the keys as they are compared. */
void payoff_run(uint64_t call) { *found += closest(keys + row_start(call), n, 0); }
