#include "arrays.h"

void KERNEL(ELEMENT *out, const ELEMENT *first, const ELEMENT *second, long n);

/* A kernel may read this many rows, and use one input to index the other. */
enum { ROWS = 12, BOUND = 256 };

static ELEMENT *out, *first, *second;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  out = output_elements(2 * n);
  first = random_elements(ROWS * n, BOUND);
  second = random_elements(2 * n + BOUND, BOUND);
}

void payoff_run(uint64_t call) { KERNEL(out, first, second, n); }
