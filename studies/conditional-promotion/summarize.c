#include <stddef.h>
#include <stdint.h>

struct summary {
  uint32_t count, sum, seen;
};

/* Several reductions under one condition. */
void summarize(const int32_t *restrict values, size_t n, int32_t limit,
               struct summary *restrict summary) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit) {
      summary->count++;
      summary->sum += values[i];
      summary->seen |= 1u << (values[i] & 31);
    }
}
