#include "known.h"

/* One long dependent chain that runs on from call to call, so only latency matters. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint64_t link = *state;
#pragma clang loop unroll(disable)
  for (int step = 0; step < WORK * 16; step++)
    link = link * link + 1;
  *state = link;
  return values[0];
}
