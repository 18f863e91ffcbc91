#include <stddef.h>
#include <stdint.h>

/* A recurrence beside a reduction. */
void tally(const int32_t *restrict values, size_t n, int32_t limit, uint32_t *restrict totals) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit) {
      totals[0] = (totals[0] ^ values[i]) * 16777619;
      totals[1]++;
    }
}
