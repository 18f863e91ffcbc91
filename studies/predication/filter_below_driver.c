#include "outcomes.h"

int64_t filter_below(int32_t *kept, const int32_t *values, long n, int32_t limit);

static int32_t *values, *kept;
static int64_t *count;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  values = values_with_outcomes(POOL + n);
  kept = payoff_output(PAYOFF_I32, n);
  count = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *count = filter_below(kept, values + call * n % POOL, n, LIMIT); }
