#include <payoff.h>
#include <stdlib.h>
#include <unistd.h>

long kernel(long n);
static long n, *result;

// The point n=2 cannot start while the file `blocked` exists, which leaves it for a top-up.
void payoff_setup(void) {
  n = payoff_int("n");
  if (n == 2 && access("blocked", F_OK) == 0)
    exit(3);
  result = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *result = kernel(n); }
