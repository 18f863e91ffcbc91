/* One arm is a long chain of multiplications, which only a branch can skip. */
#include "choose.h"

int64_t hash_below(const int32_t *values, long n, int32_t limit) {
  uint64_t hash = 1;
  for (long i = 0; i < n; i++) {
    uint64_t mixed = (hash ^ values[i]) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 29) * 0xd6e8feb86659fd93;
    hash = choose(values[i] < limit, mixed, hash);
  }
  return hash;
}
