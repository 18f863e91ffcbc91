#include "known.h"

static uint32_t cells[1 << 15];

/* Adds to each cell of an array that overflows the first cache. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint32_t step = values[1];
#pragma clang loop unroll(disable)
  for (int i = 0; i < WORK * 256; i++)
    cells[i] += step;
  *state = cells[step % 1024];
  return values[0];
}
