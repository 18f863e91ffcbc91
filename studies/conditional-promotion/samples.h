/* Samples of which a chosen share lie below LIMIT, which is every kernel's condition. */
#include <payoff.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef ELEMENT
#define ELEMENT int32_t
#endif

/* The pool is too long for a branch predictor to memorise. */
enum { LIMIT = 50, POOL = 1 << 17, RUN_LENGTH = 512 };

static ELEMENT *pool;
static size_t n;

/* Reads `n`, `taken` and `pattern`: "random", or "runs" of one outcome, which predict well. */
static void make_samples(void) {
  n = payoff_int("n");
  size_t run = strcmp(payoff_string("pattern"), "runs") == 0 ? RUN_LENGTH : 1;
  double taken = payoff_float("taken");
  pool = payoff_input((POOL + n) * sizeof *pool);
  int below = 0;
  for (size_t i = 0; i < POOL + n; i++) {
    if (i % run == 0)
      below = payoff_random() % 10000 < taken * 10000;
    pool[i] = payoff_random() % LIMIT + (below ? 0 : LIMIT);
  }
}

static const ELEMENT *samples(uint64_t call) { return pool + call * n % POOL; }
