#include <stddef.h>
#include <stdint.h>

/* A store of a constant beside a store of a value. */
void tally(const int32_t *restrict values, size_t n, int32_t limit, uint32_t *restrict totals) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit) {
      totals[0] = 1;
      totals[1] = limit - values[i];
    }
}
