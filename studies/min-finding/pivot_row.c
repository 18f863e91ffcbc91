#include <math.h>
#include <stddef.h>

/* Partial pivoting: the largest magnitude in a column of a matrix. */
size_t pivot_row(const double *matrix, size_t height, size_t width, size_t column) {
  size_t best = 0;
  for (size_t row = 1; row < height; row++)
    if (fabs(matrix[row * width + column]) > fabs(matrix[best * width + column]))
      best = row;
  return best;
}
