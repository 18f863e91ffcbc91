#include <stddef.h>

/* A classifier's answer: the last of the highest scores, searched backwards. */
size_t top_class(const float *scores, size_t n) {
  size_t best = n - 1;
  for (size_t i = n - 1; i-- > 0;)
    if (scores[i] > scores[best])
      best = i;
  return best;
}
