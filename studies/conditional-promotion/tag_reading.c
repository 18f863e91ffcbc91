#include <stddef.h>
#include <stdint.h>

/* A store of a value that takes both the element and its place to work out. */
void tally(const int32_t *restrict values, size_t n, int32_t limit, uint32_t *restrict totals) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit)
      totals[0] = (uint32_t)i ^ values[i];
}
