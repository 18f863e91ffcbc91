/* Adds STEPS steps of arithmetic to the end of whatever program it is linked into. */
#include <stdint.h>

static volatile uint64_t steps = STEPS, result;

__attribute__((destructor)) static void work(void) {
  uint64_t link = result;
  for (uint64_t left = steps; left; left--)
    link = link * link + 1;
  result = link;
}
