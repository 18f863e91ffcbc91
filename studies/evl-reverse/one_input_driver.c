#include "arrays.h"

void KERNEL(ELEMENT *out, const ELEMENT *in, long n);

static ELEMENT *out, *in;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  out = output_elements(n);
  in = random_elements(n, 256);
}

void payoff_run(uint64_t call) { KERNEL(out, in, n); }
