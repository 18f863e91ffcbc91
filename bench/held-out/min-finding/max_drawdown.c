/* The deepest fall of a price from an earlier peak, so every step uses the best element. */

void kernel(double *restrict deepest, const double *restrict prices, long n) {
  long peak = 0;
  double worst = 0;
  for (long i = 1; i < n; i++) {
    double fall = prices[peak] - prices[i];
    worst = fall > worst ? fall : worst;
    if (fall < 0)
      peak = i;
  }
  *deepest = worst;
}
