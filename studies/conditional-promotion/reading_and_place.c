#include <stddef.h>
#include <stdint.h>

/* Two stores. LLVM vectorizes a loop with one such store, and not with two. */
void tally(const int32_t *restrict values, size_t n, int32_t limit, uint32_t *restrict totals) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit) {
      totals[0] = values[i];
      totals[1] = i;
    }
}
