#include <payoff.h>

long kernel(long n);
static long n, *result;

void payoff_setup(void) {
  n = payoff_int("n");
  result = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *result = kernel(n); }
