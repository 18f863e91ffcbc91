#include <stddef.h>
#include <stdint.h>

/* A reduction through a pointer. */
void sum_below(const ELEMENT *restrict values, size_t n, ELEMENT limit, ELEMENT *restrict total) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit)
      *total += values[i];
}
