#include "arrays.h"

void KERNEL(ELEMENT *out, const ELEMENT *first, const ELEMENT *second, long n);

/* A filter reads a little past n. */
enum { MARGIN = 16 };

static ELEMENT *out, *first, *second;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  out = output_elements(n);
  first = random_elements(n + MARGIN, 100);
  second = random_elements(n + MARGIN, 100);
}

void payoff_run(uint64_t call) { KERNEL(out, first, second, n); }
