#include "known.h"
#include <payoff.h>

static uint32_t *values, *result;
static uint64_t *state;

void payoff_setup(void) {
  values = payoff_input(VALUES * sizeof *values);
  state = payoff_input(sizeof *state);
  result = payoff_output(PAYOFF_I32, 1);
  for (int i = 0; i < VALUES; i++)
    values[i] = (uint32_t)payoff_random();
}

void payoff_run(uint64_t call) {
  (void)call;
  *result = known_work(values, state);
}
