/* The power in each bin of a real FFT that stores its imaginary parts backwards. */

void kernel(float *restrict power, const float *restrict bins, long n) {
  for (long k = 1; k < n; k++)
    power[k] = bins[k] * bins[k] + bins[2 * n - k] * bins[2 * n - k];
}
