#include "tables.h"

uint32_t blend_planes(const uint32_t *const *planes, const size_t *shifts,
                      const uint32_t *positions, size_t n);

enum { TEXELS = 512 };

static const uint32_t *planes[SIDE];
static size_t shifts[SIDE];
static uint32_t *positions, *blend;

void payoff_setup(void) {
  n = payoff_int("n");
  for (int i = 0; i < SIDE; i++) {
    planes[i] = random_elements(TEXELS + SIDE, 256);
    shifts[i] = i;
  }
  positions = random_indices(n * SIDE, TEXELS);
  blend = payoff_output(PAYOFF_I32, 1);
}

void payoff_run(uint64_t call) {
  (void)call;
  *blend = blend_planes(planes, shifts, positions, n);
}
