#include "known.h"

/* Each quotient is needed for the next division. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint64_t link = *state;
#pragma clang loop unroll(disable)
  for (int step = 0; step < WORK * 4; step++)
    link = (link | UINT64_C(1) << 63) / (link % 1024 + 1024);
  *state = link;
  return values[0];
}
