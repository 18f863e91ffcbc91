#include <stddef.h>
#include <stdint.h>

/* The hint asks for a branch, which already hides the latency of the reload. */
size_t least_loaded(const int32_t *loads, size_t n, size_t *improvements) {
  size_t best = 0, count = 0;
  for (size_t i = 1; i < n; i++)
    if (__builtin_expect(loads[i] < loads[best], 0)) {
      best = i;
      count++;
    }
  *improvements = count;
  return best;
}
