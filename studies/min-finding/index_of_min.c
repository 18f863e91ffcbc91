#include <stdint.h>

/* The plain search, with an `int` index. */
int index_of_min(const ELEMENT *keys, int n) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (keys[i] < keys[best])
      best = i;
  return best;
}
