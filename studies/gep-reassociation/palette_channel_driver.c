#include "tables.h"

void palette_channel(const ELEMENT *palette, const uint32_t *pixels, size_t n, size_t channel,
                     ELEMENT *out);

static ELEMENT *palette, *out;
static uint32_t *pixels;

void payoff_setup(void) {
  n = payoff_int("n");
  palette = random_elements(256 * 4, 256);
  pixels = random_indices(n, 256);
  out = payoff_output(PAYOFF_I8, n * sizeof *out);
}

void payoff_run(uint64_t call) { palette_channel(palette, pixels, n, call % 4, out); }
