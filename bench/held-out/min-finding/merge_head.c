/* A compaction's next record: the lowest key, and of equal keys the newest. */
#include <stdint.h>

struct head {
  int64_t key, version;
};

void kernel(int32_t *restrict run, const struct head *restrict heads, long n) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (heads[i].key < heads[best].key ||
        (heads[i].key == heads[best].key && heads[i].version > heads[best].version))
      best = i;
  *run = (int32_t)best;
}
