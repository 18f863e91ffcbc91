/* The least and greatest values of a page of a column. */
#include <stdint.h>

void kernel(int32_t *restrict bounds, const int32_t *restrict values, long n) {
  int32_t least = INT32_MAX, greatest = INT32_MIN;
  for (long i = 0; i < n; i++) {
    least = values[i] < least ? values[i] : least;
    greatest = values[i] > greatest ? values[i] : greatest;
  }
  bounds[0] = least;
  bounds[1] = greatest;
}
