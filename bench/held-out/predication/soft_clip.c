/* A rational stand-in for tanh, so each step has a division. */

void kernel(double *restrict out, const double *restrict in, long n) {
  for (long i = 0; i < n; i++) {
    double square = in[i] * in[i];
    out[i] = in[i] * (27 + square) / (27 + 9 * square);
  }
}
