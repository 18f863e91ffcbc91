/* Tables and the indices into them. */
#include <payoff.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ELEMENT
#define ELEMENT uint32_t
#endif

static size_t n;

static inline ELEMENT *random_elements(size_t count, uint64_t bound) {
  ELEMENT *elements = payoff_input(count * sizeof *elements);
  for (size_t i = 0; i < count; i++)
    elements[i] = payoff_random() % bound;
  return elements;
}

static inline uint32_t *random_indices(size_t count, uint32_t bound) {
  uint32_t *indices = payoff_input(count * sizeof *indices);
  for (size_t i = 0; i < count; i++)
    indices[i] = payoff_random() % bound;
  return indices;
}
