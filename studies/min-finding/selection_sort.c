#include <stddef.h>
#include <stdint.h>

/* Searches that get ever shorter, with stores between them. */
void selection_sort(int32_t *keys, size_t n) {
  for (size_t first = 0; first + 1 < n; first++) {
    size_t best = first;
    for (size_t i = first + 1; i < n; i++)
      if (keys[i] < keys[best])
        best = i;
    int32_t displaced = keys[first];
    keys[first] = keys[best];
    keys[best] = displaced;
  }
}
