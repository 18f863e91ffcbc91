#include <stddef.h>
#include <stdint.h>

/* One channel of each pixel, looked up in a palette. */
void palette_channel(const ELEMENT *restrict palette, const uint32_t *restrict pixels, size_t n,
                     size_t channel, ELEMENT *restrict out) {
  for (size_t i = 0; i < n; i++) {
    const ELEMENT *colour = palette + (size_t)pixels[i] * 4;
    out[i] = colour[channel];
  }
}
