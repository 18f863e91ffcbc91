#include "known.h"

enum { LINES = 2048 };

static struct {
  _Alignas(64) uint32_t next;
} lines[LINES];

/* Follows one cycle through 128 KiB, so that each load misses the first cache. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  if (!lines[0].next)
    for (uint32_t line = 0; line < LINES; line++)
      lines[line].next = (line * 1237 + 1) % LINES;
  uint32_t line = *state;
#pragma clang loop unroll(disable)
  for (int step = 0; step < WORK * 4; step++)
    line = lines[line].next;
  *state = line;
  return values[0];
}
