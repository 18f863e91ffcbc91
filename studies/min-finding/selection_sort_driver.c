#include "keys.h"

void selection_sort(int32_t *keys, size_t n);

static int32_t *keys, *sorted;

void payoff_setup(void) {
  keys = make_keys();
  sorted = payoff_output(PAYOFF_I32, n);
}

void payoff_reset(uint64_t call) { memcpy(sorted, keys + row_start(call), n * sizeof *sorted); }

void payoff_run(uint64_t call) {
  (void)call;
  selection_sort(sorted, n);
}
