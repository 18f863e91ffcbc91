#include <stdint.h>

/* A store with no load. */
void last_match(const int32_t *restrict values, int n, int32_t limit, int *restrict position) {
  for (int i = 0; i < n; i++)
    if (values[i] < limit)
      *position = i;
}
