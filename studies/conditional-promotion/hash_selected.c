#include <stddef.h>
#include <stdint.h>

/* A recurrence that is no reduction, so its first value must be loaded in the loop. */
void hash_selected(const int32_t *restrict values, size_t n, int32_t limit,
                   uint32_t *restrict hash) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit)
      *hash = *hash * 33 ^ values[i];
}
