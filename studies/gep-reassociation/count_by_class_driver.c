#include "tables.h"

void count_by_class(uint32_t (*counts)[8], const uint32_t *features, size_t n, size_t label);

static uint32_t (*counts)[8], *features;

void payoff_setup(void) {
  n = payoff_int("n");
  features = random_indices(n, 256);
  counts = payoff_output(PAYOFF_I32, 256 * 8);
}

void payoff_run(uint64_t call) { count_by_class(counts, features, n, call % 8); }
