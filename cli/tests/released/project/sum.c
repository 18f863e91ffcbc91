int values[256];

long kernel(long n) {
  int sum = 0;
  for (long i = 0; i < n; i++)
    sum += values[i];
  return sum;
}
