/* Searches that no study has. KERNEL chooses one. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#if KERNEL == 1
#define BETTER(a, b) ((a) >= (b))
#elif KERNEL == 2
#define BETTER(a, b) (abs((a) - 15000) < abs((b) - 15000))
#elif KERNEL == 3
#define BETTER(a, b) ((a) * (a) < (b) * (b))
#elif KERNEL == 4
#define BETTER(a, b) (((a) & 0xfff) < ((b) & 0xfff))
#elif KERNEL == 5
#define BETTER(a, b) ((a) > (b))
#else
#define BETTER(a, b) ((a) >> 4 < (b) >> 4)
#endif

size_t kernel(const ELEMENT *keys, size_t n) {
  size_t best = 0;
  for (size_t i = 1; i < n; i++)
    if (BETTER(keys[i], keys[best]))
      best = i;
  return best;
}
