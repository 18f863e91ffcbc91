#include "tables.h"

uint32_t follow_links(const uint32_t *arena, uint32_t node, size_t link, size_t steps);

enum { NODES = 1024, LINKS = 4 };

static uint32_t *arena, *node;

void payoff_setup(void) {
  n = payoff_int("n");
  arena = random_indices(NODES + LINKS, NODES);
  node = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) { *node = follow_links(arena, *node, call % LINKS, n); }
