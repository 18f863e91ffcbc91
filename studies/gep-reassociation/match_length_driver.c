#include "tables.h"

size_t match_length(const uint8_t *text, size_t limit, size_t distance);

static uint8_t *text;
static size_t *length;

void payoff_setup(void) {
  n = payoff_int("n");
  text = payoff_input(2 * n + 4);
  text[2 * n] = 1;
  length = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) { *length = match_length(text, n, call % 2); }
