#include <stddef.h>
#include <stdint.h>

/* A filter. Its branch must stay, for the sake of the other store. */
void append_matches(const int32_t *restrict values, size_t n, int32_t limit,
                    int32_t *restrict matches, size_t *restrict length) {
  for (size_t i = 0; i < n; i++)
    if (values[i] < limit)
      matches[(*length)++] = values[i];
}
