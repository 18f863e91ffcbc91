/* For kernels that work on the lanes in which `selectors` is positive. */
#include <payoff.h>

void KERNEL(ELEMENT *out, const ELEMENT *selectors, const ELEMENT *data, long n);

/* The pool is too large for a branch predictor to memorise. Any value can serve as an index. */
enum { POOL = 1 << 17, BOUND = 128 };

static ELEMENT *out, *selectors, *data;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  uint64_t taken = payoff_float("taken") * 1000;
  out = payoff_output(_Generic(*out, int16_t: PAYOFF_I16, int32_t: PAYOFF_I32, int64_t: PAYOFF_I64),
                      n + BOUND);
  selectors = payoff_input((POOL + n) * sizeof *selectors);
  data = payoff_input((n + BOUND) * sizeof *data);
  for (long i = 0; i < POOL + n; i++)
    if (payoff_random() % 1000 < taken)
      selectors[i] = 1 + payoff_random() % (BOUND - 1);
  for (long i = 0; i < n + BOUND; i++)
    data[i] = payoff_random() % BOUND;
}

void payoff_run(uint64_t call) { KERNEL(out, selectors + call * n % POOL, data, n); }
