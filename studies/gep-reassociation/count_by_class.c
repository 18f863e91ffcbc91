#include <stddef.h>
#include <stdint.h>

/* A histogram in one column of a contingency table. */
void count_by_class(uint32_t (*restrict counts)[8], const uint32_t *restrict features, size_t n,
                    size_t label) {
  for (size_t i = 0; i < n; i++) {
    uint32_t *row = counts[features[i]];
    row[label]++;
  }
}
