#include <stddef.h>
#include <stdint.h>

/* The plain search with a `size_t` index. BEFORE is `<` for the first of equals, `<=` for the last.
 */
size_t position_of_min(const ELEMENT *keys, size_t n) {
  size_t best = 0;
  for (size_t i = 1; i < n; i++)
    if (keys[i] BEFORE keys[best])
      best = i;
  return best;
}
