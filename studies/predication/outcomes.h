/* Values that fall below LIMIT as the parameters `taken` and `period` say. */
#include <payoff.h>

/* The pool is too large for a branch predictor to memorise, unless it repeats. */
enum { POOL = 1 << 17, LIMIT = 1000 };

/* A period of 0 never repeats. */
static inline int32_t *values_with_outcomes(long count) {
  uint64_t taken = payoff_float("taken") * 1000;
  long period = payoff_int("period");
  int32_t *values = payoff_input(count * sizeof *values);
  for (long i = 0; i < count; i++) {
    int below = payoff_random() % 1000 < taken;
    int32_t fresh = payoff_random() % LIMIT + (below ? 0 : LIMIT);
    values[i] = period && i >= period ? values[i - period] : fresh;
  }
  return values;
}
