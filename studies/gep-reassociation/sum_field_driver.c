#include "tables.h"

struct order {
  uint32_t id, customer, price, quantity;
};

uint32_t sum_field(const struct order *orders, const uint32_t *selected, size_t n);

enum { ORDERS = 1024 };

static struct order *orders;
static uint32_t *selected, *sum;

void payoff_setup(void) {
  n = payoff_int("n");
  orders = (struct order *)random_elements(ORDERS * 4, 1000);
  selected = random_indices(n, ORDERS);
  sum = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) {
  (void)call;
  *sum = sum_field(orders, selected, n);
}
