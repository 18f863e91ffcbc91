#include "arrays.h"

void keyed_blit(ELEMENT *screen, const ELEMENT *sprite, long n);

/* Too many pixels for a branch predictor to memorise. */
enum { POOL = 1 << 17 };

static ELEMENT *screen, *sprite;
static long n;

void payoff_setup(void) {
  n = payoff_int("n");
  uint64_t opaque = payoff_float("taken") * 1000;
  screen = output_elements(n);
  sprite = random_elements(POOL + n, 255);
  for (long i = 0; i < POOL + n; i++)
    sprite[i] = payoff_random() % 1000 < opaque ? sprite[i] + 1 : 0;
}

void payoff_run(uint64_t call) { keyed_blit(screen, sprite + call * n % POOL, n); }
