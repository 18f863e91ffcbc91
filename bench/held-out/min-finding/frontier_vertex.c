/* A shortest-path search's next vertex: the nearest that is still open. */
#include <stdint.h>

void kernel(int32_t *restrict next, const int32_t *restrict distance, long n) {
  const int32_t *state = distance + n;
  long best = -1;
  for (long v = 0; v < n; v++)
    if (state[v] >= 32768 && (best < 0 || distance[v] < distance[best]))
      best = v;
  *next = (int32_t)best;
}
