void kernel(const int *restrict values, long n, int *restrict sum) {
  for (long i = 0; i < n; i++)
    if (values[i] > 1)
      *sum += values[i];
}
