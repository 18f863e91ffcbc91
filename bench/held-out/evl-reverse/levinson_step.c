/* Raises the order of a linear predictor by one. */

void kernel(double *restrict next, const double *restrict previous, long n,
            const double *restrict reflection) {
  for (long i = 0; i < n; i++)
    next[i] = previous[i] - *reflection * previous[n - 1 - i];
}
