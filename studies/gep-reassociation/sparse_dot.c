#include <stddef.h>
#include <stdint.h>

/* A sparse row times one column of a dense block. */
double sparse_dot(const double *weights, const uint32_t *columns, size_t n, const double *block,
                  size_t width, size_t column) {
  double sum = 0;
  for (size_t i = 0; i < n; i++) {
    const double *row = block + columns[i] * width;
    sum += weights[i] * row[column];
  }
  return sum;
}
