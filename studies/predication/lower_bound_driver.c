#include <payoff.h>

long lower_bound(const int32_t *sorted, long n, int32_t key);

enum { KEYS = 1 << 16, SEARCHES = 32 };

static int32_t *sorted, *keys;
static int64_t *found;
static long n;

/* The keys repeat after `period` of them, or never if that is 0. */
void payoff_setup(void) {
  n = payoff_int("n");
  long period = payoff_int("period");
  sorted = payoff_input(n * sizeof *sorted);
  keys = payoff_input(KEYS * sizeof *keys);
  found = payoff_output(PAYOFF_I64, SEARCHES);
  for (long i = 0; i < n; i++)
    sorted[i] = 2 * i;
  for (long i = 0; i < KEYS; i++)
    keys[i] = period && i >= period ? keys[i - period] : payoff_random() % (2 * n);
}

void payoff_run(uint64_t call) {
  const int32_t *wanted = keys + call * SEARCHES % KEYS;
  for (int i = 0; i < SEARCHES; i++)
    found[i] = lower_bound(sorted, n, wanted[i]);
}
