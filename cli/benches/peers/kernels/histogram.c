#include "known.h"

static uint32_t counts[256];

/* Each step loads, adds and stores, and some must wait for an earlier store. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
#pragma clang loop unroll(disable)
  for (int i = 0; i < WORK * 32; i++)
    counts[(values[i] + i) % 256]++;
  *state = counts[0];
  return values[0];
}
