#include <stddef.h>

/* A strict floating-point sum, whose order must be kept. */
void total_energy(const double *restrict values, size_t n, double limit, double *restrict energy) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit)
      *energy += values[i] * values[i];
}
