/* Rows of keys, in an order that decides how often a search finds a new minimum. */
#include <payoff.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef ELEMENT
#define ELEMENT int32_t
#endif

/* A larger pool would time the caches. Zen 5's predictor memorises this one's short rows. */
enum { POOL = 1 << 15 };

static size_t n, rows;
static enum { RANDOM, RISING, FALLING } order;

/* Reads `n` and `order`: "random", "rising" (never a new minimum) or "falling" (always). */
static void read_shape(void) {
  const char *name = payoff_string("order");
  order = strcmp(name, "rising") == 0 ? RISING : strcmp(name, "falling") == 0 ? FALLING : RANDOM;
  n = payoff_int("n");
  /* A power of two, so that picking a row takes no division. */
  for (rows = 1; rows * n < POOL;)
    rows *= 2;
}

/* The key at a position in the pool, from 0 to `range`. */
static int32_t key_at(size_t position, size_t range) {
  if (order == RANDOM)
    return payoff_random() % range;
  size_t rank = position % n * range / n;
  return order == RISING ? rank : range - rank;
}

static size_t row_start(uint64_t call) { return (call & (rows - 1)) * n; }

static inline ELEMENT *make_keys(void) {
  read_shape();
  ELEMENT *keys = payoff_input(rows * n * sizeof *keys);
  for (size_t i = 0; i < rows * n; i++)
    keys[i] = key_at(i, sizeof *keys == 1 ? 127 : 30000);
  return keys;
}
