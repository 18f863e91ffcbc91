#include <payoff.h>

void kernel(const int *values, long n, int *sum);
static int *values, *sum;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  values = payoff_input(n * sizeof *values);
  sum = payoff_output(PAYOFF_I32, 1);
  for (long i = 0; i < n; i++)
    values[i] = i % 4;
}

void payoff_run(uint64_t call) { kernel(values, n, sum); }
