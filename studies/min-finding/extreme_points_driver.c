#include "keys.h"

struct point {
  int32_t x, y;
};

void extreme_points(const struct point *points, size_t n, size_t extremes[4]);

static struct point *points;
static size_t *extremes;

void payoff_setup(void) {
  read_shape();
  points = payoff_input(rows * n * sizeof *points);
  for (size_t i = 0; i < rows * n; i++) {
    points[i].x = key_at(i, 30000);
    points[i].y = key_at(i, 30000);
  }
  extremes = payoff_output(PAYOFF_I64, 4);
}

void payoff_run(uint64_t call) { extreme_points(points + row_start(call), n, extremes); }
