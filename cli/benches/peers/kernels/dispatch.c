#include "known.h"

static uint64_t add(uint64_t value) { return value + 3; }
static uint64_t flip(uint64_t value) { return value ^ value >> 7; }
static uint64_t scale(uint64_t value) { return value * 5; }
static uint64_t turn(uint64_t value) { return value << 9 | value >> 55; }

static uint64_t (*const volatile steps[])(uint64_t) = {add, flip, scale, turn};

/* Calls through a table, in an order that can be learned, as an interpreter makes them. */
uint32_t known_work(const uint32_t *values, uint64_t *state) {
  uint64_t value = *state;
#pragma clang loop unroll(disable)
  for (int step = 0; step < WORK * 16; step++)
    value = steps[step % 4](value);
  *state = value;
  return values[0];
}
