#include "tables.h"

double sparse_dot(const double *weights, const uint32_t *columns, size_t n, const double *block,
                  size_t width, size_t column);

enum { HEIGHT = 512, WIDTH = 4 };

static double *weights, *block, *sum;
static uint32_t *columns;

void payoff_setup(void) {
  n = payoff_int("n");
  weights = random_elements(n, 100);
  columns = random_indices(n, HEIGHT);
  block = random_elements(HEIGHT * WIDTH, 100);
  sum = payoff_output(PAYOFF_F64, 1);
}

void payoff_run(uint64_t call) {
  *sum = sparse_dot(weights, columns, n, block, WIDTH, call % WIDTH);
}
