#include "outcomes.h"

int64_t KERNEL(const int32_t *values, long n, int32_t limit);

static int32_t *values;
static int64_t *result;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  values = values_with_outcomes(POOL + n);
  result = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *result = KERNEL(values + call * n % POOL, n, LIMIT); }
