#include "known.h"

/* Walks down an implicit tree with no branch, once for each key. The walks overlap. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint64_t leaves = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (int key = 0; key < WORK * 4; key++) {
    uint32_t node = 1;
#pragma clang loop unroll(full)
    for (int level = 0; level < 10; level++)
      node = 2 * node + (values[node] < values[2048 + key]);
    leaves += node;
  }
  *state = leaves;
  return values[0];
}
