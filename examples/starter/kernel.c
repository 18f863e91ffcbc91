#include <stddef.h>

void clamp(int *restrict out, const int *restrict in, size_t n, int low, int high) {
  for (size_t i = 0; i < n; i++)
    out[i] = in[i] < low ? low : in[i] > high ? high : in[i];
}
