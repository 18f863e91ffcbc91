/* Picks a target, working out the distance to the best so far each time. */
#include <stdint.h>

struct position {
  float x, y;
};

static float apart(struct position a, struct position b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

void kernel(int32_t *restrict target, const struct position *restrict enemies, long n,
            const struct position *restrict player) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (apart(enemies[i], *player) < apart(enemies[best], *player))
      best = i;
  *target = (int32_t)best;
}
