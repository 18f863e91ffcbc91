/* One row of a sequence alignment, where a match takes the diagonal and anything else a gap. */
#include "../../../studies/predication/choose.h"

void kernel(int32_t *restrict row, const uint8_t *restrict matches, long n,
            const int32_t *restrict above) {
  int64_t left = 0;
  for (long i = 0; i < n; i++) {
    int64_t gap = (left > above[i + 1] ? left : above[i + 1]) - 1;
    left = choose(matches[i] >= 128, above[i] + 2L, gap);
    row[i] = (int32_t)left;
  }
}
