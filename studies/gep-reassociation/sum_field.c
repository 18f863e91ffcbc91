#include <stddef.h>
#include <stdint.h>

struct order {
  uint32_t id, customer, price, quantity;
};

/* The invariant step is a constant, which an addressing mode may hold for free. */
uint32_t sum_field(const struct order *orders, const uint32_t *selected, size_t n) {
  uint32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum += orders[selected[i]].quantity;
  return sum;
}
