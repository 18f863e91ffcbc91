#include "keys.h"

size_t pivot_row(const double *matrix, size_t height, size_t width, size_t column);

enum { WIDTH = 4 };

static double *matrices;
static int64_t *found;

void payoff_setup(void) {
  read_shape();
  matrices = payoff_input(rows * n * WIDTH * sizeof *matrices);
  for (size_t i = 0; i < rows * n * WIDTH; i++)
    matrices[i] = key_at(i / WIDTH, 30000) - 30000;
  found = payoff_output(PAYOFF_I64, 1);
}

void payoff_run(uint64_t call) {
  *found += pivot_row(matrices + row_start(call) * WIDTH, n, WIDTH, 1);
}
